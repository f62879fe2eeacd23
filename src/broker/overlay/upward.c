/* upward.c - a broker's parent: calling it, reporting to it, and finding
 * another when it is lost.
 *
 * An orphan calls its ancestors in turn, the nearest first and the lost parent
 * last.  One that refuses is struck off, and one that is silent keeps its turn.
 * It is stranded when none is left, or after a whole timeout. */
#include "broker/overlay/state.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

enum { CALL_TICKS = 2 };

static uint32_t rank_of(const json_t *contact)
{
    return (uint32_t)json_integer_value(json_object_get(contact, "rank"));
}

/* Numbering the calls makes a lineage differ if any link in it is new. */
void tree_say_hello(struct tree *tree, const json_t *contact)
{
    json_t *calling = json_deep_copy(contact);

    json_object_set_new(calling, "call", json_integer(++tree->calls));
    json_decref(tree->calling);
    tree->calling = calling;
    tree->parent.peer.rank = rank_of(calling);
    tree->parent.health = HEALTH_PARTIAL;
    tree->parent.silent_ticks = 0;
    tree_tell(tree, tree->parent.peer, "overlay.hello",
              xpack("{s:o*}", "seen",
                    tree->facts ? json_integer(tree->last_event) : NULL));
}

void tree_say_goodbye(struct tree *tree)
{
    if (link_is_live(&tree->parent))
        tree_tell(tree, tree->parent.peer, "overlay.goodbye", NULL);
}

static void give_up(struct tree *tree)
{
    link_break(tree, &tree->parent);
    json_decref(STEAL(tree->candidates));
    tree->ops->stranded(tree->arg, rank_of(json_array_get(tree->lineage, 0)),
                        tree->grief);
}

static void call_next(struct tree *tree)
{
    while (json_array_size(tree->candidates) > 0) {
        AUTO(json) json_t *contact =
            json_incref(json_array_get(tree->candidates, 0));
        json_array_remove(tree->candidates, 0);
        if (tree->ops->dial(tree->arg, contact)) {
            tree_say_hello(tree, contact);
            return;
        }
    }
    give_up(tree);
}

static void become_orphan(struct tree *tree, const char *why,
                          bool parent_is_there)
{
    tree->grief = why;
    tree->orphan_ticks = 0;
    tree->candidates = json_copy(tree->lineage);
    if (!parent_is_there) {
        json_array_append(tree->candidates, json_array_get(tree->lineage, 0));
        json_array_remove(tree->candidates, 0);
    }
}

static void move_on(struct tree *tree, const char *why, bool parent_is_there)
{
    if (!link_is_live(&tree->parent))
        return;
    link_break(tree, &tree->parent);
    if (!tree->facts || tree->dismissal) {
        tree->ops->stranded(tree->arg, tree->parent.peer.rank, why);
        return;
    }
    if (!tree->candidates)
        become_orphan(tree, why, parent_is_there);
    call_next(tree);
}

void parent_lose(struct tree *tree, const char *why)
{
    move_on(tree, why, false);
}

void parent_tick(struct tree *tree)
{
    struct link *parent = &tree->parent;

    if (!link_is_live(parent) || !tree->facts)
        return;
    parent->silent_ticks++;
    if (!tree->candidates) {
        if (parent->silent_ticks > TREE_SILENT_TICKS)
            parent_lose(tree, LINK_SILENT);
    } else if (++tree->orphan_ticks > TREE_SILENT_TICKS) {
        give_up(tree);
    } else if (parent->silent_ticks >= CALL_TICKS) {
        json_array_append(tree->candidates, tree->calling);
        parent_lose(tree, LINK_SILENT);
    }
}

void tree_announce_self(struct tree *tree)
{
    AUTO(free) char *rank = xasprintf("%u", tree->rank);

    if (!idset_has(&tree->online, (int)tree->rank))
        return;
    idset_add(&tree->changes.joined, (int)tree->rank);
    json_object_set(tree->keys, rank, tree->key);
    tree->changed = true;
}

void tree_set_ready(struct tree *tree)
{
    idset_add(&tree->online, (int)tree->rank);
    tree_announce_self(tree);
}

/* The children will hear of the new lineage, and do the same.  Waiting for them
 * makes one report of the whole subtree. */
static void start_afresh(struct tree *tree)
{
    idset_clear(&tree->changes.joined);
    tree_announce_self(tree);
    if (!tree->reported)
        return;
    tree->held_ticks = CALL_TICKS;
    for (size_t i = 0; i < tree->nchildren; i++)
        tree->children[i]->awaited = !idset_empty(&tree->children[i]->reach);
}

static void take_welcome(struct tree *tree, struct msg *msg)
{
    json_t *facts, *above;

    if (msg_unpack(msg, NULL, "{s:o s:o}", "facts", &facts, "lineage", &above) <
        0)
        return;
    AUTO(json) json_t *old = tree->lineage;
    AUTO(json) json_t *called = STEAL(tree->calling);
    tree->lineage = xpack("[O]", called ? called : json_array_get(old, 0));
    json_array_extend(tree->lineage, above);
    json_decref(STEAL(tree->candidates));
    tree->parent.health = HEALTH_FULL;
    if (!json_equal(old, tree->lineage))
        start_afresh(tree);
    if (tree->ops->welcomed(tree->arg, facts))
        tree_set_facts(tree, facts);
    else
        tree->estranged = true;
}

void parent_hear(struct tree *tree, struct msg *msg)
{
    if (streq(msg->topic, "overlay.welcome"))
        take_welcome(tree, msg);
    else if (streq(msg->topic, "overlay.dismiss"))
        tree->ops->dismissed(tree->arg, json_is_true(json_object_get(
                                            msg_json(msg), "stranded")));
    else if (streq(msg->topic, "overlay.stranger"))
        move_on(tree, "it had given this broker up", true);
}

static bool report_is_due(const struct tree *tree)
{
    if (!tree->changed || tree->dismissal || tree->calling || tree->estranged)
        return false;
    for (size_t i = 0; tree->held_ticks > 0 && i < tree->nchildren; i++)
        if (tree->children[i]->awaited)
            return false;
    return tree->reported ||
           (idset_has(&tree->online, (int)tree->rank) &&
            (idset_count(&tree->online) >= tree->quorum ||
             (tree->rank > 0 && tree_health(tree) == HEALTH_DEGRADED)));
}

static void report_to_parent(struct tree *tree)
{
    const struct changes *changes = &tree->changes;

    tree_tell(tree, tree->parent.peer, "overlay.report",
              xpack("{s:o s:i s:o s:o s:o s:o}", "online",
                    idset_to_json(&tree->online), "health", tree_health(tree),
                    "joined", idset_to_json(&changes->joined), "lost",
                    idset_to_json(&changes->lost), "dead",
                    idset_to_json(&changes->dead), "keys", tree->keys));
    tree->keys = json_object();
}

/* Those that a quorum did not wait for get as long as orphans do, so that a
 * restart does not fail their jobs for a moment's delay. */
static json_t *take_census(struct tree *tree)
{
    AUTO(idset) struct idset all = {0};

    if (!tree->reported) {
        idset_add_range(&all, 0, (int)tree->size - 1);
        census_expect(&tree->census, &all);
    }
    return census_take(&tree->census, &tree->online, &tree->changes);
}

json_t *tree_report(struct tree *tree)
{
    json_t *news = NULL;

    if (!report_is_due(tree))
        return NULL;
    idset_intersect(&tree->changes.joined, &tree->online);
    if (tree->rank == 0)
        news = take_census(tree);
    else if (link_is_live(&tree->parent))
        report_to_parent(tree);
    changes_clear(&tree->changes);
    tree->changed = false;
    tree->reported = true;
    return news;
}
