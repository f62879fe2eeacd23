#include "common/launch/line.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

#define MARKER "flux-launch:"

enum { READ_BYTES = 64 << 10, LINE_MAX_BYTES = 256 << 20 };

static void deliver_lines(struct launch_line *line)
{
    for (const char *end;
         line->in.size && (end = memchr(line->in.data, '\n', line->in.size));) {
        const char *text =
            memmem(line->in.data, end - line->in.data, MARKER, strlen(MARKER));
        AUTO(json) json_t *message = NULL;
        if (text) {
            text += strlen(MARKER);
            message = json_loadb(text, end - text, 0, NULL);
        }
        buffer_consume(&line->in, end + 1 - line->in.data);
        if (message)
            line->callback(line->arg, message);
    }
}

/* Returns whether there may be more. */
static bool read_some(struct launch_line *line)
{
    ssize_t count = buffer_read(&line->in, line->reader.fd, READ_BYTES);

    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (count <= 0 || line->in.size > LINE_MAX_BYTES) {
        launch_line_close(line);
        line->callback(line->arg, NULL);
        return false;
    }
    deliver_lines(line);
    return true;
}

void launch_line_drain(struct launch_line *line)
{
    while (line->loop && read_some(line))
        continue;
}

/* If the other end has gone, the reader will tell. */
static void flush(struct launch_line *line)
{
    ssize_t count = write(line->writer.fd, line->out.data, line->out.size);

    if (count >= 0)
        buffer_consume(&line->out, count);
    else if (errno != EAGAIN && errno != EINTR)
        buffer_clear(&line->out);
    if (line->out.size > 0)
        ev_io_start(line->loop, &line->writer);
    else
        ev_io_stop(line->loop, &line->writer);
}

static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    read_some(reader->data);
}

static void on_writable(struct ev_loop *loop, ev_io *writer, int events)
{
    flush(writer->data);
}

void launch_line_open(struct launch_line *line, struct ev_loop *loop, int in,
                      int out, launch_line_fn *callback, void *arg)
{
    *line =
        (struct launch_line){.loop = loop, .callback = callback, .arg = arg};
    fcntl(in, F_SETFL, O_NONBLOCK);
    fcntl(out, F_SETFL, O_NONBLOCK);
    ev_io_init(&line->reader, on_readable, in, EV_READ);
    ev_io_init(&line->writer, on_writable, out, EV_WRITE);
    line->reader.data = line->writer.data = line;
    ev_io_start(loop, &line->reader);
}

void launch_line_send_text(struct launch_line *line, const char *text)
{
    if (!line->loop)
        return;
    buffer_printf(&line->out, "%s\n", text);
    flush(line);
}

void launch_line_send(struct launch_line *line, json_t *message)
{
    AUTO(free) char *text = json_print(message);

    json_decref(message);
    if (!line->loop)
        return;
    buffer_printf(&line->out, MARKER);
    launch_line_send_text(line, text);
}

void launch_line_hang_up(struct launch_line *line)
{
    if (line->loop)
        shutdown(line->writer.fd, SHUT_WR);
}

void launch_line_close(struct launch_line *line)
{
    if (!line->loop)
        return;
    ev_io_stop(line->loop, &line->reader);
    ev_io_stop(line->loop, &line->writer);
    if (line->writer.fd != line->reader.fd)
        close(line->writer.fd);
    close(line->reader.fd);
    buffer_clear(&line->in);
    buffer_clear(&line->out);
    line->loop = NULL;
}
