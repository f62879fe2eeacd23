#include "shell/plugins/pmix/relay.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "shell/plugins/pmix/server.h"
#include "shell/plugins/pmix/tap.h"

enum { CHUNK_BYTES = 64 << 10 };

/* One direction.  It reads only while it has nothing left to write. */
struct flow {
    struct relay *relay;
    ev_io reader, writer;
    struct buffer unsent;
    bool ended;
};

struct relay {
    struct relay **list;
    struct world *world;
    int server;           /* -1 until the client has sent its greeting */
    struct flow up, down; /* up is towards the server */
    struct tap tap;
    struct relay *prev, *next;
};

static int connect_server(struct relay *relay, struct error *err);

static void destroy(struct relay *relay)
{
    struct flow *flows[] = {&relay->up, &relay->down};

    for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
        ev_io_stop(relay->world->shell->loop, &flows[i]->reader);
        ev_io_stop(relay->world->shell->loop, &flows[i]->writer);
        buffer_clear(&flows[i]->unsent);
    }
    close(relay->up.reader.fd);
    auto_fd(&relay->server);
    tap_clear(&relay->tap);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): utlist's macro */
    DL_DELETE(*relay->list, relay);
    free(relay);
}

static void write_some(struct flow *flow)
{
    struct ev_loop *loop = flow->relay->world->shell->loop;
    ssize_t count = send(flow->writer.fd, flow->unsent.data, flow->unsent.size,
                         MSG_NOSIGNAL);

    if (count >= 0 || errno != EAGAIN) /* the other flow will see it close */
        buffer_consume(&flow->unsent,
                       count < 0 ? flow->unsent.size : (size_t)count);
    (flow->unsent.size > 0 ? ev_io_start : ev_io_stop)(loop, &flow->writer);
    (flow->unsent.size > 0 || flow->ended ? ev_io_stop
                                          : ev_io_start)(loop, &flow->reader);
}

static void listen_in(struct relay *relay, const char *data, size_t size)
{
    int fences = tap_feed(&relay->tap, data, size);
    const struct task *task =
        shell_find_task(relay->world->shell, relay->tap.rank);

    while (task && fences-- > 0)
        barrier_enter(relay->world, task->local_id, PROTOCOL_PMIX);
}

/* libpmix can crash on a malformed greeting, so it gets only our tasks'. */
static bool admit(struct relay *relay)
{
    struct shell *shell = relay->world->shell;
    struct error err;

    if (!shell_find_task(shell, relay->tap.rank))
        return false;
    if (connect_server(relay, &err) == 0)
        return true;
    shell_fail(shell, 1, "%s", err.text);
    return false;
}

/* Returns whether there may be more. */
static bool read_some(struct flow *flow)
{
    struct relay *relay = flow->relay;
    ssize_t count = buffer_read(&flow->unsent, flow->reader.fd, CHUNK_BYTES);

    if (count == 0 || (count < 0 && errno != EAGAIN)) {
        flow->ended = true;
        ev_io_stop(relay->world->shell->loop, &flow->reader);
    }
    if (count <= 0)
        return false;
    if (flow == &relay->up)
        listen_in(relay, flow->unsent.data + flow->unsent.size - count, count);
    if (relay->server < 0 && relay->tap.greeted && !admit(relay)) {
        relay->down.ended = true;
        return false;
    }
    if (relay->server >= 0)
        write_some(flow);
    return true;
}

/* A server that loses a client lets the others through their fence without it,
 * and they fail in their own ways.  So it hears of the loss only once the task
 * has been reaped, and the job knows the true cause. */
static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    struct flow *flow = reader->data;
    struct relay *relay = flow->relay;

    read_some(flow);
    const struct task *task =
        shell_find_task(relay->world->shell, relay->tap.rank);
    if (relay->down.ended || (relay->up.ended && (!task || task->exited)))
        destroy(relay);
}

static void on_writable(struct ev_loop *loop, ev_io *writer, int events)
{
    write_some(writer->data);
}

bool relay_drain(struct relay **list, int rank)
{
    struct relay *relay, *next;
    bool gone = true;

    DL_FOREACH_SAFE (*list, relay, next) {
        if (relay->tap.rank != rank)
            continue;
        while (!relay->up.ended && read_some(&relay->up))
            continue;
        gone = gone && relay->up.ended;
        if (relay->up.ended) /* after the other plugins have seen the exit */
            ev_feed_event(relay->world->shell->loop, &relay->up.reader,
                          EV_READ);
    }
    return gone;
}

void relay_destroy_all(struct relay **list)
{
    while (*list)
        destroy(*list);
}

/* The socket is read for one flow, and written for the other. */
static void attach(struct relay *relay, int fd, struct flow *from,
                   struct flow *to)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    ev_io_init(&from->reader, on_readable, fd, EV_READ);
    ev_io_init(&to->writer, on_writable, fd, EV_WRITE);
    from->reader.data = from;
    to->writer.data = to;
    ev_io_start(relay->world->shell->loop, &from->reader);
}

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

static int connect_server(struct relay *relay, struct error *err)
{
    const struct relay *each;
    int clients = 0;

    if (server.port == 0)
        DL_COUNT(*relay->list, each, clients);
    int port = server_start(relay->tap.dialect, clients, err);
    if (port < 0)
        return -1;
    struct sockaddr_in address = loopback(port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
        auto_fd(&fd);
        return fail(err, "cannot reach the PMIx server: %m");
    }
    attach(relay, relay->server = fd, &relay->down, &relay->up);
    world_begin(relay->world);
    return 0;
}

void relay_add(struct relay **list, struct world *world, int client)
{
    struct relay *relay = xmalloc(sizeof(*relay));

    *relay = (struct relay){list, world, -1, {relay}, {relay}};
    tap_init(&relay->tap, world->shell->name, world->shell->taskmap.ntasks);
    attach(relay, client, &relay->up, &relay->down);
    DL_APPEND(*list, relay);
}

int relay_listen(int *port, struct error *err)
{
    struct sockaddr_in address = loopback(0);
    socklen_t size = sizeof(address);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 ||
        listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        auto_fd(&fd);
        return fail(err, "cannot listen on loopback: %m");
    }
    *port = ntohs(address.sin_port);
    return fd;
}
