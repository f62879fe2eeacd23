#include "common/pmi/server.h"

#include <assert.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/spares.h"
#include "common/base/text.h"
#include "common/pmi/peer.h"

static void disconnect(struct pmi_peer *peer)
{
    ev_io_stop(peer->server->loop, &peer->reader);
    ev_io_stop(peer->server->loop, &peer->writer);
    auto_fd(&peer->fd);
}

/* A peer that leaves its responses unread is not read either, which bounds
 * them.  One that has gone is still read to the end, for an abort. */
static void flush(struct pmi_peer *peer)
{
    struct ev_loop *loop = peer->server->loop;
    struct buffer *out = &peer->out;
    ssize_t sent = send(peer->fd, out->data, out->size, MSG_NOSIGNAL);

    if (sent >= 0 || (errno != EAGAIN && errno != EINTR))
        buffer_consume(out, sent >= 0 ? (size_t)sent : out->size);
    ev_io_stop(loop, out->size ? &peer->reader : &peer->writer);
    ev_io_start(loop, out->size ? &peer->writer : &peer->reader);
}

static void on_writable(struct ev_loop *loop, ev_io *writer, int events)
{
    flush(writer->data);
}

void pmi_peer_send(struct pmi_peer *peer, const char *format, ...)
{
    if (peer->fd < 0)
        return;
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);

    buffer_add_text(&peer->out, text);
    flush(peer);
}

/* Handles one request.  Returns its size, or 0 if it is not all there. */
static ssize_t handle_first(struct pmi_peer *peer, struct error *err)
{
    const char *data = buffer_string(&peer->in);
    /* Every program starts in PMI-1, however the one before it ended. */
    const struct pmi_protocol *protocol =
        text_after(data, "cmd=init ") ? &pmi1_protocol : peer->protocol;
    size_t size = protocol->measure(data, peer->in.size);

    if ((size ? size : peer->in.size) > PMI_LINE_MAX)
        return fail(err, "it is longer than %d bytes", PMI_LINE_MAX);
    if (memchr(data, '\0', size))
        return fail(err, "it holds a NUL");
    if (size == 0)
        return 0;
    AUTO(free) char *request = xstrndup(data, size);
    return protocol->handle(peer, request, err) < 0 ? -1 : (ssize_t)size;
}

static void report_broken(struct pmi_peer *peer, const char *problem)
{
    const struct pmi_server_config *config = &peer->server->config;
    const char *text = buffer_string(&peer->in);
    AUTO(free) char *start = xasprintf("%.80s", text);

    start[strcspn(start, "\n")] = '\0';
    AUTO(free) char *shown = text_printable(start);
    AUTO(free) char *why = xasprintf("'%s': %s", shown, problem);
    config->ops->broken(config->arg, peer->rank, why);
}

static int handle_all(struct pmi_peer *peer)
{
    struct error err;
    ssize_t size = 0;

    while (!peer->aborted && (size = handle_first(peer, &err)) > 0)
        buffer_consume(&peer->in, size);
    if (peer->aborted)
        buffer_clear(&peer->in);
    if (size < 0)
        report_broken(peer, err.text);
    return size < 0 ? -1 : 0;
}

/* Returns whether there may be more to read. */
static bool read_some(struct pmi_peer *peer)
{
    ssize_t count = buffer_read(&peer->in, peer->fd, 4096);

    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (count > 0 && handle_all(peer) == 0)
        return true;
    disconnect(peer);
    pmi_server_settle_attributes(peer->server);
    return false;
}

/* A task that shares our core may have asked again by the time we return from
 * answering it, and is cheapest to serve while it is still in the cache. */
static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    enum { MOST_IN_A_ROW = 128 };

    for (int i = 0; i < MOST_IN_A_ROW && ev_is_active(reader); i++)
        if (!read_some(reader->data))
            break;
}

bool pmi_server_drain(struct pmi_server *server, int local_index)
{
    struct pmi_peer *peer = &server->peers[local_index];

    if (ev_is_active(&peer->writer))
        flush(peer);
    while (ev_is_active(&peer->reader) && read_some(peer))
        continue;
    return peer->fd < 0;
}

void pmi_server_set(struct pmi_server *server, const char *key,
                    const char *value)
{
    pmi_store_set(&server->keys, key, value);
}

bool pmi_server_in_use(const struct pmi_server *server, int local_index)
{
    return server->peers[local_index].state == PEER_READY;
}

bool pmi_server_has_finalized(const struct pmi_server *server, int local_index)
{
    return server->peers[local_index].state == PEER_DONE;
}

int pmi_server_connect(struct pmi_server *server, int rank, int appnum,
                       struct env *env, struct error *err)
{
    int ends[2];

    assert(server->connected < server->config.local_size);
    if (spares_take_sockets(ends) < 0)
        return fail(err, "cannot make a PMI connection: %m");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);

    int index = server->connected++;
    struct pmi_peer *peer = &server->peers[index];
    *peer = (struct pmi_peer){server, &pmi1_protocol, index,
                              rank,   appnum,         .fd = ends[0]};
    ev_io_init(&peer->reader, on_readable, peer->fd, EV_READ);
    ev_io_init(&peer->writer, on_writable, peer->fd, EV_WRITE);
    peer->reader.data = peer->writer.data = peer;
    ev_io_start(server->loop, &peer->reader);

    env_set_number(env, "PMI_FD", ends[1]);
    env_set_number(env, "PMI_RANK", rank);
    env_set_number(env, "PMI_SIZE", server->config.size);
    if (server->config.parent)
        env_set(env, "PMI_SPAWNED", "1");
    else
        env_unset(env, "PMI_SPAWNED");
    return ends[1];
}

struct pmi_server *pmi_server_create(struct ev_loop *loop,
                                     const struct pmi_server_config *config)
{
    struct pmi_server *server = xcalloc(1, sizeof(*server));

    server->loop = loop;
    server->config = *config;
    server->config.kvsname = xstrndup(config->kvsname, PMI_KVSNAME_MAX - 1);
    if (config->parent)
        server->config.parent = xstrdup(config->parent);

    server->peers = xcalloc(config->local_size, sizeof(*server->peers));
    return server;
}

void pmi_server_destroy(struct pmi_server *server)
{
    if (!server)
        return;
    for (int i = 0; i < server->connected; i++) {
        struct pmi_peer *peer = &server->peers[i];
        disconnect(peer);
        buffer_clear(&peer->in);
        buffer_clear(&peer->out);
        free(peer->attribute);
        free(peer->thread);
    }
    pmi_store_clear(&server->keys);
    pmi_store_clear(&server->attributes);
    buffer_clear(&server->puts);
    free((char *)server->config.kvsname);
    free((char *)server->config.parent);
    free(server->peers);
    free(server);
}
