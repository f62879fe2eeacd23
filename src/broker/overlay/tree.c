#include <assert.h>

#include "broker/overlay/state.h"
#include "broker/router.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

enum { CONTROL_HEARTBEAT = 0 };

const char *health_name(enum health health)
{
    static const char *const names[] = {"offline", "partial", "full",
                                        "degraded", "lost"};
    return names[health];
}

struct tree *tree_create(struct tree_shape shape, uint32_t rank,
                         const struct tree_ops *ops, void *arg)
{
    assert(shape.fanout > 0);
    struct tree *tree = xmalloc(sizeof(*tree));

    *tree =
        (struct tree){.rank = rank,
                      .size = shape.size,
                      .ops = ops,
                      .arg = arg,
                      .lineage = json_array(),
                      .keys = json_object(),
                      .quorum = 1 + (int)tree_shape_descendants(shape, rank)};
    for (uint32_t child = 0;
         (child = tree_shape_next_child(shape, rank, child));)
        child_add(tree, child);
    if (rank > 0)
        tree->parent.peer.rank = tree_shape_parent(shape, rank);
    return tree;
}

static void clear_link(struct link *link)
{
    for (struct held *held; (held = requests_any(&link->unanswered));)
        held_release(held);
    idset_clear(&link->reach);
    idset_clear(&link->ceded);
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    json_t *documents[] = {tree->facts,   tree->dismissal, tree->key,
                           tree->calling, tree->lineage,   tree->candidates,
                           tree->keys};
    for (size_t i = 0; i < ARRAY_SIZE(documents); i++)
        json_decref(documents[i]);
    for (size_t i = 0; i < tree->nchildren; i++) {
        clear_link(tree->children[i]);
        free(tree->children[i]);
    }
    free(tree->children);
    clear_link(&tree->parent);
    backlog_clear(&tree->backlog);
    idset_clear(&tree->online);
    changes_clear(&tree->changes);
    census_clear(&tree->census);
    free(tree);
}

void tree_set_key(struct tree *tree, const char *key)
{
    tree->key = json_string(key);
}

void tree_set_quorum(struct tree *tree, int quorum)
{
    tree->quorum = quorum;
}

void tree_set_local(struct tree *tree)
{
    tree->local = true;
}

const struct link *tree_parent(const struct tree *tree)
{
    return tree->rank > 0 ? &tree->parent : NULL;
}

const struct link *tree_child(const struct tree *tree, size_t index)
{
    return tree->children[index];
}

size_t tree_count_children(const struct tree *tree)
{
    return tree->nchildren;
}

const struct idset *tree_online(const struct tree *tree)
{
    return &tree->online;
}

bool tree_has_reported(const struct tree *tree)
{
    return tree->reported;
}

bool link_is_live(const struct link *link)
{
    return link->health != HEALTH_OFFLINE && link->health != HEALTH_LOST;
}

bool tree_has_live_children(const struct tree *tree)
{
    for (size_t i = 0; i < tree->nchildren; i++)
        if (link_is_live(tree->children[i]))
            return true;
    return false;
}

enum health tree_health(const struct tree *tree)
{
    bool full = idset_has(&tree->online, (int)tree->rank);

    if (idset_count(&tree->online) == (int)tree->size)
        return HEALTH_FULL; /* however they have come to be attached */
    for (size_t i = 0; i < tree->nchildren; i++) {
        if (tree->children[i]->health >= HEALTH_DEGRADED)
            return HEALTH_DEGRADED;
        full = full && tree->children[i]->health == HEALTH_FULL;
    }
    return full ? HEALTH_FULL : HEALTH_PARTIAL;
}

static struct link *find_link(struct tree *tree, uint32_t rank)
{
    return tree->rank > 0 && rank == tree->parent.peer.rank
               ? &tree->parent
               : child_find(tree, rank);
}

void link_break(struct tree *tree, struct link *link)
{
    link->health = HEALTH_LOST;
    for (struct held *held; (held = requests_any(&link->unanswered));) {
        tree->ops->deliver(tree->arg,
                           msg_error(held_request(held), EHOSTUNREACH, NULL));
        held_release(held);
    }
}

/* A failed send does not lose the link at once: what the peer sent before it
 * went, its goodbye above all, may still be on its way. */
static bool send_across(struct tree *tree, struct link *link, struct msg *msg)
{
    return link_is_live(link) && tree->ops->send(tree->arg, link->peer, msg);
}

void tree_tell(struct tree *tree, struct peer peer, const char *topic,
               json_t *json)
{
    AUTO(msg) struct msg *msg =
        msg_notice(peer.rank, topic, json ? json : json_object());
    tree->ops->send(tree->arg, peer, msg);
}

void tree_receive(struct tree *tree, struct peer from, struct msg *msg)
{
    struct link *link = find_link(tree, from.rank);
    bool neighbourly = msg->type == MSG_REQUEST && msg->nhops == 0;
    bool from_below = link != &tree->parent;

    if (from_below && neighbourly && streq(msg->topic, "overlay.hello")) {
        child_hear_hello(tree, from, msg);
        return;
    }
    if (!link || !link_is_live(link) || from.epoch != link->peer.epoch) {
        if (from_below)
            tree_tell(tree, from, "overlay.stranger", NULL);
        return;
    }
    link->silent_ticks = 0;
    if (msg->type == MSG_RESPONSE && msg_is_final(msg))
        held_release(
            requests_find(&link->unanswered, msg_sender(msg), msg->matchtag));
    if (neighbourly && from_below)
        child_hear(tree, link, msg);
    else if (neighbourly)
        parent_hear(tree, msg);
    else if (msg->type != MSG_CONTROL)
        tree->ops->deliver(tree->arg, msg_ref(msg));
}

void tree_probe(struct tree *tree)
{
    AUTO(msg) struct msg *heartbeat = msg_create(MSG_CONTROL, "", NULL);

    heartbeat->control = CONTROL_HEARTBEAT;
    for (size_t i = 0; i < tree->nchildren; i++)
        if (!send_across(tree, tree->children[i], heartbeat))
            child_lose(tree, tree->children[i], LINK_CLOSED, tree->local);
    if (!send_across(tree, &tree->parent, heartbeat))
        parent_lose(tree, LINK_CLOSED);
}

/* Counting ticks, not seconds, forgives the time that we were stopped too. */
void tree_tick(struct tree *tree)
{
    for (size_t i = 0; i < tree->nchildren; i++) {
        struct link *child = tree->children[i];
        if (link_is_live(child) && ++child->silent_ticks > TREE_SILENT_TICKS)
            child_lose(tree, child, LINK_SILENT, false);
    }
    parent_tick(tree);
    tree->held_ticks -= tree->held_ticks > 0;
    tree->changed |= census_tick(&tree->census);
    tree_probe(tree);
}

void tree_lose_parent(struct tree *tree)
{
    parent_lose(tree, LINK_CLOSED);
}

static struct link *choose_link(struct tree *tree, const struct msg *request,
                                uint32_t rank)
{
    for (size_t i = 0; rank <= IDSET_MAX && i < tree->nchildren; i++)
        if (idset_has(&tree->children[i]->reach, (int)rank))
            return tree->children[i];
    if (tree->rank > 0 && msg_last_rank(request) != (int)tree->parent.peer.rank)
        return &tree->parent;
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

bool tree_broadcast(struct tree *tree, struct msg *event)
{
    if (event->sequence <= tree->last_event)
        return false;
    tree->last_event = event->sequence;
    if (tree->nchildren > 0)
        backlog_add(&tree->backlog, event);
    for (size_t i = 0; i < tree->nchildren; i++)
        send_across(tree, tree->children[i], event);
    return true;
}

void tree_forget_sender(struct tree *tree, const char *sender)
{
    requests_abandon_sender(&tree->parent.unanswered, sender);
    for (size_t i = 0; i < tree->nchildren; i++)
        requests_abandon_sender(&tree->children[i]->unanswered, sender);
}

void tree_forget_unreachable(struct tree *tree, const struct idset *online)
{
    requests_abandon_unreachable(&tree->parent.unanswered, online);
    for (size_t i = 0; i < tree->nchildren; i++)
        requests_abandon_unreachable(&tree->children[i]->unanswered, online);
}
