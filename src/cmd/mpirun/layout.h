/* layout.h - where the tasks of a line go, given whole nodes of the cluster. */
#pragma once

#include "cmd/mpirun/cluster.h"
#include "cmd/mpirun/hosts.h"

/* A zeroed one is empty and valid. */
struct layout {
    struct placement placement;
    struct host *hosts; /* the placement's, in the order of their listing */
    int *nodes;         /* by host, its index in the cluster */
    int *counts;        /* of tasks, by segment */
    /* What makes this placement of these hosts; NULL if the programs have hosts
     * of their own, so that no one policy does. */
    json_t *policy;
    bool named; /* the user chose the hosts */
};

void layout_clear(struct layout *layout);
#define auto_layout layout_clear

/* Fills an empty layout, which borrows from the groups and the cluster.  On
 * failure it must still be cleared. */
int layout_make(struct layout *layout, const struct line *line,
                const struct groups *groups, const struct cluster *cluster,
                json_t *policy, struct error *err);

/* Adds the cores that a task is bound to, or to a part of, to a set. */
void layout_find_cores(const struct layout *layout, int rank,
                       struct idset *cores);

/* Whether the policy deals in hardware threads rather than cores. */
bool layout_counts_threads(const struct map_policy *policy);
