/* scheduler.h - which job starts next.  It has no clock and no I/O.
 *
 * Each queue is first come, first served within an urgency, and its first job
 * blocks the rest of it, but no other queue.  Where the first jobs of several
 * queues fit, the same order decides between them.  A job that cannot start
 * without a drained node is stalled: it blocks nobody, and keeps its turn. */
#pragma once

#include "modules/sched/pool.h"

struct scheduler;

/* What it decides.  None of these may call back into the scheduler. */
struct scheduler_hooks {
    void (*start)(void *arg, json_int_t id, const struct rset *taken);
    void (*deny)(void *arg, json_int_t id, const char *why);
    void (*stall)(void *arg, json_int_t id, bool stalled);
    void *arg;
};

/* Borrows pool, which must outlive it. */
struct scheduler *scheduler_create(struct pool *pool,
                                   struct scheduler_hooks hooks);
void scheduler_destroy(struct scheduler *scheduler); /* accepts NULL */

/* What the jobs of one request share. */
struct order {
    struct demand demand;
    json_t *constraint; /* checked; may be NULL */
    const char *queue;  /* "" if it has no name */
    int urgency;
};

/* Puts a job in its queue.  It must be unknown so far. */
void scheduler_add(struct scheduler *scheduler, json_int_t id,
                   const struct order *order);

bool scheduler_is_waiting(const struct scheduler *scheduler, json_int_t id);

/* The job leaves its queue, or gives back what it has.  It may be unknown. */
void scheduler_release(struct scheduler *scheduler, json_int_t id);

/* Allocates to an unknown job at once, ahead of every queue, and on one node if
 * it fits there.  It keeps to the constraint of its parent, if that is known.
 * Borrowed; NULL if there is no room. */
const struct rset *scheduler_reserve(struct scheduler *scheduler, json_int_t id,
                                     json_int_t parent,
                                     const struct demand *demand, double now);

/* A NULL name is every queue, those to come too.  They begin as started. */
void scheduler_set_started(struct scheduler *scheduler, const char *name,
                           bool started);

/* To be called when nodes have come, gone, or been drained or undrained. */
void scheduler_reconsider(struct scheduler *scheduler);

/* Starts all that can start, and denies what has its turn and can never fit. */
void scheduler_run(struct scheduler *scheduler, double now);

/* Why a job waits.  NULL if it does not.
 *
 *     queue, stopped, held, stalled
 *     needs, exclusive, constraint  in words
 *     ahead, holders                {count, ids: the first few}: the jobs before
 *                                   it, and those on the nodes that it could use
 *     drained, down                 the ranks that it could otherwise use */
json_t *scheduler_explain(const struct scheduler *scheduler, json_int_t id);
