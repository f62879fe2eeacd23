#include "common/base/lines.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/auto.h"
#include "common/base/spares.h"

enum { READ_BYTES = 64 << 10, PIPE_MAX_BYTES = 1 << 20 };

/* A flood is so many bytes without a gap.  It comes a stdio buffer at a time,
 * and each piece would cost a message on every hop, so it gets a wider pipe,
 * and a nap in which to fill that. */
enum { FLOOD_BYTES = 1 << 20, WIDE_BYTES = 256 << 10 };
#define GAP_S 0.002
#define NAP_S 0.0002

static void hand_on(struct lines *lines, size_t size)
{
    if (size == 0)
        return;
    lines->callback(lines->arg, lines->held.data, size);
    buffer_consume(&lines->held, size);
}

static void end(struct lines *lines)
{
    hand_on(lines, lines->held.size);
    if (lines->loop) {
        ev_io_stop(lines->loop, &lines->reader);
        spares_discard(&lines->reader.fd);
    }
    lines_close(lines);
    lines->callback(lines->arg, NULL, 0);
}

static void restart_idle_timer(struct lines *lines)
{
    if (lines->held.size > 0 && ev_is_active(&lines->reader))
        ev_timer_again(lines->loop, &lines->idle);
    else
        ev_timer_stop(lines->loop, &lines->idle);
}

static ssize_t read_more(struct lines *lines)
{
    double now = ev_now(lines->loop);

    if (now - lines->last_time > GAP_S)
        lines->unbroken = 0;
    bool flood = lines->unbroken >= FLOOD_BYTES;
    if (flood && !lines->widened) {
        lines->widened = true;
        lines->wide = fcntl(lines->reader.fd, F_SETPIPE_SZ, WIDE_BYTES) > 0;
    }
    if (flood && lines->wide && lines->last_size < WIDE_BYTES / 2)
        ev_sleep(NAP_S);
    ssize_t count = buffer_read(&lines->held, lines->reader.fd,
                                flood ? WIDE_BYTES : READ_BYTES);
    lines->last_time = now;
    lines->last_size = MAX(count, 0);
    lines->unbroken += lines->last_size;
    return count;
}

/* Returns false if there was nothing to read for now. */
static bool read_some(struct lines *lines)
{
    struct buffer *held = &lines->held;
    ssize_t count = read_more(lines);

    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (count <= 0) {
        end(lines);
        return true;
    }
    const char *last = memrchr(held->data + held->size - count, '\n', count);
    size_t whole = last ? (size_t)(last + 1 - held->data) : 0;
    hand_on(lines, held->size - whole > LINES_MAX_WHOLE ? held->size : whole);
    restart_idle_timer(lines);
    return true;
}

static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    read_some(reader->data);
}

static void on_idle(struct ev_loop *loop, ev_timer *idle, int events)
{
    struct lines *lines = idle->data;

    if (read_some(lines)) /* the pause was ours, not the writer's */
        return;
    ev_timer_stop(loop, idle);
    hand_on(lines, lines->held.size);
}

void lines_start(struct lines *lines, struct ev_loop *loop, int fd,
                 double idle_seconds, lines_fn *callback, void *arg)
{
    *lines = (struct lines){.loop = loop, .callback = callback, .arg = arg};
    ev_io_init(&lines->reader, on_readable, fd, EV_READ);
    ev_timer_init(&lines->idle, on_idle, 0, idle_seconds);
    lines->reader.data = lines->idle.data = lines;
    ev_io_start(loop, &lines->reader);
}

int lines_open(struct lines *lines, struct ev_loop *loop, double idle_seconds,
               lines_fn *callback, void *arg)
{
    int ends[2];
    if (spares_take_pipe(ends) < 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    lines_start(lines, loop, ends[0], idle_seconds, callback, arg);
    return ends[1];
}

void lines_pause(struct lines *lines, bool paused)
{
    if (!lines->loop || paused == !ev_is_active(&lines->reader))
        return;
    if (paused)
        ev_io_stop(lines->loop, &lines->reader);
    else
        ev_io_start(lines->loop, &lines->reader);
    restart_idle_timer(lines);
}

void lines_finish(struct lines *lines)
{
    if (!lines->loop)
        return;
    while (lines->held.size < LINES_MAX_WHOLE + PIPE_MAX_BYTES &&
           buffer_read(&lines->held, lines->reader.fd, READ_BYTES) > 0)
        continue;
    end(lines);
}

void lines_close(struct lines *lines)
{
    if (!lines->loop)
        return;
    ev_io_stop(lines->loop, &lines->reader);
    ev_timer_stop(lines->loop, &lines->idle);
    auto_fd(&lines->reader.fd);
    buffer_clear(&lines->held);
    lines->loop = NULL;
}
