#include "common/message/tunnel.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/message/channel.h"
#include "common/message/dial.h"

enum { WINDOW_BYTES = 1 << 20, CHUNK_BYTES = 64 << 10 };

struct strand {
    json_int_t number;
    struct tunnel *tunnel;
    ev_io reader, writer;
    struct buffer unwritten;
    json_int_t credit, owed;
    bool closing; /* the other end has gone; ours goes once it is written */
    UT_hash_handle hh;
};

struct tunnel {
    struct ev_loop *loop;
    const char *path;
    void (*lost)(void *arg);
    void *arg;
    struct channel *channel; /* NULL while there is no stream */
    struct strand *strands;
    json_int_t count;
};

/* Takes bulk. */
static void tell(struct tunnel *tunnel, const char *topic, json_int_t number,
                 json_int_t bytes, struct blob *bulk)
{
    AUTO(msg) struct msg *msg = msg_with_bulk(
        msg_notice(0, topic, xpack("{s:I s:I}", "n", number, "bytes", bytes)),
        bulk);

    if (tunnel->channel)
        channel_send(tunnel->channel, msg);
}

static void strand_destroy(struct strand *strand)
{
    struct tunnel *tunnel = strand->tunnel;

    ev_io_stop(tunnel->loop, &strand->reader);
    ev_io_stop(tunnel->loop, &strand->writer);
    close(strand->reader.fd);
    buffer_clear(&strand->unwritten);
    HASH_DEL(tunnel->strands, strand);
    free(strand);
}

static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    struct strand *strand = reader->data;
    char chunk[CHUNK_BYTES];
    ssize_t count = read(reader->fd, chunk, MIN(strand->credit, CHUNK_BYTES));

    if (count > 0) {
        tell(strand->tunnel, "data", strand->number, 0,
             blob_create(chunk, count));
        if ((strand->credit -= count) == 0)
            ev_io_stop(loop, reader);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        tell(strand->tunnel, "close", strand->number, 0, NULL);
        strand_destroy(strand);
    }
}

static void on_writable(struct ev_loop *loop, ev_io *writer, int events)
{
    struct strand *strand = writer->data;
    struct buffer *bytes = &strand->unwritten;
    ssize_t count =
        bytes->size ? send(writer->fd, bytes->data, bytes->size, MSG_NOSIGNAL)
                    : 0;

    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (count < 0) /* it takes no more, but may have left us some */
        count = (ssize_t)bytes->size;
    buffer_consume(bytes, count);
    if ((strand->owed += count) >= WINDOW_BYTES / 4) {
        tell(strand->tunnel, "credit", strand->number, strand->owed, NULL);
        strand->owed = 0;
    }
    if (bytes->size == 0 && strand->closing)
        strand_destroy(strand);
    else if (bytes->size == 0)
        ev_io_stop(loop, writer);
}

static void strand_create(struct tunnel *tunnel, json_int_t number, int fd)
{
    struct strand *strand = xmalloc(sizeof(*strand));

    *strand = (struct strand){number, tunnel, .credit = WINDOW_BYTES};
    fcntl(fd, F_SETFL, O_NONBLOCK);
    ev_io_init(&strand->reader, on_readable, fd, EV_READ);
    ev_io_init(&strand->writer, on_writable, fd, EV_WRITE);
    strand->reader.data = strand->writer.data = strand;
    ev_io_start(tunnel->loop, &strand->reader);
    HASH_ADD(hh, tunnel->strands, number, sizeof(number), strand);
}

static void strand_close(struct strand *strand)
{
    strand->closing = true;
    ev_io_stop(strand->tunnel->loop, &strand->reader);
    ev_io_start(strand->tunnel->loop, &strand->writer);
}

static void connect_to_broker(struct tunnel *tunnel, json_int_t number)
{
    int fd = dial_socket(tunnel->path, &(struct error){0});

    if (fd < 0)
        tell(tunnel, "close", number, 0, NULL);
    else
        strand_create(tunnel, number, fd);
}

static void on_message(void *arg, struct msg *msg)
{
    struct tunnel *tunnel = arg;
    struct strand *strand;
    json_int_t number, bytes;

    if (msg_unpack(msg, NULL, "{s:I s:I}", "n", &number, "bytes", &bytes) < 0)
        return;
    HASH_FIND(hh, tunnel->strands, &number, sizeof(number), strand);
    if (!strand) {
        if (streq(msg->topic, "open") && tunnel->path)
            connect_to_broker(tunnel, number);
    } else if (streq(msg->topic, "data")) {
        buffer_append(&strand->unwritten, blob_data(msg->bulk),
                      blob_size(msg->bulk));
        ev_io_start(tunnel->loop, &strand->writer);
    } else if (streq(msg->topic, "credit")) {
        strand->credit += bytes;
        ev_io_start(tunnel->loop, &strand->reader);
    } else {
        strand_close(strand);
    }
}

static void on_closed(void *arg, const struct error *why)
{
    struct tunnel *tunnel = arg;

    channel_destroy(STEAL(tunnel->channel));
    for (struct strand *each = tunnel->strands; each; each = each->hh.next)
        strand_close(each);
    tunnel->lost(tunnel->arg);
}

struct tunnel *tunnel_create(struct ev_loop *loop, const char *path,
                             void (*lost)(void *arg), void *arg)
{
    struct tunnel *tunnel = xmalloc(sizeof(*tunnel));

    *tunnel = (struct tunnel){loop, path, lost, arg};
    return tunnel;
}

void tunnel_destroy(struct tunnel *tunnel)
{
    if (!tunnel)
        return;
    while (tunnel->strands)
        strand_destroy(tunnel->strands); /* NOLINT(*-unix.Malloc): uthash */
    if (tunnel->channel)
        channel_flush(tunnel->channel);
    channel_destroy(tunnel->channel);
    free(tunnel);
}

void tunnel_attach(struct tunnel *tunnel, int fd)
{
    static const struct channel_ops ops = {.message = on_message,
                                           .closed = on_closed};

    tunnel->channel = channel_create(tunnel->loop, fd, &ops, tunnel);
}

void tunnel_add(struct tunnel *tunnel, int fd)
{
    if (!tunnel->channel) {
        close(fd);
        return;
    }
    strand_create(tunnel, ++tunnel->count, fd);
    tell(tunnel, "open", tunnel->count, 0, NULL);
}

bool tunnel_is_idle(const struct tunnel *tunnel)
{
    return !tunnel->strands;
}
