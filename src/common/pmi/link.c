#include "common/pmi/link.h"

#include <poll.h>
#include <stdarg.h>
#include <sys/socket.h>

#include "common/base/text.h"

enum { READ_SIZE = 4096 };

int pmi_link_send(const struct pmi_link *link, const char *request,
                  struct error *err)
{
    for (size_t left = strlen(request); left > 0;) {
        ssize_t sent = send(link->fd, request, left, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return fail(err, "PMI: cannot write to PMI_FD %d: %m", link->fd);
        request += sent;
        left -= sent;
    }
    return 0;
}

/* Adds to the `size` bytes received, leaving room for a NUL.  Returns how many
 * there now are. */
static ssize_t read_more(struct pmi_link *link, size_t size, struct error *err)
{
    struct pollfd ready[] = {{.fd = link->fd, .events = POLLIN},
                             {.fd = link->cancel_fd, .events = POLLIN}};

    if (link->capacity <= size + READ_SIZE) {
        size_t capacity = 2 * (size + READ_SIZE);
        char *larger = realloc(link->received, capacity);
        if (!larger)
            return fail_code(err, ENOMEM, "PMI: out of memory");
        link->received = larger;
        link->capacity = capacity;
    }
    while (poll(ready, ARRAY_SIZE(ready), -1) < 0)
        continue;
    if (ready[1].revents)
        return fail_code(err, EINTR, "PMI: interrupted");
    ssize_t count = read(link->fd, link->received + size, READ_SIZE);
    if (count <= 0)
        return fail(err, "PMI: the launcher closed the connection");
    if (size + count > PMI_LINE_MAX)
        return fail(err, "PMI: the launcher's response is too long");
    return (ssize_t)size + count;
}

/* The protocol runs in lock-step, so nothing follows a response. */
static bool is_whole(const struct pmi_link *link, ssize_t size)
{
    if (link->version == 1)
        return link->received[size - 1] == '\n';
    return size >= PMI2_HEADER_SIZE &&
           size - PMI2_HEADER_SIZE >= pmi_line_pmi2_size(link->received);
}

/* Some servers end with words that are not KEY=VALUE; keep those before. */
static int receive(struct pmi_link *link, struct error *err)
{
    ssize_t size = 0;

    do {
        if ((size = read_more(link, size, err)) < 0)
            return -1;
    } while (!is_whole(link, size));
    if (link->version == 1) {
        link->received[size - 1] = '\0';
        pmi_line_parse(&link->response, link->received);
    } else {
        link->received[size] = '\0';
        pmi_line_parse_pmi2(&link->response, link->received + PMI2_HEADER_SIZE);
    }
    return 0;
}

int pmi_link_call(struct pmi_link *link, struct error *err,
                  const char *expected, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    AUTO(free) char *request = vasprintf(&text, format, args) < 0 ? NULL : text;
    va_end(args);

    link->response = (struct pmi_line){0};
    if (!request)
        return fail_code(err, ENOMEM, "PMI: out of memory");
    if (pmi_link_send(link, request, err) < 0 || receive(link, err) < 0)
        return -1;

    const char *name = pmi_line_get(&link->response, "cmd");
    const char *result = pmi_line_get(&link->response, "rc");
    request[strcspn(request, "\n")] = '\0';
    if (!name || !streq(name, expected))
        return fail(err, "PMI: a strange response to '%.100s'", request);
    if (result && !streq(result, "0"))
        return fail_code(err, ENOENT, "PMI: the launcher refused '%.100s'",
                         request);
    return 0;
}

const char *pmi_link_word(const struct pmi_link *link, const char *key,
                          struct error *err)
{
    const char *value = pmi_line_get(&link->response, key);
    return value ? value : fail_null(err, "PMI: a response lacks '%s'", key);
}

static int read_number(const char *name, const char *text, int least, int most,
                       int *number, struct error *err)
{
    struct error why;
    int64_t value;

    if (!text)
        return fail(err, "PMI: %s is not set", name);
    if (text_to_int(text, least, most, &value, &why) < 0)
        return fail(err, "PMI: %s: %s", name, why.text);
    *number = (int)value;
    return 0;
}

int pmi_link_number(const struct pmi_link *link, const char *key, int *number,
                    struct error *err)
{
    const char *text = pmi_link_word(link, key, err);
    return text ? read_number(key, text, -1, INT32_MAX, number, err) : -1;
}

static int number_from_env(const char *name, int least, int most, int *number,
                           struct error *err)
{
    return read_number(name, getenv(name), least, most, number, err);
}

static int greet(struct pmi_link *link, int version, struct error *err)
{
    if (pmi_link_call(link, err, "response_to_init",
                      "cmd=init pmi_version=%d pmi_subversion=%d\n", version,
                      version == 1 ? 1 : 0) < 0)
        return -1;
    pmi_link_number(link, "pmi_version", &link->version, NULL);
    if (version == 2 && link->version != 2)
        return fail(err, "PMI: the launcher does not speak PMI-2");
    link->version = version;
    return 0;
}

int pmi_link_open(struct pmi_link *link, int version, int cancel_fd,
                  struct error *err)
{
    *link = (struct pmi_link){.fd = -1, .cancel_fd = cancel_fd, .version = 1};
    if (number_from_env("PMI_SIZE", 1, INT32_MAX, &link->size, err) < 0 ||
        number_from_env("PMI_RANK", 0, link->size - 1, &link->rank, err) < 0 ||
        number_from_env("PMI_FD", 0, INT32_MAX, &link->fd, err) < 0)
        return -1;
    return greet(link, version, err);
}

int pmi_link_attach(struct pmi_link *link, int fd, int cancel_fd,
                    struct error *err)
{
    *link = (struct pmi_link){.fd = fd, .cancel_fd = cancel_fd, .version = 1};
    return greet(link, 1, err);
}

void pmi_link_clear(struct pmi_link *link)
{
    free(link->received);
    *link = (struct pmi_link){.fd = -1};
}
