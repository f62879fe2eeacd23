#include "broker/local.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <uthash.h>

#include "broker/ration.h"
#include "broker/router.h"
#include "broker/rundir.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/message/wire.h"

enum {
    HOPS_MAX = 64,
    PAYLOAD_MAX = WIRE_MAX_BYTES - (64 << 10), /* the rest is for the route */
    SUBSCRIPTIONS_MAX = 4096,
    FAREWELLS_MAX = 1 << 17,
    SPARE_FDS = 64,
};

/* What to send for a client when it goes, to a service that it has used. */
struct farewell {
    struct msg *notice;
    UT_hash_handle hh;
    char key[];
};

struct client {
    struct local *local;
    struct hop hop;
    struct channel *channel;
    struct share *share;
    struct farewell *farewells;
    struct strv subscriptions;
    struct msg **drains; /* local.drain requests that wait for it */
    size_t ndrains;
    UT_hash_handle hh;
};

struct local {
    struct module *module;
    struct broker *broker;
    char *path;
    ev_io listener;
    ev_timer retry; /* after running out of descriptors */
    bool turning_away;
    struct ration *ration;
    struct client *clients;
    unsigned long long count;
};

static struct client *find_client(struct local *local, const char *hop)
{
    struct client *client;
    HASH_FIND_STR(local->clients, hop, client);
    return client;
}

static void plan_farewell(struct client *client, const struct msg *request)
{
    int service_size = (int)strcspn(request->topic, ".");
    AUTO(free) char *key =
        xasprintf("%s %u %d %.*s", msg_sender(request), request->rank,
                  request->flags & MSG_UPSTREAM, service_size, request->topic);
    struct farewell *farewell;

    HASH_FIND_STR(client->farewells, key, farewell);
    if (farewell)
        return;
    AUTO(free) char *topic =
        xasprintf("%.*s.disconnect", service_size, request->topic);
    struct msg *notice = msg_notice(request->rank, topic, NULL);
    notice->flags |= request->flags & MSG_UPSTREAM;
    msg_push_hop(notice, "%s", msg_sender(request));

    farewell = xmalloc(sizeof(*farewell) + strlen(key) + 1);
    farewell->notice = notice;
    memcpy(farewell->key, key, strlen(key) + 1);
    HASH_ADD_STR(client->farewells, key, farewell);
}

static void send_farewell(struct client *client, struct farewell *farewell)
{
    router_enqueue(client->local->broker->router, farewell->notice);
    HASH_DEL(client->farewells, farewell);
    free(farewell);
}

static void on_drained(void *arg)
{
    struct client *client = arg;

    while (client->ndrains > 0) {
        AUTO(msg) struct msg *request = client->drains[--client->ndrains];
        module_respond(client->local->module, request, NULL);
    }
}

static void drop_client(struct client *client)
{
    while (client->farewells)
        send_farewell(client, client->farewells);
    on_drained(client);
    free(client->drains);
    HASH_DEL(client->local->clients, client);
    share_destroy(client->share);
    channel_destroy(client->channel);
    strv_clear(&client->subscriptions);
    free(client);
}

static bool is_our_hop(const char *id)
{
    return (*id == *HOP_CLIENT || *id == *HOP_MODULE || *id == *HOP_BROKER) &&
           id[1 + strspn(id + 1, "0123456789.")] == '\0';
}

static int check_message(const struct client *client, const struct msg *msg,
                         struct error *err)
{
    if (blob_size(msg->text) + blob_size(msg->bulk) > PAYLOAD_MAX)
        return fail_code(err, EMSGSIZE,
                         "the payload is too large (the limit is %d bytes)",
                         PAYLOAD_MAX);
    if (msg->type != MSG_REQUEST)
        return 0;
    if (msg->nhops > HOPS_MAX)
        return fail_code(err, EMSGSIZE,
                         "the route is too long (the limit is %d hops)",
                         HOPS_MAX);
    /* A proxy names its own clients here, but nobody may name ours. */
    for (size_t i = 0; i < msg->nhops; i++)
        if (is_our_hop(msg->hops[i].id))
            return fail_code(err, EPERM,
                             "the hop %s is for the broker's own use",
                             msg->hops[i].id);
    if (HASH_COUNT(client->farewells) >= FAREWELLS_MAX)
        return fail_code(err, EMFILE,
                         "this connection has used too many services and ranks "
                         "(the limit is %d)",
                         FAREWELLS_MAX);
    return json_check_size(msg->text, err);
}

/* flux-core's clients ignore a response that lacks the owner's role. */
static void respond(struct client *client, struct msg *response)
{
    response->userid = client->local->broker->userid;
    response->rolemask = ROLE_OWNER;
    channel_send(client->channel, response);
}

static void refuse(struct client *client, const struct msg *msg,
                   const struct error *why)
{
    if (msg->type == MSG_REQUEST && !(msg->flags & MSG_NORESPONSE)) {
        AUTO(msg) struct msg *response = msg_error(msg, why->code, why->text);
        respond(client, response);
    } else {
        module_log(client->local->module, LOG_WARNING, "refused %s: %s",
                   msg->topic, why->text);
    }
}

static void on_message(void *arg, struct msg *msg)
{
    struct client *client = arg;
    struct broker *broker = client->local->broker;
    struct error err;

    if (check_message(client, msg, &err) < 0) {
        refuse(client, msg, &err);
        return;
    }
    /* Whatever it claims, a client is the owner and no more. */
    msg->userid = broker->userid;
    msg->rolemask = ROLE_OWNER | ROLE_LOCAL;
    if (msg->type == MSG_REQUEST) {
        msg_push_hop(msg, "%s", client->hop.id);
        if (!(msg->flags & MSG_NORESPONSE))
            plan_farewell(client, msg);
    } else if (msg->type == MSG_EVENT) {
        msg->sequence = 0;
    } else {
        return; /* clients offer no services, so they have nothing to answer */
    }
    router_receive(broker->router, msg_ref(msg));
}

static void on_closed(void *arg, const struct error *why)
{
    struct client *client = arg;

    if (why->code != ECONNRESET)
        module_log(client->local->module, LOG_WARNING, "dropped a client: %s",
                   why->text);
    drop_client(client);
}

static void on_changed(void *arg)
{
    share_update(((struct client *)arg)->share);
}

static void add_client(struct local *local, int fd)
{
    static const struct channel_ops ops = {.message = on_message,
                                           .closed = on_closed,
                                           .pause_bytes = RATION_BEHIND_BYTES,
                                           .limit_bytes = 256 << 20,
                                           .drained = on_drained,
                                           .changed = on_changed};
    struct client *client = xcalloc(1, sizeof(*client));

    client->local = local;
    snprintf(client->hop.id, sizeof(client->hop.id), HOP_CLIENT,
             local->broker->rank, ++local->count);
    client->channel = channel_create(local->broker->loop, fd, &ops, client);
    client->share = share_create(local->ration, client->channel);
    HASH_ADD_STR(local->clients, hop.id, client);
}

/* Clients leave the last descriptors to the store, the tree and the jobs.  A
 * new one gets the lowest number that is free. */
static int accept_if_room(int listener)
{
    long limit = sysconf(_SC_OPEN_MAX);
    int lowest = fcntl(listener, F_DUPFD_CLOEXEC, 0);

    if (lowest < 0)
        return -1;
    close(lowest);
    if (lowest < limit - MIN(SPARE_FDS, limit / 4))
        return accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    errno = EMFILE;
    return -1;
}

static void on_connection(struct ev_loop *loop, ev_io *listener, int events)
{
    struct local *local = listener->data;
    int fd = accept_if_room(listener->fd);

    if (fd < 0) {
        if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED)
            return;
        if (!local->turning_away)
            module_log(local->module, LOG_WARNING, "cannot take a client: %m");
        local->turning_away = true;
        ev_io_stop(loop, listener);
        ev_timer_again(loop, &local->retry);
        return;
    }
    local->turning_away = false;
    struct ucred peer;
    socklen_t size = sizeof(peer);
    bool owner = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                 peer.uid == local->broker->userid;
    uint8_t verdict = owner ? 0 : EPERM;
    if (send(fd, &verdict, 1, MSG_NOSIGNAL) == 1 && owner)
        add_client(local, fd);
    else
        close(fd);
}

static void on_retry(struct ev_loop *loop, ev_timer *retry, int events)
{
    struct local *local = retry->data;

    ev_timer_stop(loop, retry);
    ev_io_start(loop, &local->listener);
}

void local_respond(struct local *local, struct msg *response, const char *hop)
{
    struct client *client = local ? find_client(local, hop) : NULL;

    if (client)
        respond(client, response);
}

void local_publish(struct local *local, struct msg *event)
{
    for (struct client *client = local->clients; client;
         client = client->hh.next) {
        for (size_t i = 0; i < client->subscriptions.count; i++) {
            if (text_after(event->topic, client->subscriptions.items[i])) {
                channel_send(client->channel, event);
                break;
            }
        }
    }
}

static struct strv *subscriptions_of(struct local *local, struct msg *request,
                                     const char **prefix, struct error *err)
{
    struct client *client =
        find_client(local, request->hops[request->nhops - 1].id);

    if (!client)
        return fail_null(err, "%s goes to the client's own broker",
                         request->topic);
    if (msg_unpack(request, err, "{s:s}", "topic", prefix) < 0)
        return NULL;
    return &client->subscriptions;
}

static int on_subscribe(void *self, struct msg *request, struct error *err)
{
    struct local *local = self;
    const char *prefix;
    struct strv *list = subscriptions_of(local, request, &prefix, err);

    if (!list)
        return -1;
    if (list->count == SUBSCRIPTIONS_MAX || strlen(prefix) > MSG_TOPIC_MAX)
        return fail_code(err, E2BIG,
                         "the limit is %d subscriptions, of %d bytes each",
                         SUBSCRIPTIONS_MAX, MSG_TOPIC_MAX);
    strv_add(list, prefix);
    return module_respond(local->module, request, NULL);
}

static int on_unsubscribe(void *self, struct msg *request, struct error *err)
{
    struct local *local = self;
    const char *prefix;
    struct strv *list = subscriptions_of(local, request, &prefix, err);

    if (!list)
        return -1;
    for (size_t i = 0; i < list->count; i++) {
        if (streq(list->items[i], prefix)) {
            strv_remove(list, i);
            return module_respond(local->module, request, NULL);
        }
    }
    return fail_code(err, ENOENT, "there is no subscription to '%s'", prefix);
}

/* Paces a stream that has no credit of its own: see module_await_reader. */
static int on_drain(void *self, struct msg *request, struct error *err)
{
    struct local *local = self;
    const char *hop;

    if (msg_unpack(request, err, "{s:s}", "client", &hop) < 0)
        return -1;
    struct client *client = find_client(local, hop);
    if (!client || channel_unsent(client->channel) == 0)
        return module_respond(local->module, request, NULL);
    client->drains =
        xrealloc(client->drains, client->ndrains + 1, sizeof(struct msg *));
    client->drains[client->ndrains++] = msg_ref(request);
    return 0;
}

struct call *module_await_reader(struct module *module,
                                 const struct msg *request, reply_fn *callback,
                                 void *arg)
{
    unsigned long long number;
    uint32_t rank = RANK_ANY;
    size_t i = 0;

    /* NOLINTNEXTLINE(cert-err34-c): we wrote it */
    while (i < request->nhops &&
           sscanf(request->hops[i].id, HOP_CLIENT, &rank, &number) < 2)
        i++;
    return module_call(
        module,
        msg_request(rank, "local.drain",
                    xpack("{s:s}", "client",
                          i < request->nhops ? request->hops[i].id : "")),
        callback, arg);
}

/* A broker that was killed leaves a socket that nobody listens on. */
static void remove_if_stale(const struct sockaddr_un *address)
{
    AUTO(fd) int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct stat status;

    if (lstat(address->sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(probe, (const struct sockaddr *)address, sizeof(*address)) <
            0 &&
        errno == ECONNREFUSED)
        unlink(address->sun_path);
}

static int listen_on(const char *path, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (strlen(path) >= sizeof(address.sun_path))
        return fail(err, "the path %s is too long for a socket", path);
    memcpy(address.sun_path, path, strlen(path));
    remove_if_stale(&address);

    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
        listen(fd, SOMAXCONN) < 0) {
        auto_fd(&fd);
        return fail(err, "cannot listen on %s: %m", path);
    }
    return fd;
}

static void *load(struct module *module, struct error *err)
{
    struct broker *broker = module_broker(module);
    const char *given = module_attr(module, "local-uri");
    AUTO(free) char *uri =
        given ? xstrdup(given)
              : rundir_uri(broker->rundir, "local", "local", broker->rank);
    const char *path = text_after(uri, "local://");
    int fd = listen_on(path, err);
    if (fd < 0)
        return NULL;

    struct local *local = xcalloc(1, sizeof(*local));
    local->module = module;
    local->broker = broker;
    local->path = xstrdup(path);
    local->ration = ration_create(broker->loop);
    ev_io_init(&local->listener, on_connection, fd, EV_READ);
    ev_timer_init(&local->retry, on_retry, 0, 0.25);
    local->listener.data = local->retry.data = local;
    ev_io_start(broker->loop, &local->listener);
    env_set(&broker->attrs, "local-uri", uri);
    return broker->local = local;
}

static void unload(void *self)
{
    struct local *local = self;

    while (local->clients)
        drop_client(local->clients);
    ration_destroy(local->ration);
    ev_io_stop(local->broker->loop, &local->listener);
    ev_timer_stop(local->broker->loop, &local->retry);
    close(local->listener.fd);
    unlink(local->path);
    local->broker->local = NULL;
    free(local->path);
    free(local);
}

const struct module_type local_service = {
    .name = "local",
    .load = load,
    .unload = unload,
    .handlers =
        (const struct handler[]){
            {"event.subscribe", on_subscribe},
            {"event.unsubscribe", on_unsubscribe},
            {"local.drain", on_drain, HANDLER_INTERNAL},
            {0},
        },
};
