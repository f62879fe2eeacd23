/* downward.c - a broker's children: their coming, their reports, their loss.
 *
 * A rank comes into a child's reach only by being reported as joined, which it
 * says of itself whenever its way to rank 0 is new.  So a broker that has not
 * yet noticed that a child has left cannot claim it back. */
#include "broker/overlay/state.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

struct link *child_add(struct tree *tree, uint32_t rank)
{
    struct link *child = xmalloc(sizeof(*child));

    *child = (struct link){.peer.rank = rank};
    tree->children =
        xgrow(tree->children, tree->nchildren, sizeof(struct link *));
    return tree->children[tree->nchildren++] = child;
}

struct link *child_find(struct tree *tree, uint32_t rank)
{
    for (size_t i = 0; i < tree->nchildren; i++)
        if (tree->children[i]->peer.rank == rank)
            return tree->children[i];
    return NULL;
}

static void greet(struct tree *tree, struct link *child)
{
    if (tree->dismissal)
        tree_tell(tree, child->peer, "overlay.dismiss",
                  json_incref(tree->dismissal));
    else if (tree->facts)
        tree_tell(
            tree, child->peer, "overlay.welcome",
            xpack("{s:O s:O}", "facts", tree->facts, "lineage", tree->lineage));
}

static void children_greet(struct tree *tree)
{
    for (size_t i = 0; i < tree->nchildren; i++)
        if (link_is_live(tree->children[i]))
            greet(tree, tree->children[i]);
}

void tree_set_facts(struct tree *tree, json_t *facts)
{
    json_decref(tree->facts);
    tree->facts = json_incref(facts);
    children_greet(tree);
}

void tree_dismiss_children(struct tree *tree, bool stranded)
{
    json_decref(tree->dismissal);
    tree->dismissal = xpack("{s:b}", "stranded", stranded);
    children_greet(tree);
}

/* A report by a rank's old route may come after that by its new one, and take
 * the rank from the child that truly has it.  That shows once the old route
 * has dropped it.  Then that child's subtree is made to join anew. */
static void recall_ceded(struct tree *tree)
{
    for (size_t i = 0; !tree->dismissal && i < tree->nchildren; i++) {
        struct link *child = tree->children[i];
        if (idset_count_common(&child->ceded, &tree->online) ==
            idset_count(&child->ceded))
            continue;
        idset_clear(&child->ceded);
        tree_tell(tree, child->peer, "overlay.stranger", NULL);
    }
}

static void cut_off(struct tree *tree, struct link *child)
{
    idset_subtract(&tree->online, &child->reach);
    idset_clear(&child->reach);
    idset_clear(&child->ceded);
    child->awaited = false;
    tree->changed = true;
    link_break(tree, child);
    recall_ceded(tree);
}

void child_lose(struct tree *tree, struct link *child, const char *why,
                bool dead)
{
    int rank = (int)child->peer.rank;

    if (!link_is_live(child))
        return;
    if (idset_has(&child->reach, rank)) {
        idset_add(&tree->changes.lost, rank);
        if (dead)
            idset_add(&tree->changes.dead, rank);
    }
    cut_off(tree, child);
    /* A send can fail for the closing before the goodbye has been read. */
    tree->ops->lost(tree->arg, rank, dead && tree->dismissal ? NULL : why);
}

/* Whether a new process of the child's rank is a second one, rather than the
 * successor of one whose end we have not noticed. */
static bool is_taken(struct tree *tree, struct link *child)
{
    enum { RECENT_TICKS = 2 };

    tree_probe(tree);
    return link_is_live(child) && child->silent_ticks <= RECENT_TICKS;
}

static void replay_events(struct tree *tree, struct link *child,
                          json_int_t seen)
{
    struct msg *event;

    for (size_t i = 0; (event = backlog_get(&tree->backlog, i)); i++)
        if (event->sequence > seen)
            tree->ops->send(tree->arg, child->peer, event);
}

void child_hear_hello(struct tree *tree, struct peer from, struct msg *msg)
{
    struct link *child = child_find(tree, from.rank);
    json_int_t seen = -1; /* a newcomer has no events to catch up on */

    if (from.rank == 0 || from.rank == tree->rank || from.rank >= tree->size ||
        msg_unpack(msg, NULL, "{s?I}", "seen", &seen) < 0)
        return;
    child = child ? child : child_add(tree, from.rank);
    if (link_is_live(child)) {
        if (from.epoch == child->peer.epoch ||
            (seen >= 0 && (int32_t)(from.epoch - child->peer.epoch) < 0))
            return;
        if (seen < 0 && is_taken(tree, child)) {
            tree_tell(tree, from, "overlay.dismiss", NULL);
            return;
        }
        cut_off(tree, child);
    }
    child->peer = from;
    child->health = HEALTH_PARTIAL;
    child->silent_ticks = 0;
    greet(tree, child);
    if (seen >= 0)
        replay_events(tree, child, seen);
}

static void take_keys(struct tree *tree, json_t *keys)
{
    const char *rank;
    json_t *key;

    json_object_foreach (keys, rank, key)
        tree->ops->authorize(tree->arg, strtoul(rank, NULL, 10),
                             json_string_value(key) ?: "");
    if (tree->rank > 0)
        json_object_update(tree->keys, keys);
}

static void yield(struct link *child, const struct idset *ranks)
{
    AUTO(idset) struct idset ceded = {0};

    idset_assign(&ceded, ranks);
    idset_intersect(&ceded, &child->reach);
    idset_unite(&child->ceded, &ceded);
    idset_subtract(&child->reach, ranks);
}

static void take_reach(struct tree *tree, struct link *child,
                       const struct idset *online, struct changes *changes)
{
    idset_intersect(&changes->joined, online);
    for (size_t i = 0; i < tree->nchildren; i++)
        yield(tree->children[i], &changes->joined);
    idset_intersect(&child->ceded, online);
    idset_subtract(&child->ceded, &changes->joined);
    idset_subtract(&tree->online, &child->reach);
    /* What has moved elsewhere is no longer for this child to lose. */
    idset_subtract(&changes->lost, &tree->online);
    idset_intersect(&changes->dead, &changes->lost);
    idset_intersect(&child->reach, online);
    idset_unite(&child->reach, &changes->joined);
    idset_unite(&tree->online, &child->reach);

    idset_unite(&tree->changes.joined, &changes->joined);
    idset_unite(&tree->changes.lost, &changes->lost);
    idset_unite(&tree->changes.dead, &changes->dead);
}

static int take_report(struct tree *tree, struct link *child, struct msg *msg)
{
    AUTO(idset) struct idset online = {0};
    AUTO(changes) struct changes changes = {0};
    json_t *keys;
    int health;

    if (msg_unpack(msg, NULL, "{s:i s:o}", "health", &health, "keys", &keys) <
            0 ||
        health < HEALTH_PARTIAL || health > HEALTH_DEGRADED ||
        msg_unpack_idset(msg, "online", &online, NULL) < 0 ||
        msg_unpack_idset(msg, "joined", &changes.joined, NULL) < 0 ||
        msg_unpack_idset(msg, "lost", &changes.lost, NULL) < 0 ||
        msg_unpack_idset(msg, "dead", &changes.dead, NULL) < 0)
        return -1;
    take_keys(tree, keys);
    take_reach(tree, child, &online, &changes);
    recall_ceded(tree);
    child->health = health;
    child->awaited = false;
    tree->changed = true;
    return 0;
}

void child_hear(struct tree *tree, struct link *child, struct msg *msg)
{
    if (streq(msg->topic, "overlay.goodbye"))
        child_lose(tree, child, NULL, true);
    else if (streq(msg->topic, "overlay.report") &&
             take_report(tree, child, msg) < 0)
        child_lose(tree, child, "it sent a malformed report", false);
}
