#include "broker/router.h"

#include "broker/host.h"
#include "broker/local.h"
#include "broker/overlay/overlay.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

struct router {
    struct broker *broker;
    struct buffer queue; /* of pointers to messages */
    ev_idle wake;        /* never started, only fed */
    uint32_t last_event;
};

static void refuse(struct router *router, struct msg *request, int errnum,
                   const char *text)
{
    if (!(request->flags & MSG_NORESPONSE))
        router_enqueue(router, msg_error(request, errnum, text));
}

static void route_request(struct router *router, struct msg *request)
{
    struct broker *broker = router->broker;
    bool upstream = request->flags & MSG_UPSTREAM;
    bool mine = request->rank == broker->rank;
    bool nearest = upstream || request->rank == RANK_ANY;

    if (host_notice_disconnect(broker->host, request))
        tree_forget_sender(overlay_tree(broker->overlay), msg_sender(request));
    if ((upstream ? !mine : mine || nearest) &&
        host_dispatch(broker->host, request))
        return;
    if (nearest ? broker->rank == 0 : mine) {
        AUTO(free) char *text =
            xasprintf("no service answers to '%s'", request->topic);
        refuse(router, request, ENOSYS, text);
    } else if (!tree_forward(overlay_tree(broker->overlay), request,
                             nearest ? RANK_ANY : request->rank)) {
        refuse(router, request, EHOSTUNREACH, NULL);
    }
}

static void route_response(struct router *router, struct msg *response)
{
    struct broker *broker = router->broker;
    struct hop hop;

    if (!msg_pop_hop(response, &hop))
        return;
    if (hop_rank(&hop) >= 0)
        tree_send(overlay_tree(broker->overlay), response, hop_rank(&hop));
    else if (hop.id[0] == HOP_MODULE[0])
        host_deliver_response(broker->host, response);
    else
        local_respond(broker->local, response, hop.id);
}

/* An event climbs to rank 0, which numbers it, and then descends to all. */
static void route_event(struct router *router, struct msg *event)
{
    struct broker *broker = router->broker;
    struct tree *tree = overlay_tree(broker->overlay);

    if (event->sequence == 0 && broker->rank > 0) {
        tree_send(tree, event, tree_parent(tree)->peer.rank);
        return;
    }
    if (event->sequence == 0)
        event->sequence = ++router->last_event;
    if (!tree_broadcast(tree, event))
        return;
    local_publish(broker->local, event);
    host_deliver_event(broker->host, event);
}

static struct msg *dequeue(struct router *router)
{
    struct msg *msg = NULL;

    if (router->queue.size > 0) {
        memcpy(&msg, router->queue.data, sizeof(struct msg *));
        buffer_consume(&router->queue, sizeof(struct msg *));
    }
    return msg;
}

bool router_drain(struct router *router)
{
    bool any = router->queue.size > 0;

    for (struct msg *msg; (msg = dequeue(router)); msg_unref(msg)) {
        if (msg->type == MSG_REQUEST)
            route_request(router, msg);
        else if (msg->type == MSG_RESPONSE)
            route_response(router, msg);
        else if (msg->type == MSG_EVENT)
            route_event(router, msg);
    }
    return any;
}

void router_enqueue(struct router *router, struct msg *msg)
{
    buffer_append(&router->queue, &msg, sizeof(struct msg *));
    ev_feed_event(router->broker->loop, &router->wake, EV_IDLE);
}

void router_receive(struct router *router, struct msg *msg)
{
    router_enqueue(router, msg);
    router_drain(router);
}

static void on_wake(struct ev_loop *loop, ev_idle *wake, int events)
{
    router_drain(wake->data);
}

struct router *router_create(struct broker *broker)
{
    struct router *router = xcalloc(1, sizeof(*router));

    router->broker = broker;
    ev_idle_init(&router->wake, on_wake);
    router->wake.data = router;
    return router;
}

void router_destroy(struct router *router)
{
    if (!router)
        return;
    ev_clear_pending(router->broker->loop, &router->wake);
    for (struct msg *msg; (msg = dequeue(router));)
        msg_unref(msg);
    buffer_clear(&router->queue);
    free(router);
}

static int on_ping(void *self, struct msg *request, struct error *err)
{
    AUTO(buffer) struct buffer route = {0};

    if (msg_unpack(request, err, "{}") < 0)
        return -1;
    for (size_t i = 0; i < request->nhops; i++)
        buffer_printf(&route, "%s!", request->hops[i].id);
    buffer_printf(&route, HOP_BROKER, module_rank(self));

    json_t *echo = json_copy(msg_json(request));
    json_object_update_new(echo,
                           xpack("{s:o s:I s:I s:I}", "route",
                                 json_text(buffer_string(&route)), "userid",
                                 (json_int_t)request->userid, "rolemask",
                                 (json_int_t)request->rolemask, "rank",
                                 (json_int_t)module_rank(self)));
    return module_respond(self, request, echo);
}

static int on_publish(void *self, struct msg *request, struct error *err)
{
    struct router *router = module_broker(self)->router;
    const char *topic, *payload = NULL;
    size_t size = 0;
    int flags = 0;

    if (module_rank(self) > 0) {
        struct msg *onward = msg_copy(request);
        onward->rank = 0;
        onward->flags &= ~MSG_UPSTREAM;
        router_enqueue(router, onward);
        return 0;
    }
    if (msg_unpack(request, err, "{s:s s?i s?s%}", "topic", &topic, "flags",
                   &flags, "payload", &payload, &size) < 0)
        return -1;
    if (strlen(topic) > MSG_TOPIC_MAX)
        return fail(err, "the topic is too long (the limit is %d bytes)",
                    MSG_TOPIC_MAX);
    AUTO(msg) struct msg *event = msg_create(MSG_EVENT, topic, NULL);
    if (payload && !(event->text = text_from_base64(payload, size)))
        return fail_code(err, EPROTO, "an event's payload must be in base64");
    event->flags = flags & MSG_PRIVATE;
    event->userid = request->userid;
    event->rolemask = request->rolemask;
    route_event(router, event);
    return module_respond(self, request,
                          xpack("{s:I}", "seq", (json_int_t)event->sequence));
}

const struct module_type router_service = {
    .name = "broker",
    .handlers =
        (const struct handler[]){
            {"broker.ping", on_ping},
            {"event.publish", on_publish},
            {0},
        },
};
