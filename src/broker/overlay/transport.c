#include "broker/overlay/transport.h"

#include <endian.h>
#include <sodium/utils.h>
#include <zmq.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/message/wire.h"

enum { KEY_BYTES = 32, KEY_HEX = 2 * KEY_BYTES + 1, KEY_Z85 = 41 };
enum { MOST_FRAMES = 8, BATCH = 64, LINGER_MS = 2000 };
enum { RETRY_MS = 50, RETRY_MAX_MS = 1000 };

#define ANY_RANK "*"

/* The monitors come last, so that a peer's last words precede its closing. */
enum role { CHILDREN, PARENT, GATE, CHILDREN_MONITOR, PARENT_MONITOR, ROLES };

struct transport {
    struct ev_loop *loop;
    const struct transport_ops *ops;
    void *arg;
    void *context;
    struct {
        void *socket;
        ev_io edge;
    } ports[ROLES];
    ev_prepare before_sleep;
    ev_idle stay_awake;
    char public_z85[KEY_Z85], secret_z85[KEY_Z85], public_hex[KEY_HEX];
    json_t *ranks; /* by key */
    bool key_is_shared;
    uint32_t parent_rank;
    int calls;            /* to a parent, so far */
    bool parent_answered; /* and its connection has not closed since */
    void *former_parent;  /* see hang_up */
    struct buffer frame;
};

struct frames {
    zmq_msg_t parts[MOST_FRAMES];
    size_t count;
};

static void auto_frames(struct frames *frames)
{
    while (frames->count > 0)
        zmq_msg_close(&frames->parts[--frames->count]);
}

static bool receive(void *socket, struct frames *frames)
{
    for (bool more = true; more;) {
        if (frames->count == MOST_FRAMES) /* not ours: keep the last */
            zmq_msg_close(&frames->parts[--frames->count]);
        zmq_msg_t *part = &frames->parts[frames->count++];
        zmq_msg_init(part);
        if (zmq_msg_recv(part, socket, ZMQ_DONTWAIT) < 0)
            return false;
        more = zmq_msg_more(part);
    }
    return true;
}

static void deliver(struct transport *transport, struct peer from,
                    zmq_msg_t *part)
{
    AUTO(msg) struct msg *msg = NULL;
    struct error err = {.text = "a message was cut short"};

    if (wire_decode(&msg, zmq_msg_data(part), zmq_msg_size(part), &err) > 0)
        transport->ops->message(transport->arg, from, msg);
    else
        transport->ops->trouble(transport->arg, err.text);
}

/* A child's routing id.  ZeroMQ reserves those that start with a zero byte. */
struct address {
    char tag;
    uint32_t rank, epoch;
} __attribute__((packed));

static struct address address_of(struct peer peer)
{
    return (struct address){'r', htobe32(peer.rank), htobe32(peer.epoch)};
}

static void hear_child(struct transport *transport, struct frames *frames)
{
    struct address address;

    if (frames->count != 2 || zmq_msg_size(frames->parts) != sizeof(address))
        return;
    memcpy(&address, zmq_msg_data(frames->parts), sizeof(address));
    struct peer from = {be32toh(address.rank), be32toh(address.epoch)};
    const char *proven = zmq_msg_gets(&frames->parts[1], "User-Id");
    if (proven &&
        (streq(proven, ANY_RANK) || strtoul(proven, NULL, 10) == from.rank))
        deliver(transport, from, &frames->parts[1]);
}

/* Answers ZeroMQ's question whether to let a key in (ZAP, ZeroMQ RFC 27). */
static void guard_gate(struct transport *transport, struct frames *request)
{
    enum { REQUEST_ID = 1, KEY = 6 };
    void *socket = transport->ports[GATE].socket;
    const char *rank = NULL;
    char key[KEY_HEX];

    if (request->count == KEY + 1 &&
        zmq_msg_size(&request->parts[KEY]) == KEY_BYTES)
        rank = json_string_value(json_object_get(
            transport->ranks,
            sodium_bin2hex(key, sizeof(key), zmq_msg_data(&request->parts[KEY]),
                           KEY_BYTES)));
    const char *reply[] = {rank ? "200" : "400", "", rank ? rank : ""};
    zmq_send(socket, "1.0", strlen("1.0"), ZMQ_SNDMORE);
    zmq_msg_send(&request->parts[REQUEST_ID], socket, ZMQ_SNDMORE);
    for (size_t i = 0; i < ARRAY_SIZE(reply); i++)
        zmq_send(socket, reply[i], strlen(reply[i]), ZMQ_SNDMORE);
    zmq_send(socket, "", 0, 0);
    if (!rank)
        transport->ops->trouble(transport->arg,
                                "refused a peer whose key is unknown");
}

/* Of what a monitor has sent. */
static bool is_handshake(struct frames *event)
{
    uint16_t kind;

    memcpy(&kind, zmq_msg_data(event->parts), sizeof(kind));
    return kind == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
}

static bool take_one(struct transport *transport, enum role role)
{
    AUTO(frames) struct frames frames = {.count = 0};
    void *socket = transport->ports[role].socket;

    if (!socket || !receive(socket, &frames))
        return false;
    if (role == CHILDREN) {
        hear_child(transport, &frames);
    } else if (role == PARENT) {
        transport->parent_answered = true;
        deliver(transport, (struct peer){transport->parent_rank}, frames.parts);
    } else if (role == GATE) {
        guard_gate(transport, &frames);
    } else if (role == CHILDREN_MONITOR) {
        transport->ops->some_child_closed(transport->arg);
    } else if (!is_handshake(&frames)) {
        int call = transport->calls;
        while (transport->calls == call && take_one(transport, PARENT))
            continue;
        /* Unless its last words have had us call again. */
        if (transport->calls == call) {
            transport->parent_answered = false;
            transport->ops->parent_closed(transport->arg);
        }
    }
    return true;
}

void transport_drain(struct transport *transport)
{
    for (enum role role = 0; role < ROLES; role++)
        while (take_one(transport, role))
            continue;
}

/* A socket's descriptor signals only a change, and any call on the socket may
 * use that up.  So it only wakes the loop, and just before the loop would sleep
 * we ask each socket, and stay awake if any has more. */
static void on_edge(struct ev_loop *loop, ev_io *edge, int events)
{
}

static void on_before_sleep(struct ev_loop *loop, ev_prepare *watcher,
                            int events)
{
    struct transport *transport = watcher->data;
    bool any = false;

    for (enum role role = 0; role < ROLES; role++)
        for (int i = 0; i < BATCH && take_one(transport, role); i++)
            any = true;
    if (any)
        ev_idle_start(loop, &transport->stay_awake);
    else
        ev_idle_stop(loop, &transport->stay_awake);
}

static void on_awake(struct ev_loop *loop, ev_idle *watcher, int events)
{
}

static void set_int(void *socket, int option, int value)
{
    zmq_setsockopt(socket, option, &value, sizeof(value));
}

static void *open_port(struct transport *transport, enum role role, int type)
{
    void *socket = zmq_socket(transport->context, type);
    ev_io *edge = &transport->ports[role].edge;
    size_t size = sizeof(int);
    int fd;

    if (!socket)
        return NULL;
    transport->ports[role].socket = socket;
    set_int(socket, ZMQ_LINGER, 0);
    /* Credit bounds our queue, and at a high-water mark ZeroMQ would drop. */
    set_int(socket, ZMQ_SNDHWM, 0);
    zmq_getsockopt(socket, ZMQ_FD, &fd, &size);
    ev_io_init(edge, on_edge, fd, EV_READ);
    ev_io_start(transport->loop, edge);
    return socket;
}

static void *open_link(struct transport *transport, enum role role, int type,
                       enum role monitor_role)
{
    AUTO(free) char *name =
        xasprintf("inproc://monitor-%d-%d", role, transport->calls);
    void *socket = open_port(transport, role, type), *monitor;
    int64_t most_bytes = 2LL * WIRE_MAX_BYTES;
    int events = ZMQ_EVENT_DISCONNECTED;

    if (role == PARENT && transport->calls > 1)
        events |= ZMQ_EVENT_CLOSED; /* it has refused the connection */
    else if (role == PARENT && transport->key_is_shared)
        events |= ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    if (!socket || zmq_socket_monitor(socket, name, events) < 0 ||
        !(monitor = open_port(transport, monitor_role, ZMQ_PAIR)) ||
        zmq_connect(monitor, name) < 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, transport->secret_z85,
                       KEY_Z85) < 0)
        return NULL;
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &most_bytes, sizeof(most_bytes));
    return socket;
}

static const char *reason(void)
{
    return zmq_strerror(zmq_errno());
}

char *transport_listen(struct transport *transport, const char *endpoint,
                       struct error *err)
{
    void *gate = open_port(transport, GATE, ZMQ_REP), *socket;
    char bound[256];
    size_t size = sizeof(bound);

    if (!gate || zmq_bind(gate, "inproc://zeromq.zap.01") < 0 ||
        !(socket =
              open_link(transport, CHILDREN, ZMQ_ROUTER, CHILDREN_MONITOR)))
        return fail_null(err, "cannot make a ZeroMQ socket: %s", reason());
    set_int(socket, ZMQ_CURVE_SERVER, 1);
    set_int(socket, ZMQ_ROUTER_MANDATORY, 1);
    set_int(socket, ZMQ_BACKLOG, 4096);
    if (zmq_bind(socket, endpoint) < 0 ||
        zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &size) < 0)
        return fail_null(err, "cannot listen on %s: %s", endpoint, reason());
    return xstrdup(bound);
}

static int decode_key(uint8_t key[KEY_BYTES], const char *hex,
                      struct error *err)
{
    size_t size;

    if (sodium_hex2bin(key, KEY_BYTES, hex, strlen(hex), NULL, &size, NULL) <
            0 ||
        size != KEY_BYTES)
        return fail(err, "'%s' is not a public key", hex);
    return 0;
}

int transport_authorize(struct transport *transport, uint32_t rank,
                        const char *key, struct error *err)
{
    if (decode_key((uint8_t[KEY_BYTES]){0}, key, err) < 0)
        return -1;
    if (!transport->key_is_shared)
        json_object_set_new(transport->ranks, key, json_sprintf("%u", rank));
    return 0;
}

/* Returns the socket, which is still open. */
static void *leave_port(struct transport *transport, enum role role)
{
    ev_io_stop(transport->loop, &transport->ports[role].edge);
    /* Or its I/O thread could block on a monitor that nobody reads. */
    zmq_socket_monitor(transport->ports[role].socket, NULL, 0);
    return STEAL(transport->ports[role].socket);
}

/* A parent that was silent may only have been stopped.  It would take the
 * closing of our connection for our death, so that stays open. */
static void hang_up(struct transport *transport)
{
    if (!transport->ports[PARENT].socket)
        return;
    void *socket = leave_port(transport, PARENT);
    if (transport->parent_answered) {
        void *older = transport->former_parent;
        transport->former_parent = socket;
        socket = older;
    }
    if (socket)
        zmq_close(socket);
    if (transport->ports[PARENT_MONITOR].socket)
        zmq_close(leave_port(transport, PARENT_MONITOR));
    transport->parent_answered = false;
}

int transport_connect(struct transport *transport, struct peer self,
                      uint32_t parent_rank, const char *endpoint,
                      const char *key, struct error *err)
{
    struct address address = address_of(self);
    uint8_t parent_key[KEY_BYTES];

    if (decode_key(parent_key, key, err) < 0)
        return -1;
    hang_up(transport);
    bool patient = ++transport->calls == 1 && transport->key_is_shared;
    void *socket = open_link(transport, PARENT, ZMQ_DEALER, PARENT_MONITOR);
    if (!socket ||
        zmq_setsockopt(socket, ZMQ_ROUTING_ID, &address, sizeof(address)) < 0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, parent_key, KEY_BYTES) <
            0 ||
        zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, transport->public_z85,
                       KEY_Z85) < 0)
        return fail(err, "cannot make a ZeroMQ socket: %s", reason());
    /* ZeroMQ tries again after a disconnection too.  That hides no loss of
     * messages, since the monitor tells of it and we give the link up. */
    set_int(socket, ZMQ_RECONNECT_IVL, patient ? RETRY_MS : -1);
    set_int(socket, ZMQ_RECONNECT_IVL_MAX, patient ? RETRY_MAX_MS : 0);
    if (zmq_connect(socket, endpoint) < 0)
        return fail(err, "cannot connect to %s: %s", endpoint, reason());
    transport->parent_rank = parent_rank;
    return 0;
}

int transport_await_parent(struct transport *transport, int cancel_fd,
                           int timeout_ms, struct error *err)
{
    void *monitor = transport->ports[PARENT_MONITOR].socket;
    zmq_pollitem_t items[] = {{monitor, -1, ZMQ_POLLIN},
                              {NULL, cancel_fd, ZMQ_POLLIN}};

    /* A parent that dies or restarts just then hangs up too, but only once. */
    for (int hang_ups = 0; hang_ups < 3; hang_ups++) {
        AUTO(frames) struct frames event = {.count = 0};
        if (TEMP_FAILURE_RETRY(zmq_poll(items, ARRAY_SIZE(items), timeout_ms)) <
            0)
            return fail(err, "cannot wait for it: %s", reason());
        if (items[1].revents)
            return fail_code(err, EINTR, "interrupted");
        if (!receive(monitor, &event))
            return fail_code(err, ETIMEDOUT, "it does not answer");
        if (is_handshake(&event))
            return 0;
    }
    return fail(err, "it closed the connection (is its curve_cert the "
                     "same as ours?)");
}

void transport_wait_for_parent(struct transport *transport)
{
    /* Not before now: a connection that failed would linger too. */
    if (transport && transport->ports[PARENT].socket)
        set_int(transport->ports[PARENT].socket, ZMQ_LINGER, LINGER_MS);
}

bool transport_send(struct transport *transport, struct peer to,
                    struct msg *msg)
{
    bool up =
        transport->ports[PARENT].socket && to.rank == transport->parent_rank;
    void *socket = transport->ports[up ? PARENT : CHILDREN].socket;
    struct address address = address_of(to);
    struct buffer *frame = &transport->frame;

    if (!socket || (!up && zmq_send(socket, &address, sizeof(address),
                                    ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0))
        return false;
    wire_encode(frame, msg);
    bool sent = zmq_send(socket, frame->data, frame->size, ZMQ_DONTWAIT) >= 0;
    buffer_consume(frame, frame->size);
    return sent;
}

const char *transport_public_key(const struct transport *transport)
{
    return transport->public_hex;
}

static void spell_public_key(struct transport *transport)
{
    uint8_t key[KEY_BYTES];

    sodium_bin2hex(transport->public_hex, KEY_HEX,
                   zmq_z85_decode(key, transport->public_z85), KEY_BYTES);
}

int transport_share_key(struct transport *transport, const struct cert *cert,
                        struct error *err)
{
    if (zmq_curve_public(transport->public_z85, cert->secret_key) < 0 ||
        !streq(transport->public_z85, cert->public_key))
        return fail(
            err,
            "its two keys are no pair (make a new one with 'flux keygen')");
    memcpy(transport->secret_z85, cert->secret_key, KEY_Z85);
    spell_public_key(transport);
    json_object_set_new(transport->ranks, transport->public_hex,
                        json_string(ANY_RANK));
    transport->key_is_shared = true;
    return 0;
}

void transport_enable_ipv6(struct transport *transport)
{
    zmq_ctx_set(transport->context, ZMQ_IPV6, 1);
}

struct transport *transport_create(struct ev_loop *loop,
                                   const struct transport_ops *ops, void *arg,
                                   struct error *err)
{
    AUTO(free) struct transport *transport = xcalloc(1, sizeof(*transport));

    *transport = (struct transport){.loop = loop, .ops = ops, .arg = arg};
    if (zmq_curve_keypair(transport->public_z85, transport->secret_z85) < 0 ||
        !(transport->context = zmq_ctx_new()))
        return fail_null(err, "cannot start ZeroMQ with CURVE: %s", reason());
    spell_public_key(transport);
    transport->ranks = json_object();

    ev_idle_init(&transport->stay_awake, on_awake);
    ev_prepare_init(&transport->before_sleep, on_before_sleep);
    ev_set_priority(&transport->before_sleep, EV_MINPRI);
    transport->before_sleep.data = transport;
    ev_prepare_start(loop, &transport->before_sleep);
    return STEAL(transport);
}

void transport_destroy(struct transport *transport)
{
    if (!transport)
        return;
    ev_prepare_stop(transport->loop, &transport->before_sleep);
    ev_idle_stop(transport->loop, &transport->stay_awake);
    for (enum role role = 0; role < ROLES; role++)
        if (transport->ports[role].socket)
            zmq_close(leave_port(transport, role));
    if (transport->former_parent)
        zmq_close(transport->former_parent);
    zmq_ctx_term(transport->context);
    sodium_memzero(transport->secret_z85, KEY_Z85);
    json_decref(transport->ranks);
    buffer_clear(&transport->frame);
    free(transport);
}
