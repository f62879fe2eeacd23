#include "broker/overlay/tree.h"

#include <assert.h>

#include "broker/router.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

enum { CONTROL_HEARTBEAT = 0 };

struct tree {
    uint32_t rank;
    const struct tree_ops *ops;
    void *arg;
    struct link *links; /* the children, and then any parent */
    size_t nchildren, nlinks;
    struct link *parent;
    json_t *facts;
    struct idset online;
    bool changed;   /* since the last report */
    bool reported;  /* at least once */
    bool dismissed; /* our children */
};

const char *health_name(enum health health)
{
    static const char *const names[] = {"offline", "partial", "full",
                                        "degraded", "lost"};
    return names[health];
}

static struct link *add_link(struct tree *tree, uint32_t rank)
{
    tree->links = xgrow(tree->links, tree->nlinks, sizeof(*tree->links));
    tree->links[tree->nlinks] = (struct link){.peer.rank = rank};
    return &tree->links[tree->nlinks++];
}

struct tree *tree_create(struct tree_shape shape, uint32_t rank,
                         const struct tree_ops *ops, void *arg)
{
    assert(shape.fanout > 0);
    struct tree *tree = xmalloc(sizeof(*tree));

    *tree = (struct tree){.rank = rank, .ops = ops, .arg = arg};
    for (uint32_t child = 0;
         (child = tree_shape_next_child(shape, rank, child));)
        add_link(tree, child);
    tree->nchildren = tree->nlinks;
    if (rank > 0)
        tree->parent = add_link(tree, tree_shape_parent(shape, rank));
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    for (size_t i = 0; i < tree->nlinks; i++) {
        struct link *link = &tree->links[i];
        for (struct held *held; (held = requests_any(&link->unanswered));)
            held_release(held);
        idset_clear(&link->reach);
    }
    free(tree->links);
    json_decref(tree->facts);
    idset_clear(&tree->online);
    free(tree);
}

const struct link *tree_parent(const struct tree *tree)
{
    return tree->parent;
}

const struct link *tree_child(const struct tree *tree, size_t index)
{
    return &tree->links[index];
}

size_t tree_count_children(const struct tree *tree)
{
    return tree->nchildren;
}

const struct idset *tree_online(const struct tree *tree)
{
    return &tree->online;
}

static bool is_live(const struct link *link)
{
    return link->health != HEALTH_OFFLINE && link->health != HEALTH_LOST;
}

bool tree_has_live_children(const struct tree *tree)
{
    for (size_t i = 0; i < tree->nchildren; i++)
        if (is_live(&tree->links[i]))
            return true;
    return false;
}

enum health tree_health(const struct tree *tree)
{
    bool full = idset_has(&tree->online, (int)tree->rank);

    for (size_t i = 0; i < tree->nchildren; i++) {
        if (tree->links[i].health >= HEALTH_DEGRADED)
            return HEALTH_DEGRADED;
        full = full && tree->links[i].health == HEALTH_FULL;
    }
    return full ? HEALTH_FULL : HEALTH_PARTIAL;
}

static struct link *find_link(struct tree *tree, uint32_t rank)
{
    for (size_t i = 0; i < tree->nlinks; i++)
        if (tree->links[i].peer.rank == rank)
            return &tree->links[i];
    return NULL;
}

static void lose(struct tree *tree, struct link *link, const char *why)
{
    if (link->health == HEALTH_LOST)
        return;
    link->health = HEALTH_LOST;
    idset_subtract(&tree->online, &link->reach);
    idset_clear(&link->reach);
    tree->changed = true;
    for (struct held *held; (held = requests_any(&link->unanswered));) {
        tree->ops->deliver(tree->arg,
                           msg_error(held_request(held), EHOSTUNREACH, NULL));
        held_release(held);
    }
    tree->ops->lost(tree->arg, link->peer.rank, why);
}

/* A failed send does not lose the link at once: what the peer sent before it
 * went, its goodbye above all, may still be on its way. */
static bool send_across(struct tree *tree, struct link *link, struct msg *msg)
{
    return is_live(link) && tree->ops->send(tree->arg, link->peer, msg);
}

/* Takes json. */
static void tell(struct tree *tree, struct peer peer, const char *topic,
                 json_t *json)
{
    AUTO(msg) struct msg *msg = msg_notice(peer.rank, topic, json);
    tree->ops->send(tree->arg, peer, msg);
}

static void greet(struct tree *tree, struct link *child)
{
    if (tree->dismissed)
        tell(tree, child->peer, "overlay.dismiss", NULL);
    else if (tree->facts)
        tell(tree, child->peer, "overlay.welcome", json_incref(tree->facts));
}

static void greet_all(struct tree *tree)
{
    for (size_t i = 0; i < tree->nchildren; i++)
        if (is_live(&tree->links[i]))
            greet(tree, &tree->links[i]);
}

void tree_set_facts(struct tree *tree, json_t *facts)
{
    json_decref(tree->facts);
    tree->facts = json_incref(facts);
    greet_all(tree);
}

void tree_dismiss_children(struct tree *tree)
{
    tree->dismissed = true;
    greet_all(tree);
}

void tree_say_hello(struct tree *tree)
{
    tree->parent->health = HEALTH_PARTIAL;
    tell(tree, tree->parent->peer, "overlay.hello", NULL);
}

void tree_say_goodbye(struct tree *tree)
{
    if (tree->parent && is_live(tree->parent))
        tell(tree, tree->parent->peer, "overlay.goodbye", NULL);
}

void tree_set_ready(struct tree *tree)
{
    idset_add(&tree->online, (int)tree->rank);
    tree->changed = true;
}

bool tree_report(struct tree *tree)
{
    if (!tree->changed || tree->dismissed)
        return false;
    enum health health = tree_health(tree);
    if (health == HEALTH_PARTIAL && !tree->reported)
        return false;
    tree->changed = false;
    tree->reported = true;
    if (tree->parent && is_live(tree->parent))
        tell(tree, tree->parent->peer, "overlay.report",
             xpack("{s:o s:i}", "online", idset_to_json(&tree->online),
                   "health", health));
    return true;
}

static void take_report(struct tree *tree, struct link *child, struct msg *msg)
{
    const char *online;
    int health;

    idset_subtract(&tree->online, &child->reach);
    if (msg_unpack(msg, NULL, "{s:s s:i}", "online", &online, "health",
                   &health) < 0 ||
        health < HEALTH_PARTIAL || health > HEALTH_DEGRADED ||
        idset_decode(&child->reach, online, NULL) < 0) {
        lose(tree, child, "it sent a malformed report");
        return;
    }
    child->health = health;
    idset_unite(&tree->online, &child->reach);
    tree->changed = true;
}

static void hear_neighbour(struct tree *tree, struct link *link,
                           struct msg *msg)
{
    if (link != tree->parent) {
        if (streq(msg->topic, "overlay.report"))
            take_report(tree, link, msg);
        else if (streq(msg->topic, "overlay.goodbye"))
            lose(tree, link, NULL);
    } else if (streq(msg->topic, "overlay.welcome")) {
        link->health = HEALTH_FULL;
        tree_set_facts(tree, msg_json(msg));
        tree->ops->welcomed(tree->arg, tree->facts);
    } else if (streq(msg->topic, "overlay.dismiss")) {
        tree->ops->dismissed(tree->arg);
    }
}

void tree_receive(struct tree *tree, struct peer from, struct msg *msg)
{
    struct link *link = find_link(tree, from.rank);
    bool neighbourly = msg->type == MSG_REQUEST && msg->nhops == 0;

    if (!link)
        return;
    if (neighbourly && link->health == HEALTH_OFFLINE &&
        streq(msg->topic, "overlay.hello")) {
        link->peer = from;
        link->health = HEALTH_PARTIAL;
        greet(tree, link);
        return;
    }
    if (!is_live(link) || from.epoch != link->peer.epoch) {
        /* It was given up for lost, and its jobs with it. */
        if (link != tree->parent)
            tell(tree, from, "overlay.dismiss", NULL);
        return;
    }
    link->silent_ticks = 0;
    if (msg->type == MSG_RESPONSE && msg_is_final(msg))
        held_release(
            requests_find(&link->unanswered, msg_sender(msg), msg->matchtag));
    if (neighbourly)
        hear_neighbour(tree, link, msg);
    else if (msg->type != MSG_CONTROL)
        tree->ops->deliver(tree->arg, msg_ref(msg));
}

void tree_probe(struct tree *tree)
{
    AUTO(msg) struct msg *heartbeat = msg_create(MSG_CONTROL, "", NULL);

    heartbeat->control = CONTROL_HEARTBEAT;
    for (size_t i = 0; i < tree->nlinks; i++) {
        struct link *link = &tree->links[i];
        if (is_live(link) && !send_across(tree, link, heartbeat))
            lose(tree, link, "its connection closed");
    }
}

/* Counting ticks, not seconds, forgives the time that we were stopped too. */
void tree_tick(struct tree *tree)
{
    for (size_t i = 0; i < tree->nlinks; i++) {
        struct link *link = &tree->links[i];
        bool still_calling = link == tree->parent && !tree->facts;
        if (is_live(link) && !still_calling &&
            ++link->silent_ticks > TREE_SILENT_TICKS)
            lose(tree, link, "it has been silent for too long (tbon.timeout)");
    }
    tree_probe(tree);
}

void tree_lose_parent(struct tree *tree)
{
    lose(tree, tree->parent, "its connection closed");
}

static struct link *choose_link(struct tree *tree, const struct msg *request,
                                uint32_t rank)
{
    for (size_t i = 0; rank <= IDSET_MAX && i < tree->nchildren; i++)
        if (idset_has(&tree->links[i].reach, (int)rank))
            return &tree->links[i];
    if (tree->parent && msg_last_rank(request) != (int)tree->parent->peer.rank)
        return tree->parent;
    return NULL;
}

bool tree_forward(struct tree *tree, struct msg *request, uint32_t rank)
{
    struct link *link = choose_link(tree, request, rank);
    struct hop ours;

    if (!link)
        return false;
    msg_push_hop(request, HOP_BROKER, tree->rank);
    bool sent = send_across(tree, link, request);
    msg_pop_hop(request, &ours);
    if (sent && !(request->flags & MSG_NORESPONSE)) {
        AUTO(msg) struct msg *stub =
            msg_response(request, NULL); /* no payload */
        requests_add(&link->unanswered, stub, NULL, NULL);
    }
    return sent;
}

void tree_send(struct tree *tree, struct msg *msg, uint32_t rank)
{
    struct link *link = find_link(tree, rank);

    if (link)
        send_across(tree, link, msg);
}

void tree_broadcast(struct tree *tree, struct msg *event)
{
    for (size_t i = 0; i < tree->nchildren; i++)
        send_across(tree, &tree->links[i], event);
}

void tree_forget_sender(struct tree *tree, const char *sender)
{
    for (size_t i = 0; i < tree->nlinks; i++)
        requests_abandon_sender(&tree->links[i].unanswered, sender);
}

void tree_forget_unreachable(struct tree *tree, const struct idset *online)
{
    for (size_t i = 0; i < tree->nlinks; i++)
        requests_abandon_unreachable(&tree->links[i].unanswered, online);
}
