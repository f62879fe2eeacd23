/* placer.h - one attempt at a placement.  It is private to the files that make
 * one:
 *
 *     placement.c  settles the defaults, and takes the programs in turn
 *     strategy.c   maps: it offers each task a host, and an object there
 *     binder.c     takes CPUs in that object, or turns the offer down
 *     ranking.c    then puts a program's tasks in the order of their ranks
 *     shortage.c   says why some were left over */
#pragma once

#include "common/topology/placement.h"

enum thread_state { THREAD_ABSENT, THREAD_FREE, THREAD_TAKEN };

/* A host, as it fills. */
struct site {
    const struct hardware *hardware; /* NULL if it can have no task */
    char *threads;                   /* a thread_state each */
    int ntasks;
    bool unbound; /* whatever the policy: it has more slots than CPUs */
    int turn;     /* the object that is offered next */
};

struct placer {
    struct placement *placement;
    struct map_policy policy; /* with no default left in it */
    enum level cpu;           /* what is counted: cores, or hardware threads */
    struct site *sites;
    int count, left;      /* the current program's tasks, and those to come */
    bool takes_what_fits; /* tasks of several CPUs, and no count was given */
    bool ignores_slots;   /* OBJECT:oversubscribe, which fills past them */
    bool binds_if_it_can; /* nobody asked for the binding */
    bool short_of_cpus;   /* an offer was turned down for that */
    json_t *by_name;      /* each host's index, once a place needs one */
};

/* strategy.c: places as many as it can of the tasks that are left.  It fails
 * only for a place that is wrong. */
int strategy_map(struct placer *placer, struct error *err);

/* How many tasks there are if the user does not say. */
int64_t strategy_count_tasks(const struct placer *placer);

/* binder.c */

/* How many CPUs in the range the host offers, be they free or taken. */
int binder_count_cpus(const struct placer *placer, int host,
                      struct idset_range range);

/* Whether the range has free CPUs for so many tasks. */
bool binder_has_room(const struct placer *placer, int host,
                     struct idset_range range, int ntasks);

/* Each binds the task and takes its CPUs, unless too few are free: some in the
 * range, or exactly these threads. */
bool binder_take(struct placer *placer, struct placed_task *task,
                 struct idset_range range);
bool binder_take_exactly(struct placer *placer, struct placed_task *task,
                         const struct idset *threads);

/* Fills an empty set with the threads that a rankfile's slot list means.  Its
 * numbers count only the packages and CPUs that the host offers. */
int binder_resolve(const struct placer *placer, int host, const char *slots,
                   struct idset *threads, struct error *err);

/* ranking.c: reorders the tasks, which are in the order of their mapping. */
void ranking_apply(struct placed_task *tasks, int ntasks, enum rank_by rank_by);

/* shortage.c: fails, for a job of so many tasks. */
int shortage_explain(const struct placer *placer, int64_t ntasks,
                     struct error *err);

/* What several of them need. */

static inline const struct objects *placer_objects(const struct placer *placer,
                                                   int host)
{
    return &placer->sites[host].hardware->levels[placer->policy.map_level];
}

static inline struct idset_range placer_whole(const struct placer *placer,
                                              int host)
{
    return (struct idset_range){0, placer->sites[host].hardware->nthreads - 1};
}

static inline const char *placer_cpu_name(const struct placer *placer)
{
    return placer->cpu == LEVEL_CORE ? "core" : "hardware thread";
}

#define FOREACH_SITE(host, placer)                                             \
    for (int host = 0; host < (placer)->placement->nhosts; host++)             \
        if ((placer)->sites[host].hardware)
