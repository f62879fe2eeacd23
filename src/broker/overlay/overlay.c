#include "broker/overlay/overlay.h"

#include <sys/param.h>

#include "broker/attrs.h"
#include "broker/host.h"
#include "broker/lifecycle.h"
#include "broker/log.h"
#include "broker/overlay/address.h"
#include "broker/overlay/transport.h"
#include "broker/router.h"
#include "broker/rundir.h"
#include "broker/settings.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"

/* ZeroMQ reports a closed connection a little before sends to it fail. */
#define PROBE_DELAY_S 0.01

/* A parent that never answers may have failed to start.  Then it says why, and
 * the launcher soon stops us, with nothing to add. */
#define COMPLAINT_DELAY_S 2.0

/* The attributes that rank 0 hands down to all. */
static const char *const shared_attrs[] = {"hostlist", "broker.mapping"};

struct overlay {
    struct broker *broker;
    struct module *module;
    struct tree_shape shape;
    struct tree *tree;
    struct transport *transport;
    ev_timer tick, probe, complaint;
    uint32_t epoch; /* of our latest call to a parent */
    char *leader;   /* the broker.uuid of rank 0, once we have joined */
    double awake;   /* when we last were, on the steady clock */
    bool joined, gave_up, drowsy;
};

static bool send_to_peer(void *arg, struct peer peer, struct msg *msg)
{
    struct overlay *overlay = arg;

    if (overlay->module)
        module_count(overlay->module, overlay->module->sent, msg);
    return transport_send(overlay->transport, peer, msg);
}

static void deliver(void *arg, struct msg *msg)
{
    struct overlay *overlay = arg;
    router_enqueue(overlay->broker->router, msg);
}

static bool on_welcomed(void *arg, json_t *facts)
{
    struct overlay *overlay = arg;
    const char *leader = json_string_value(json_object_get(facts, "leader"));

    if (!overlay->leader)
        overlay->leader = xstrdup(leader ? leader : "");
    if (leader && !streq(leader, overlay->leader)) {
        lifecycle_strand(overlay->broker->lifecycle, "rank 0 has restarted");
        return false;
    }
    for (size_t i = 0; i < ARRAY_SIZE(shared_attrs); i++) {
        const char *value =
            json_string_value(json_object_get(facts, shared_attrs[i]));
        if (value)
            env_set(&overlay->broker->attrs, shared_attrs[i], value);
    }
    settings_adopt(overlay->broker, json_object_get(facts, "config"));
    overlay->joined = true;
    return true;
}

static void on_dismissed(void *arg, bool stranded)
{
    struct overlay *overlay = arg;
    struct broker *broker = overlay->broker;

    if (stranded)
        lifecycle_strand(broker->lifecycle, NULL);
    else if (broker->on_its_own && !overlay->joined)
        ev_timer_start(broker->loop, &overlay->complaint);
    else
        lifecycle_stop(broker->lifecycle);
}

static void on_lost(void *arg, uint32_t rank, const char *why)
{
    struct broker *broker = ((struct overlay *)arg)->broker;

    if (why)
        log_printf(broker, LOG_ERR, "lost the broker of rank %u: %s", rank,
                   why);
    else
        log_printf(broker, LOG_INFO, "the broker of rank %u shut down", rank);
}

static void on_stranded(void *arg, uint32_t rank, const char *why)
{
    struct overlay *overlay = arg;
    AUTO(free) char *text =
        xasprintf("lost the parent, rank %u: %s", rank, why);

    overlay->gave_up = true;
    if (overlay->joined || overlay->broker->on_its_own)
        lifecycle_strand(overlay->broker->lifecycle, text);
    else
        ev_timer_start(overlay->broker->loop, &overlay->complaint);
}

static int connect_to(struct overlay *overlay, const json_t *contact,
                      struct error *err)
{
    struct broker *broker = overlay->broker;
    const char *endpoint, *key;
    int rank;

    if (json_take_apart((json_t *)contact, "contact", err, "{s:i s:s s:s}",
                        "rank", &rank, "endpoint", &endpoint, "key", &key) < 0)
        return -1;
    env_set(&broker->attrs, "tbon.parent-endpoint", endpoint);
    return transport_connect(overlay->transport,
                             (struct peer){broker->rank, ++overlay->epoch},
                             rank, endpoint, key, err);
}

static bool dial(void *arg, const json_t *contact)
{
    return connect_to(arg, contact, &(struct error){0}) == 0;
}

static void authorize(void *arg, uint32_t rank, const char *key)
{
    struct overlay *overlay = arg;
    struct error err;

    if (overlay_authorize(overlay, rank, key, &err) < 0)
        log_printf(overlay->broker, LOG_ERR, "rank %u: %s", rank, err.text);
}

static void on_complaint(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct broker *broker = ((struct overlay *)timer->data)->broker;

    /* It may only have yet to notice that our predecessor is gone. */
    if (broker->on_its_own)
        lifecycle_strand(broker->lifecycle,
                         "the parent turned this broker away: the instance is "
                         "shutting down, or has a broker of this rank");
    else
        lifecycle_fail(broker->lifecycle, "cannot reach the parent at %s",
                       env_get(&broker->attrs, "tbon.parent-endpoint"));
}

static void set_drowsy(struct overlay *overlay, bool drowsy)
{
    overlay->drowsy = drowsy;
    module_send(overlay->module,
                msg_notice(overlay->broker->rank, NOTICE_OVERSLEPT,
                           xpack("{s:b}", "drowsy", drowsy)));
}

static void note_awake(struct overlay *overlay)
{
    double now = clock_steady(), slept = now - overlay->awake;

    overlay->awake = now;
    if (overlay->broker->rank == 0 || !overlay->joined ||
        slept <= overlay->tick.repeat * TREE_SILENT_TICKS)
        return;
    set_drowsy(overlay, true);
    ev_timer_again(overlay->broker->loop, &overlay->tick);
}

static void on_message(void *arg, struct peer from, struct msg *msg)
{
    struct overlay *overlay = arg;

    module_count(overlay->module, overlay->module->received, msg);
    note_awake(overlay);
    tree_receive(overlay->tree, from, msg);
    router_drain(overlay->broker->router);
}

static void on_parent_closed(void *arg)
{
    struct overlay *overlay = arg;
    tree_lose_parent(overlay->tree);
}

static void on_some_child_closed(void *arg)
{
    struct overlay *overlay = arg;
    ev_timer_again(overlay->broker->loop, &overlay->probe);
}

static void on_trouble(void *arg, const char *text)
{
    struct overlay *overlay = arg;
    log_printf(overlay->broker, LOG_ERR, "%s", text);
}

static void on_probe(struct ev_loop *loop, ev_timer *probe, int events)
{
    struct overlay *overlay = probe->data;

    ev_timer_stop(loop, probe);
    transport_drain(overlay->transport);
    tree_probe(overlay->tree);
}

static void on_tick(struct ev_loop *loop, ev_timer *tick, int events)
{
    struct overlay *overlay = tick->data;

    ev_timer_again(loop, tick); /* after a stop, do not catch up in a burst */
    if (overlay->drowsy) {
        set_drowsy(overlay, false);
        tree_announce_self(overlay->tree);
    }
    note_awake(overlay);
    transport_drain(overlay->transport);
    tree_tick(overlay->tree);
}

static void set_attrs(struct overlay *overlay)
{
    struct broker *broker = overlay->broker;
    struct tree_shape shape = overlay->shape;

    env_set_number(&broker->attrs, "rank", broker->rank);
    env_set_number(&broker->attrs, "size", broker->size);
    if (!attrs_was_assigned(broker, "broker.quorum"))
        env_set_number(&broker->attrs, "broker.quorum", broker->size);
    env_set_number(&broker->attrs, "tbon.level",
                   tree_shape_level(shape, broker->rank));
    env_set_number(&broker->attrs, "tbon.maxlevel", tree_shape_depth(shape));
    env_set_number(&broker->attrs, "tbon.descendants",
                   tree_shape_descendants(shape, broker->rank));
}

int overlay_create(struct broker *broker, uint32_t rank, uint32_t size,
                   struct error *err)
{
    broker->size = size; /* which a flat tree's fanout is */
    return overlay_create_shaped(
        broker, rank, (struct tree_shape){size, attrs_fanout(broker)}, err);
}

int overlay_create_shaped(struct broker *broker, uint32_t rank,
                          struct tree_shape shape, struct error *err)
{
    static const struct tree_ops tree_ops = {
        send_to_peer, deliver,     on_welcomed, on_dismissed,
        on_lost,      on_stranded, dial,        authorize};
    static const struct transport_ops transport_ops = {
        on_message, on_parent_closed, on_some_child_closed, on_trouble};
    struct overlay *overlay = xcalloc(1, sizeof(*overlay));
    double timeout = MIN(attrs_duration(broker, "tbon.timeout"), 1e9);

    broker->overlay = overlay;
    broker->rank = rank;
    broker->size = shape.size;
    overlay->broker = broker;
    overlay->shape = shape;
    overlay->tree = tree_create(overlay->shape, rank, &tree_ops, overlay);
    overlay->joined = rank == 0;
    overlay->epoch = (uint32_t)(uint64_t)(clock_wall() * 1e3);
    ev_timer_init(&overlay->tick, on_tick, 0, timeout / TREE_SILENT_TICKS);
    ev_timer_init(&overlay->probe, on_probe, 0, PROBE_DELAY_S);
    ev_timer_init(&overlay->complaint, on_complaint, COMPLAINT_DELAY_S, 0);
    overlay->tick.data = overlay->probe.data = overlay->complaint.data =
        overlay;
    set_attrs(overlay);
    if (shape.size == 1)
        return 0;
    overlay->transport =
        transport_create(broker->loop, &transport_ops, overlay, err);
    return overlay->transport ? 0 : -1;
}

void overlay_destroy(struct overlay *overlay)
{
    if (!overlay)
        return;
    const char *endpoint = env_get(&overlay->broker->attrs, "tbon.endpoint");
    const char *path = endpoint ? text_after(endpoint, "ipc://") : NULL;
    if (path)
        unlink(path);
    ev_timer_stop(overlay->broker->loop, &overlay->tick);
    ev_timer_stop(overlay->broker->loop, &overlay->probe);
    ev_timer_stop(overlay->broker->loop, &overlay->complaint);
    tree_say_goodbye(overlay->tree);
    if (!overlay->gave_up)
        transport_wait_for_parent(overlay->transport);
    transport_destroy(overlay->transport);
    tree_destroy(overlay->tree);
    free(overlay->shape.parents);
    free(overlay->leader);
    free(overlay);
}

void overlay_give_up_joining(struct overlay *overlay)
{
    overlay->gave_up |= !overlay->joined;
}

struct tree *overlay_tree(struct overlay *overlay)
{
    return overlay->tree;
}

struct tree_shape overlay_shape(const struct overlay *overlay)
{
    return overlay->shape;
}

struct transport *overlay_transport(struct overlay *overlay)
{
    return overlay->transport;
}

bool overlay_has_joined(const struct overlay *overlay)
{
    return overlay->joined;
}

const char *overlay_public_key(const struct overlay *overlay)
{
    return overlay->transport ? transport_public_key(overlay->transport) : "-";
}

int overlay_authorize(struct overlay *overlay, uint32_t rank, const char *key,
                      struct error *err)
{
    return transport_authorize(overlay->transport, rank, key, err);
}

int overlay_listen(struct overlay *overlay, bool children_are_local,
                   struct error *err)
{
    struct broker *broker = overlay->broker;
    AUTO(free) char *wanted =
        !children_are_local ? address_choose_endpoint(err)
        : attrs_number(broker, "tbon.prefertcp")
            ? xstrdup("tcp://127.0.0.1:*")
            : rundir_uri(broker->rundir, "ipc", "tbon", broker->rank);

    return wanted ? overlay_listen_at(overlay, wanted, err) : -1;
}

int overlay_listen_at(struct overlay *overlay, const char *endpoint,
                      struct error *err)
{
    AUTO(free) char *bound =
        transport_listen(overlay->transport, endpoint, err);

    if (!bound)
        return -1;
    env_set(&overlay->broker->attrs, "tbon.endpoint", bound);
    if (text_after(bound, "ipc://"))
        tree_set_local(overlay->tree);
    return 0;
}

int overlay_connect(struct overlay *overlay, const char *endpoint,
                    const char *key, struct error *err)
{
    AUTO(json) json_t *contact =
        xpack("{s:i s:o s:s}", "rank", tree_parent(overlay->tree)->peer.rank,
              "endpoint", json_text(endpoint), "key", key);

    if (connect_to(overlay, contact, err) < 0)
        return -1;
    tree_set_key(overlay->tree, overlay_public_key(overlay));
    tree_say_hello(overlay->tree, contact);
    return 0;
}

void overlay_announce(struct overlay *overlay)
{
    json_t *news = tree_report(overlay->tree);

    if (!news)
        return;
    json_object_set_new(news, "may-return",
                        json_boolean(overlay->broker->on_its_own));
    module_send(overlay->module, msg_create(MSG_EVENT, EVENT_ONLINE, news));
}

bool overlay_is_online_event(struct msg *event, struct idset *online)
{
    return streq(event->topic, EVENT_ONLINE) &&
           (event->rolemask & ROLE_MODULE) &&
           msg_unpack_idset(event, "ranks", online, NULL) == 0;
}

static int on_online(void *self, struct msg *event, struct error *err)
{
    struct overlay *overlay = self;
    AUTO(idset) struct idset online = {0};

    if (!overlay_is_online_event(event, &online))
        return 0;
    tree_forget_unreachable(overlay->tree, &online);
    if (!idset_has(&online, (int)overlay->broker->rank))
        tree_announce_self(overlay->tree);
    return 0;
}

void overlay_share_facts(struct overlay *overlay)
{
    struct broker *broker = overlay->broker;
    AUTO(json) json_t *facts =
        xpack("{s:o s:s}", "config", config_encode(&broker->config), "leader",
              env_get(&broker->attrs, "broker.uuid"));

    for (size_t i = 0; i < ARRAY_SIZE(shared_attrs); i++)
        json_object_set_new(
            facts, shared_attrs[i],
            json_text(env_get(&broker->attrs, shared_attrs[i])));
    tree_set_facts(overlay->tree, facts);
}

/* Brokers that come one by one cannot wait for their subtrees, whose ranks may
 * be attached elsewhere, or not be needed for the quorum. */
static void set_quorum(struct overlay *overlay)
{
    struct broker *broker = overlay->broker;
    int quorum = attrs_number(broker, "broker.quorum");

    if (broker->on_its_own)
        tree_set_quorum(overlay->tree,
                        broker->rank == 0 ? MIN(quorum, (int)broker->size) : 1);
}

static void *load(struct module *module, struct error *err)
{
    struct overlay *overlay = module_broker(module)->overlay;

    overlay->module = module;
    set_quorum(overlay);
    if (overlay->transport) {
        ev_now_update(module_loop(module));
        ev_timer_again(module_loop(module), &overlay->tick);
    }
    if (module_rank(module) == 0)
        overlay_share_facts(overlay);
    return overlay;
}

/* The tree outlasts it, to say goodbye. */
static void unload(void *self)
{
    ((struct overlay *)self)->module = NULL;
}

const struct module_type overlay_service = {
    .name = "overlay",
    .load = load,
    .unload = unload,
    .handlers =
        (const struct handler[]){
            {EVENT_ONLINE, on_online, HANDLER_EVENT | HANDLER_INTERNAL},
            {0},
        },
};
