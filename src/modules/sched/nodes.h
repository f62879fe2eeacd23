/* nodes.h - the pool's insides, for pool.c, fit.c and census.c. */
#pragma once

#include "modules/sched/pool.h"

/* Nodes that have equal graphs, and offer as much of them. */
struct kind {
    json_t *json;
    struct locality *locality;
    struct room whole;
    struct idset ranks;
    struct idset *usable; /* by how many cores they have free */
    struct kind *next;
};

struct node {
    struct kind *kind; /* NULL until it has been added */
    /* With no rank or host.  Until it is added, this is what is claimed. */
    struct rset_node free;
    struct vacancy vacancy;
    bool usable;
};

struct pool {
    struct rset offers; /* has every rank, so a rank is an index */
    struct node *nodes; /* by rank */
    struct kind *kinds; /* the smallest first */
    struct idset added, up, drained;
    struct idset absent; /* not up, but they may come */
    bool has_claims;
    bool settled;                  /* we have been told which are up */
    int64_t free_cores, free_gpus; /* of the usable nodes */
};

static inline void keep_allowed(struct idset *ranks, const struct want *want)
{
    if (want->constraint)
        idset_intersect(ranks, &want->allowed);
}

static inline int units_in(const struct kind *kind, const struct demand *demand)
{
    return room_units(kind->whole, kind->whole, demand);
}
