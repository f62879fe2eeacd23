#include "common/pmi/client.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/pmi/line.h"

struct pmi_client {
    int fd, cancel_fd;
    int rank, size;
    size_t value_max;
    char *kvsname;
    struct buffer in;
    struct pmi_line response; /* points into `in` */
};

static int read_line(struct pmi_client *client, struct error *err)
{
    struct buffer *in = &client->in;
    struct pollfd ready[] = {{.fd = client->fd, .events = POLLIN},
                             {.fd = client->cancel_fd, .events = POLLIN}};

    buffer_consume(in, in->size);
    while (in->size == 0 || in->data[in->size - 1] != '\n') {
        if (poll(ready, ARRAY_SIZE(ready), -1) < 0)
            continue;
        if (ready[1].revents)
            return fail_code(err, EINTR, "PMI: interrupted");
        if (buffer_read(in, client->fd, 4096) <= 0 || in->size > PMI_LINE_MAX)
            return fail(err, "PMI: the launcher closed the connection");
    }
    in->data[in->size - 1] = '\0';
    return 0;
}

/* Sends a request and reads the response, which must be the command named.
 * err->code is ENOENT if that says that the request failed. */
static PRINTF(4) int call(struct pmi_client *client, struct error *err,
                          const char *expected, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *request = xvasprintf(format, args);
    va_end(args);

    if (send(client->fd, request, strlen(request), MSG_NOSIGNAL) < 0)
        return fail(err, "PMI: cannot write to PMI_FD %d: %m", client->fd);
    if (read_line(client, err) < 0)
        return -1;

    /* Some servers end with words that are not KEY=VALUE; keep those before. */
    pmi_line_parse(&client->response, client->in.data);
    const char *name = pmi_line_get(&client->response, "cmd");
    const char *result = pmi_line_get(&client->response, "rc");
    request[strcspn(request, "\n")] = '\0';
    if (!name || !streq(name, expected))
        return fail(err, "PMI: a strange response to '%.100s'", request);
    if (result && !streq(result, "0"))
        return fail_code(err, ENOENT, "PMI: the launcher refused '%.100s'",
                         request);
    return 0;
}

static const char *response_word(struct pmi_client *client, const char *key,
                                 struct error *err)
{
    const char *value = pmi_line_get(&client->response, key);
    return value ? value : fail_null(err, "PMI: a response lacks '%s'", key);
}

static int number_from_env(const char *name, int least, int most, int *number,
                           struct error *err)
{
    const char *text = getenv(name);
    int64_t value;

    if (!text)
        return fail(err, "PMI: %s is not set", name);
    if (text_to_int(text, least, most, &value, err) < 0)
        return fail(err, "PMI: %s: %s", name, err->text);
    *number = (int)value;
    return 0;
}

static int handshake(struct pmi_client *client, struct error *err)
{
    const char *word;

    if (call(client, err, "response_to_init",
             "cmd=init pmi_version=1 pmi_subversion=1\n") < 0 ||
        call(client, err, "maxes", "cmd=get_maxes\n") < 0 ||
        !(word = response_word(client, "vallen_max", err)))
        return -1;
    client->value_max = strtoul(word, NULL, 10);
    if (call(client, err, "my_kvsname", "cmd=get_my_kvsname\n") < 0 ||
        !(word = response_word(client, "kvsname", err)))
        return -1;
    client->kvsname = xstrdup(word);
    return 0;
}

struct pmi_client *pmi_client_create(int cancel_fd, struct error *err)
{
    AUTO(pmi_client) struct pmi_client *client = xcalloc(1, sizeof(*client));

    client->fd = -1;
    client->cancel_fd = cancel_fd;
    if (number_from_env("PMI_SIZE", 1, INT32_MAX, &client->size, err) < 0 ||
        number_from_env("PMI_RANK", 0, client->size - 1, &client->rank, err) <
            0 ||
        number_from_env("PMI_FD", 0, INT32_MAX, &client->fd, err) < 0)
        return NULL;
    fcntl(client->fd, F_SETFD, FD_CLOEXEC);
    return handshake(client, err) < 0 ? NULL : STEAL(client);
}

void pmi_client_destroy(struct pmi_client *client)
{
    if (!client)
        return;
    auto_fd(&client->fd);
    free(client->kvsname);
    buffer_clear(&client->in);
    free(client);
}

int pmi_client_rank(const struct pmi_client *client)
{
    return client->rank;
}

int pmi_client_size(const struct pmi_client *client)
{
    return client->size;
}

int pmi_client_put(struct pmi_client *client, const char *key,
                   const char *value, struct error *err)
{
    if (strlen(value) >= client->value_max)
        return fail(err, "PMI: %s is longer than the launcher's %zu bytes", key,
                    client->value_max);
    return call(client, err, "put_result",
                "cmd=put kvsname=%s key=%s value=%s\n", client->kvsname, key,
                value);
}

char *pmi_client_get(struct pmi_client *client, const char *key,
                     struct error *err)
{
    const char *value;

    if (call(client, err, "get_result", "cmd=get kvsname=%s key=%s\n",
             client->kvsname, key) < 0 ||
        !(value = response_word(client, "value", err)))
        return NULL;
    return xstrdup(value);
}

int pmi_client_barrier(struct pmi_client *client, struct error *err)
{
    return call(client, err, "barrier_out", "cmd=barrier_in\n");
}

int pmi_client_finalize(struct pmi_client *client, struct error *err)
{
    return call(client, err, "finalize_ack", "cmd=finalize\n");
}
