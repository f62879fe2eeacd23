/* placement.h - which host each task runs on, and which of its CPUs it is bound
 * to, by the rules in doc/placement.md.
 *
 * It is a pure function, in time linear in the tasks and the hosts' CPUs, so
 * every shell of a job and --do-not-launch come to the same answer. */
#pragma once

#include "common/topology/hardware.h"
#include "common/topology/map_policy.h"

/* All of it is borrowed.  Hosts that are built alike should share a graph. */
struct host {
    const char *name;
    const struct graph *graph;
    const struct idset *cores; /* that may be used; NULL: all */
    int slots;     /* the most tasks, unless the policy oversubscribes */
    int max_slots; /* the most even then; 0: no limit */
};

struct placed_task {
    int host;
    int object;       /* of the level that it was mapped by */
    int first, count; /* its threads, in the placement's ranges */
};

/* A zeroed one is empty and valid. */
struct placement {
    const struct host *hosts; /* borrowed */
    int nhosts;
    struct placed_task *tasks; /* by rank */
    int ntasks;
    struct idset_range *ranges;
    size_t nranges;
    struct hardware **kinds; /* one for each graph */
    int nkinds;
    int *kind_of; /* by host */
};

void placement_clear(struct placement *placement);
#define auto_placement placement_clear

/* Starts a placement on these hosts, in this order, with no task yet.  A host
 * with no graph gets no task, but counts for a rankfile's +nN. */
void placement_init(struct placement *placement, const struct host *hosts,
                    int nhosts);

/* Places the tasks of some programs, whose ranks follow one another.  A count
 * of 0, which only a lone program may have, means as many as there are slots,
 * or as the policy names.  A refusal says what is short and what allows it. */
int placement_make(struct placement *placement, const struct map_policy *policy,
                   const int *counts, int nprograms, struct error *err);

/* For placing by other rules: adds the next rank, unbound; and binds a rank. */
void placement_add(struct placement *placement, int host);
void placement_bind(struct placement *placement, int rank,
                    const struct idset *threads);

/* The hardware threads that the task is bound to; empty if it is unbound.  It
 * is a view, which must be neither changed nor cleared. */
static inline struct idset placement_threads(const struct placement *placement,
                                             int rank)
{
    const struct placed_task *task = &placement->tasks[rank];

    return (struct idset){task->count ? placement->ranges + task->first : NULL,
                          task->count};
}

static inline const struct hardware *
placement_hardware(const struct placement *placement, int host)
{
    return placement->kinds[placement->kind_of[host]];
}
