/* tree.h - one broker's links to its parent and children.
 *
 * It has no clock and no sockets: messages and ticks come in as arguments, and
 * go out through tree_ops.  The shape decides only who connects to whom.  Where
 * a rank can be reached is learned, from each child's report of the ranks that
 * are online below it.
 *
 * Between neighbours there are heartbeats, and these requests with no hops:
 *
 *     overlay.hello     up    the child has connected
 *     overlay.welcome   down  facts about the instance, again if they change
 *     overlay.report    up    online, health: of the child's subtree
 *     overlay.dismiss   down  shut down
 *     overlay.goodbye   up    the child has shut down */
#pragma once

#include "broker/overlay/peer.h"
#include "broker/overlay/shape.h"
#include "broker/requests.h"

/* A link is lost when it has been silent for this many whole ticks. */
enum { TREE_SILENT_TICKS = 10 };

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
    int silent_ticks;
    struct requests unanswered; /* sent across it */
};

struct tree_ops {
    /* Returns false if the peer is known to be gone. */
    bool (*send)(void *arg, struct peer peer, struct msg *msg);
    /* Takes a message for the router. */
    void (*deliver)(void *arg, struct msg *msg);
    void (*welcomed)(void *arg, json_t *facts);
    void (*dismissed)(void *arg);
    /* why is NULL if it was a child that said goodbye. */
    void (*lost)(void *arg, uint32_t rank, const char *why);
};

struct tree;

struct tree *tree_create(struct tree_shape shape, uint32_t rank,
                         const struct tree_ops *ops, void *arg);
void tree_destroy(struct tree *tree); /* accepts NULL */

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
void tree_say_hello(struct tree *tree);
void tree_set_ready(struct tree *tree);
void tree_dismiss_children(struct tree *tree);
void tree_say_goodbye(struct tree *tree);

/* What happens to its links.  A probe finds children that have gone. */
void tree_receive(struct tree *tree, struct peer from, struct msg *msg);
void tree_tick(struct tree *tree);
void tree_probe(struct tree *tree);
void tree_lose_parent(struct tree *tree);

/* If what is online has changed, tells the parent and returns true.  Start-up
 * counts as one change, when the subtree is full. */
bool tree_report(struct tree *tree);

/* Sends a request towards a rank, or to the parent for RANK_ANY.  Returns false
 * if there is no way.  If the link is then lost, it gets EHOSTUNREACH. */
bool tree_forward(struct tree *tree, struct msg *request, uint32_t rank);

/* Sends to a neighbour, if it is still there. */
void tree_send(struct tree *tree, struct msg *msg, uint32_t rank);
void tree_broadcast(struct tree *tree, struct msg *event);

/* Stop expecting responses for senders that are gone. */
void tree_forget_sender(struct tree *tree, const char *sender);
void tree_forget_unreachable(struct tree *tree, const struct idset *online);
