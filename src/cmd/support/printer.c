#include "cmd/support/printer.h"

#include <poll.h>
#include <utlist.h>

#include "cmd/command.h"
#include "cmd/support/console.h"
#include "cmd/support/relay.h"
#include "cmd/support/tail.h"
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
    json_int_t backlog;    /* bytes that are still to go to the tail */
    struct tail tail;
    struct follower *prev, *next;
};

static void drop_follower(struct follower *follower)
{
    DL_DELETE(follower->printer->followers, follower);
    buffer_clear(&follower->partial);
    buffer_clear(&follower->tail.records);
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
    relay_hurry();
    while (size > 0 && !printer->broken[fd]) {
        ssize_t count = write(fd, data, size);
        if (count >= 0) {
            data += count;
            size -= count;
        } else if (errno == EAGAIN || errno == EINTR) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else {
            int reason = errno;
            console_restore();
            errno = reason;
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
    output_label(&text, label, streq(unfinished, label), data, size);
    snprintf(unfinished, sizeof(printer->unfinished[fd]), "%s",
             data[size - 1] == '\n' ? "" : label);
    write_all(printer, fd, text.data, text.size);
}

static void print_notice(struct follower *follower,
                         const struct output_record *record)
{
    struct printer *printer = follower->printer;

    if (printer->quiet && record->stream == OUTPUT_REDIRECT)
        return;
    AUTO(free) char *text = output_record_describe(record);
    AUTO(free) char *line = printer->label_job
                                ? xasprintf("%s: %s", JOBID(follower->id), text)
                                : STEAL(text);
    write_all(printer, STDERR_FILENO, line, strlen(line));
}

static void print_data(struct follower *follower,
                       const struct output_record *record)
{
    struct printer *printer = follower->printer;
    AUTO(free) char *label = NULL;

    if (printer->label_stream)
        label =
            xasprintf("[1,%d]<%s>", record->source,
                      record->stream == OUTPUT_STDOUT ? "stdout" : "stderr");
    else if (printer->label_rank)
        label = printer->label_job
                    ? xasprintf("%s: %d", JOBID(follower->id), record->source)
                    : xasprintf("%d", record->source);
    printer_write(printer,
                  record->stream == OUTPUT_STDOUT ? STDOUT_FILENO
                                                  : STDERR_FILENO,
                  label, record->data, record->size);
}

static void print_record(void *arg, const struct output_record *record)
{
    struct follower *follower = arg;

    if (follower->printer->interactive && record->stream == OUTPUT_STDOUT &&
        record->source == 0) {
        write_all(follower->printer, STDOUT_FILENO, record->data, record->size);
        return;
    }
    console_cook(true);
    if (record->stream > OUTPUT_STDERR)
        print_notice(follower, record);
    else
        print_data(follower, record);
    console_cook(false);
}

static void take_record(struct follower *follower,
                        const struct output_record *record, size_t size)
{
    if (follower->backlog <= 0) {
        print_record(follower, record);
        return;
    }
    tail_add(&follower->tail, record);
    if ((follower->backlog -= (json_int_t)size) <= 0)
        tail_flush(&follower->tail, print_record, follower);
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
        take_record(follower, &record, more);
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

static void take_description(struct follower *follower, struct msg *response)
{
    struct printer *printer = follower->printer;
    int input = true, interactive = false;
    json_int_t backlog = 0;

    msg_unpack(response, NULL, "{s:b s:b s:I}", "input", &input, "interactive",
               &interactive, "backlog", &backlog);
    follower->backlog = printer->tail ? backlog : 0;
    follower->tail.wanted = printer->tail_lines;
    printer->interactive = interactive && !printer->label_job;
    if (!input && printer->on_no_input)
        printer->on_no_input(printer->arg);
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
    if (!response->bulk) {
        take_description(follower, response);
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
    follower->matchtag =
        client_stream(client,
                      msg_request(RANK_ANY, "job-io.watch",
                                  xpack("{s:I s:i s:b}", "id", id, "window",
                                        window_bytes, "tail", printer->tail)),
                      on_output, follower);
}
