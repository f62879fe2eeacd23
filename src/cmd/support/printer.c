#include "cmd/support/printer.h"

#include <poll.h>
#include <syslog.h>
#include <utlist.h>

#include "cmd/command.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/format/jobid.h"
#include "common/format/output.h"

struct follower {
    struct printer *printer;
    struct client *client;
    json_int_t id;
    uint32_t matchtag;
    size_t window, unreported;
    struct buffer partial; /* the start of a record */
    struct follower *prev, *next;
};

static void drop_follower(struct follower *follower)
{
    DL_DELETE(follower->printer->followers, follower);
    buffer_clear(&follower->partial);
    free(follower);
}

void printer_clear(struct printer *printer)
{
    while (printer->followers)
        drop_follower(printer->followers);
}

static void write_all(struct printer *printer, int fd, const char *data,
                      size_t size)
{
    while (size > 0 && !printer->broken[fd]) {
        ssize_t count = write(fd, data, size);
        if (count >= 0) {
            data += count;
            size -= count;
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else {
            int reason = errno;
            if (reason != EPIPE || !printer->on_broken)
                complain("cannot write to standard %s: %m",
                         fd == STDOUT_FILENO ? "output" : "error");
            if (!printer->on_broken)
                _exit(EXIT_FAILURE);
            printer->broken[fd] = true;
            printer->on_broken(printer->arg, reason);
        }
    }
}

void printer_write(struct printer *printer, int fd, const char *label,
                   const char *data, size_t size)
{
    AUTO(buffer) struct buffer text = {0};
    char *unfinished = printer->unfinished[fd];

    if (!label || size == 0) {
        write_all(printer, fd, data, size);
        return;
    }
    for (const char *line = data, *end = data + size; line < end;) {
        const char *newline = memchr(line, '\n', end - line);
        const char *next = newline ? newline + 1 : end;
        if (line > data || !streq(unfinished, label)) {
            buffer_append(&text, label, strlen(label));
            buffer_append(&text, ": ", strlen(": "));
        }
        buffer_append(&text, line, next - line);
        line = next;
    }
    snprintf(unfinished, sizeof(printer->unfinished[fd]), "%s",
             data[size - 1] == '\n' ? "" : label);
    write_all(printer, fd, text.data, text.size);
}

static void print_log(struct follower *follower,
                      const struct output_record *record)
{
    bool name_job = follower->printer->label_job;
    AUTO(free) char *text = xstrndup(record->data, record->size);
    AUTO(free) char *safe = text_printable(text);
    AUTO(free) char *line = xasprintf("%s%sflux-shell[%d]: %s%s\n",
                                      name_job ? JOBID(follower->id) : "",
                                      name_job ? ": " : "", record->source,
                                      record->level <= LOG_ERR       ? "ERROR: "
                                      : record->level == LOG_WARNING ? "WARN: "
                                                                     : "",
                                      safe);

    write_all(follower->printer, STDERR_FILENO, line, strlen(line));
}

static void print_record(struct follower *follower,
                         const struct output_record *record)
{
    struct printer *printer = follower->printer;
    AUTO(free) char *label = NULL;

    if (record->stream == OUTPUT_LOG) {
        print_log(follower, record);
        return;
    }
    if (printer->label_rank)
        label = printer->label_job
                    ? xasprintf("%s: %d", JOBID(follower->id), record->source)
                    : xasprintf("%d", record->source);
    printer_write(printer,
                  record->stream == OUTPUT_STDOUT ? STDOUT_FILENO
                                                  : STDERR_FILENO,
                  label, record->data, record->size);
}

/* Returns how many bytes the whole records took. */
static size_t print_records(struct follower *follower, const char *data,
                            size_t size)
{
    struct output_record record;
    size_t used = 0;

    for (size_t more;
         (more = output_record_decode(&record, data + used, size - used));
         used += more)
        print_record(follower, &record);
    return used;
}

static void take_bytes(struct follower *follower, const char *data, size_t size)
{
    struct buffer *partial = &follower->partial;
    size_t used = partial->size ? 0 : print_records(follower, data, size);

    buffer_append(partial, data + used, size - used);
    if (partial->size > 0)
        buffer_consume(partial,
                       print_records(follower, partial->data, partial->size));
}

static void on_output(void *arg, struct msg *response)
{
    struct follower *follower = arg;

    if (!stream_goes_on(response)) {
        const struct printer *printer = follower->printer;
        drop_follower(follower);
        if (printer->on_followed)
            printer->on_followed(printer->arg);
        return;
    }
    take_bytes(follower, blob_data(response->bulk), blob_size(response->bulk));
    follower->unreported += blob_size(response->bulk);
    if (follower->unreported < follower->window / 4)
        return;
    client_send(follower->client,
                msg_request(RANK_ANY, "job-io.credit",
                            xpack("{s:I s:I}", "matchtag",
                                  (json_int_t)follower->matchtag, "bytes",
                                  (json_int_t)follower->unreported)),
                NULL, NULL);
    follower->unreported = 0;
}

void printer_follow(struct printer *printer, struct client *client,
                    json_int_t id, int window_bytes)
{
    struct follower *follower = xmalloc(sizeof(*follower));

    *follower = (struct follower){printer, client, id, .window = window_bytes};
    DL_APPEND(printer->followers, follower);
    follower->matchtag = client_stream(
        client,
        msg_request(RANK_ANY, "job-io.watch",
                    xpack("{s:I s:i}", "id", id, "window", window_bytes)),
        on_output, follower);
}
