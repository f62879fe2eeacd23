#include "common/message/client.h"

#include <uthash.h>

#include "common/base/alloc.h"
#include "common/message/channel.h"
#include "common/message/dial.h"

struct rpc {
    uint32_t matchtag;
    response_fn *callback;
    void *arg;
    UT_hash_handle hh;
};

struct client {
    struct ev_loop *loop;
    bool owns_loop;
    struct channel *channel;
    struct carrier carrier;
    struct rpc *rpcs;
    uint32_t last_matchtag;
    response_fn *on_event;
    void *event_arg;
    void (*on_lost)(void *arg, const struct error *why);
    void *lost_arg;
    bool stopped;
    struct error lost; /* its code is 0 while we are connected */
};

static void forget(struct client *client, struct rpc *rpc)
{
    HASH_DEL(client->rpcs, rpc);
    free(rpc);
}

static void on_message(void *arg, struct msg *msg)
{
    struct client *client = arg;
    struct rpc *rpc;

    if (msg->type == MSG_EVENT && client->on_event && !client->stopped)
        client->on_event(client->event_arg, msg);
    HASH_FIND(hh, client->rpcs, &msg->matchtag, sizeof(msg->matchtag), rpc);
    if (msg->type != MSG_RESPONSE || !rpc)
        return;
    if (!client->stopped)
        rpc->callback(rpc->arg, msg);
    if (msg_is_final(msg))
        forget(client, rpc);
}

static void on_closed(void *arg, const struct error *why)
{
    struct client *client = arg;

    error_set(&client->lost, why->code, "lost the broker: %s", why->text);
    if (client->on_lost)
        client->on_lost(client->lost_arg, &client->lost);
}

struct client *client_connect_on(struct ev_loop *loop, const char *uri,
                                 struct error *err)
{
    static const struct channel_ops ops = {.message = on_message,
                                           .closed = on_closed};
    AUTO(uri) struct uri parts = {0};
    struct carrier carrier = {0};
    int fd = uri_decode(&parts, uri, err) < 0
                 ? -1
                 : dial(&parts, false, &carrier, err);
    if (fd < 0)
        return fail_null(err, "cannot connect to the Flux instance at %s: %s",
                         uri, err->text);

    struct client *client = xcalloc(1, sizeof(*client));
    /* Unlike epoll, poll takes regular files, and costs nothing to set up. */
    client->loop = loop ? loop : ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
    client->owns_loop = !loop;
    client->carrier = carrier;
    client->channel = channel_create(client->loop, fd, &ops, client);
    return client;
}

struct client *client_connect(const char *uri, struct error *err)
{
    return client_connect_on(NULL, uri, err);
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    while (client->rpcs)
        forget(client, client->rpcs);
    channel_flush(client->channel);
    channel_destroy(client->channel);
    carrier_end(&client->carrier);
    if (client->owns_loop)
        ev_loop_destroy(client->loop);
    free(client);
}

struct ev_loop *client_loop(struct client *client)
{
    return client->loop;
}

uint32_t client_send(struct client *client, struct msg *request,
                     response_fn *callback, void *arg)
{
    AUTO(msg) struct msg *msg = request;

    if (callback) {
        struct rpc *rpc = xmalloc(sizeof(*rpc));
        msg->matchtag = ++client->last_matchtag;
        *rpc = (struct rpc){msg->matchtag, callback, arg};
        HASH_ADD(hh, client->rpcs, matchtag, sizeof(rpc->matchtag), rpc);
    } else {
        msg->flags |= MSG_NORESPONSE;
    }
    channel_send(client->channel, msg);
    return msg->matchtag;
}

uint32_t client_stream(struct client *client, struct msg *request,
                       response_fn *callback, void *arg)
{
    request->flags |= MSG_STREAMING;
    return client_send(client, request, callback, arg);
}

void client_on_event(struct client *client, response_fn *callback, void *arg)
{
    client->on_event = callback;
    client->event_arg = arg;
}

void client_on_lost(struct client *client,
                    void (*callback)(void *arg, const struct error *why),
                    void *arg)
{
    client->on_lost = callback;
    client->lost_arg = arg;
}

/* Waits for one round of events.  Those that were queued outside the loop are
 * a round of their own, since libev would block after running them. */
static int turn(struct client *client, struct error *err)
{
    if (client->lost.code)
        return fail_code(err, client->lost.code, "%s", client->lost.text);
    if (ev_pending_count(client->loop) > 0)
        ev_invoke_pending(client->loop);
    else
        ev_run(client->loop, EVRUN_ONCE);
    return 0;
}

int client_run(struct client *client, struct error *err)
{
    while ((client->rpcs || client->on_event) && !client->stopped)
        if (turn(client, err) < 0)
            return -1;
    return 0;
}

void client_stop(struct client *client)
{
    client->stopped = true;
}

static void keep_response(void *arg, struct msg *response)
{
    *(struct msg **)arg = msg_ref(response);
}

struct msg *client_call(struct client *client, struct msg *request,
                        struct error *err)
{
    AUTO(msg) struct msg *response = NULL;

    client_send(client, request, keep_response, &response);
    while (!response)
        if (turn(client, err) < 0)
            return NULL;
    return msg_check(response, err) < 0 ? NULL : STEAL(response);
}
