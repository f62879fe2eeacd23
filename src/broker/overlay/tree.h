/* tree.h - one broker's links to its parent and children.
 *
 * It has no clock and no sockets: messages and ticks come in as arguments, and
 * go out through tree_ops.  The shape decides only who first connects to whom:
 * a broker that loses its parent attaches to another of its ancestors.  Where a
 * rank can be reached is learned, from each child's reports.
 *
 * Between neighbours there are heartbeats, and these requests with no hops:
 *
 *     overlay.hello     up    the child has connected; seen, from an orphan, is
 *                             the number of the last event that it has had
 *     overlay.welcome   down  facts about the instance, and the parent's
 *                             lineage; again if either changes
 *     overlay.report    up    online, health: of the child's subtree; joined,
 *                             lost, dead (see census.h); keys of the joined
 *     overlay.stranger  down  the link is lost, so call again
 *     overlay.dismiss   down  shut down; stranded, if rank 0 is out of reach
 *     overlay.goodbye   up    the child has shut down
 *
 * A contact is an object with a "rank", and whatever tree_ops.dial needs. */
#pragma once

#include "broker/overlay/peer.h"
#include "broker/overlay/shape.h"
#include "broker/requests.h"

enum health {
    HEALTH_OFFLINE, /* it has not connected yet */
    HEALTH_PARTIAL, /* some of its subtree is not online yet */
    HEALTH_FULL,
    HEALTH_DEGRADED, /* some of its subtree is lost */
    HEALTH_LOST,
};

const char *health_name(enum health health);

struct link {
    struct peer peer;
    enum health health;
    struct idset reach; /* the ranks that are online through a child */
    struct idset ceded; /* that it still reports, but a sibling has claimed */
    int silent_ticks;
    bool awaited;               /* a child has yet to answer a new lineage */
    struct requests unanswered; /* sent across it */
};

struct tree_ops {
    /* Returns false if the peer is known to be gone. */
    bool (*send)(void *arg, struct peer peer, struct msg *msg);
    /* Takes a message for the router. */
    void (*deliver)(void *arg, struct msg *msg);
    /* Returns false if they are another instance's.  Then the children do not
     * get them, and the parent gets no report. */
    bool (*welcomed)(void *arg, json_t *facts);
    void (*dismissed)(void *arg, bool stranded);
    /* Of a child.  why is NULL if it said goodbye. */
    void (*lost)(void *arg, uint32_t rank, const char *why);
    /* The parent, of this rank, is lost, and no ancestor will have us. */
    void (*stranded)(void *arg, uint32_t rank, const char *why);
    /* Makes this ancestor the one that messages go up to, with a new epoch.
     * Returns false if that fails at once. */
    bool (*dial)(void *arg, const json_t *contact);
    /* A descendant's public key. */
    void (*authorize)(void *arg, uint32_t rank, const char *key);
};

struct tree;

struct tree *tree_create(struct tree_shape shape, uint32_t rank,
                         const struct tree_ops *ops, void *arg);
void tree_destroy(struct tree *tree); /* accepts NULL */

/* Our public key, for the ancestors. */
void tree_set_key(struct tree *tree, const char *key);

/* The first report waits until this many are online.  It begins as all. */
void tree_set_quorum(struct tree *tree, int quorum);

/* The children are on this host, so a closed connection is a dead broker. */
void tree_set_local(struct tree *tree);

const struct link *tree_parent(const struct tree *tree); /* NULL on rank 0 */
const struct link *tree_child(const struct tree *tree, size_t index);
size_t tree_count_children(const struct tree *tree);
bool tree_has_live_children(const struct tree *tree);

/* Of this broker and all below it. */
const struct idset *tree_online(const struct tree *tree);
enum health tree_health(const struct tree *tree);

/* What happens to the broker, in order.  Only rank 0 sets the facts, and only
 * the others say hello and goodbye. */
void tree_set_facts(struct tree *tree, json_t *facts);
void tree_say_hello(struct tree *tree, const json_t *contact);
void tree_set_ready(struct tree *tree);
void tree_dismiss_children(struct tree *tree, bool stranded);
void tree_say_goodbye(struct tree *tree);

/* What happens to its links.  A probe finds children that have gone. */
void tree_receive(struct tree *tree, struct peer from, struct msg *msg);
void tree_tick(struct tree *tree);
void tree_probe(struct tree *tree);
void tree_lose_parent(struct tree *tree);

/* Passes on what has changed.  Rank 0 has no parent to tell, and returns the
 * payload of an EVENT_ONLINE; otherwise it is NULL. */
json_t *tree_report(struct tree *tree);
bool tree_has_reported(const struct tree *tree);

/* For a broker that finds itself left out of EVENT_ONLINE. */
void tree_announce_self(struct tree *tree);

/* Sends a request towards a rank, or to the parent for RANK_ANY.  Returns false
 * if there is no way.  If the link is then lost, it gets EHOSTUNREACH. */
bool tree_forward(struct tree *tree, struct msg *request, uint32_t rank);

/* Sends to a neighbour, if it is still there. */
void tree_send(struct tree *tree, struct msg *msg, uint32_t rank);

/* Sends a numbered event down.  Returns false if we have had it before. */
bool tree_broadcast(struct tree *tree, struct msg *event);

/* Stop expecting responses for senders that are gone. */
void tree_forget_sender(struct tree *tree, const char *sender);
void tree_forget_unreachable(struct tree *tree, const struct idset *online);
