#include "common/message/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/message/wire.h"

/* Most channels only ever carry small messages, so reads start small. */
enum { FIRST_READ_BYTES = 8 << 10, MOST_READ_BYTES = 256 << 10 };

enum { SOCKET_BYTES = 1 << 20 };

#define TURN_SECONDS 0.05

struct channel {
    struct ev_loop *loop;
    int fd;
    ev_io reader, writer;
    ev_timer next_turn;
    struct buffer in, out;
    size_t read_bytes;
    const struct channel_ops *ops;
    void *arg;
    bool deaf; /* the peer takes no more, though it may have left us some */
    const struct error *aborted;
    bool paused;
    bool backlog;   /* `in` may have whole messages */
    bool busy;      /* in the message callback */
    bool destroyed; /* while busy */
};

static void stop_watching(struct channel *channel)
{
    ev_io_stop(channel->loop, &channel->reader);
    ev_io_stop(channel->loop, &channel->writer);
    ev_timer_stop(channel->loop, &channel->next_turn);
}

static void report_closed(struct channel *channel, const struct error *why)
{
    channel->deaf = channel->paused = true;
    stop_watching(channel);
    channel->ops->closed(channel->arg, why);
}

static void release(struct channel *channel)
{
    buffer_clear(&channel->in);
    buffer_clear(&channel->out);
    free(channel);
}

static void report_change(struct channel *channel)
{
    if (channel->ops->changed)
        channel->ops->changed(channel->arg);
}

static bool takes_messages(const struct channel *channel)
{
    size_t pause_bytes = channel->ops->pause_bytes;

    return !channel->aborted &&
           (!pause_bytes || channel->out.size <= pause_bytes);
}

static void watch_input(struct channel *channel)
{
    if (takes_messages(channel) && !channel->backlog && !channel->paused)
        ev_io_start(channel->loop, &channel->reader);
    else
        ev_io_stop(channel->loop, &channel->reader);
    if (takes_messages(channel) && channel->backlog)
        ev_timer_start(channel->loop, &channel->next_turn);
}

static void write_some(struct channel *channel)
{
    struct buffer *out = &channel->out;
    ssize_t count = send(channel->fd, out->data, out->size, MSG_NOSIGNAL);

    if (count >= 0) {
        buffer_consume(out, count);
    } else if (errno != EAGAIN && errno != EINTR) {
        channel->deaf = true; /* the reader reports it, after what is left */
        buffer_clear(out);
    }
}

static void deliver_all(struct channel *channel)
{
    double deadline =
        channel->ops->pause_bytes ? clock_steady() + TURN_SECONDS : 0;
    struct error why;
    struct msg *msg;
    ssize_t size = 1;

    while (takes_messages(channel) &&
           (size = wire_decode(&msg, channel->in.data, channel->in.size,
                               &why)) > 0) {
        buffer_consume(&channel->in, size);
        channel->busy = true;
        channel->ops->message(channel->arg, msg);
        channel->busy = false;
        msg_unref(msg);
        if (channel->destroyed) {
            release(channel);
            return;
        }
        if (deadline && clock_steady() > deadline)
            break;
    }
    if (size < 0) {
        report_closed(channel, &why);
        return;
    }
    /* The asker's answers go ahead of what other channels now have to send. */
    if (channel->out.size > 0 && !ev_is_active(&channel->writer))
        write_some(channel);
    channel->backlog = size > 0 && channel->in.size > 0;
    watch_input(channel);
    report_change(channel);
}

static void on_next_turn(struct ev_loop *loop, ev_timer *next_turn, int events)
{
    deliver_all(next_turn->data);
}

static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    struct channel *channel = reader->data;
    ssize_t count = buffer_read(&channel->in, channel->fd, channel->read_bytes);

    if (count > 0) {
        if ((size_t)count == channel->read_bytes)
            channel->read_bytes = MOST_READ_BYTES;
        deliver_all(channel);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        report_closed(channel,
                      &(struct error){ECONNRESET, "the connection was closed"});
    }
}

static void on_writable(struct ev_loop *loop, ev_io *writer, int events)
{
    struct channel *channel = writer->data;

    if (channel->aborted) {
        report_closed(channel, channel->aborted);
        return;
    }
    if (channel->out.size > 0)
        write_some(channel);
    if (channel->out.size > 0)
        ev_io_start(loop, writer);
    else
        ev_io_stop(loop, writer);
    watch_input(channel);
    report_change(channel);
    if (channel->out.size == 0 && channel->ops->drained)
        channel->ops->drained(channel->arg);
}

struct channel *channel_create(struct ev_loop *loop, int fd,
                               const struct channel_ops *ops, void *arg)
{
    struct channel *channel = xmalloc(sizeof(*channel));

    *channel = (struct channel){.loop = loop,
                                .fd = fd,
                                .read_bytes = FIRST_READ_BYTES,
                                .ops = ops,
                                .arg = arg};
    fcntl(fd, F_SETFL, O_NONBLOCK);
    if (!ops->limit_bytes) /* or a flood would go in many small pieces */
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES},
                   sizeof(int));
    ev_io_init(&channel->reader, on_readable, fd, EV_READ);
    ev_io_init(&channel->writer, on_writable, fd, EV_WRITE);
    ev_timer_init(&channel->next_turn, on_next_turn, 0, 0);
    channel->reader.data = channel->writer.data = channel->next_turn.data =
        channel;
    ev_io_start(loop, &channel->reader);
    return channel;
}

void channel_destroy(struct channel *channel)
{
    if (!channel)
        return;
    stop_watching(channel);
    close(channel->fd);
    if (channel->busy)
        channel->destroyed = true;
    else
        release(channel);
}

void channel_abort(struct channel *channel, const struct error *why)
{
    channel->deaf = true;
    channel->aborted = why;
    buffer_clear(&channel->out);
    ev_feed_event(channel->loop, &channel->writer, EV_WRITE);
}

void channel_pause(struct channel *channel, bool paused)
{
    channel->paused = paused;
    watch_input(channel);
}

void channel_send(struct channel *channel, struct msg *msg)
{
    static const struct error overflow = {ENOBUFS,
                                          "it does not read what it asked for"};
    size_t limit_bytes = channel->ops->limit_bytes;

    if (channel->deaf)
        return;
    wire_encode(&channel->out, msg);
    if (limit_bytes && channel->out.size > limit_bytes)
        channel_abort(channel, &overflow);
    ev_feed_event(channel->loop, &channel->writer, EV_WRITE);
    report_change(channel);
}

size_t channel_unread(const struct channel *channel)
{
    return channel->in.size;
}

size_t channel_unsent(const struct channel *channel)
{
    return channel->out.size;
}

void channel_flush(struct channel *channel)
{
    while (channel->out.size > 0) {
        write_some(channel);
        if (channel->out.size > 0)
            poll(&(struct pollfd){.fd = channel->fd, .events = POLLOUT}, 1, -1);
    }
}
