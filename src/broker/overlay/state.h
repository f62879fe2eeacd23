/* state.h - the parts of the tree, for each other: tree.c has the links and
 * what crosses them, upward.c the link to the parent, and downward.c the
 * children. */
#pragma once

#include "broker/overlay/backlog.h"
#include "broker/overlay/census.h"
#include "broker/overlay/tree.h"

struct tree {
    uint32_t rank, size;
    const struct tree_ops *ops;
    void *arg;
    json_t *facts; /* NULL until we are welcomed */
    struct backlog backlog;
    uint32_t last_event;

    struct link **children; /* those of the shape, and then the adopted */
    size_t nchildren;
    json_t *dismissal; /* what they have been told, if they have */
    bool local;        /* they are all on this host */

    struct link parent; /* unused on rank 0 */
    json_t *key;        /* ours */
    json_t *calling;    /* the contact that has yet to welcome us; or NULL */
    json_t *lineage;    /* the contacts of our ancestors, the parent first */
    int calls;          /* so far */
    /* While we are an orphan: */
    json_t *candidates; /* whom to call next */
    const char *grief;  /* how the parent was lost */
    int orphan_ticks;

    struct idset online;
    int quorum;
    /* For the next report: */
    struct changes changes;
    json_t *keys; /* of those that have joined, by rank */
    bool changed;
    bool estranged; /* there will be none: the parent is of another instance */
    bool reported;  /* at least once */
    int held_ticks; /* it may wait this long for the children's */
    struct census census; /* rank 0's */
};

#define LINK_CLOSED "its connection closed"
#define LINK_SILENT "it has been silent for too long (tbon.timeout)"

/* tree.c */

bool link_is_live(const struct link *link);

/* Marks it lost, and fails the requests that have crossed it. */
void link_break(struct tree *tree, struct link *link);

/* Takes json. */
void tree_tell(struct tree *tree, struct peer peer, const char *topic,
               json_t *json);

/* upward.c */

void parent_hear(struct tree *tree, struct msg *msg);
void parent_lose(struct tree *tree, const char *why);
void parent_tick(struct tree *tree);

/* downward.c */

struct link *child_add(struct tree *tree, uint32_t rank);
struct link *child_find(struct tree *tree, uint32_t rank);
void child_hear_hello(struct tree *tree, struct peer from, struct msg *msg);
void child_hear(struct tree *tree, struct link *child, struct msg *msg);

/* why is NULL for a goodbye.  A dead one's process is known to have ended. */
void child_lose(struct tree *tree, struct link *child, const char *why,
                bool dead);
