/* scheduler.h - which job starts next.  It has no clock and no I/O.
 *
 * Jobs have their turns by urgency and then by age, across all the queues.  The
 * first of a queue that does not fit is its head, and has a plan.  A later job,
 * of any queue, may start only if it ends before that plan's start, or takes
 * nothing that the plan needs (EASY backfill).  Without backfill a head blocks
 * the rest of its queue, but no other queue.
 *
 * A job that cannot start without a node that is drained or down is stalled: it
 * is no head, and keeps its turn. */
#pragma once

#include "modules/sched/pool.h"

struct scheduler;

/* What it decides.  None of these may call back into the scheduler. */
struct scheduler_hooks {
    void (*start)(void *arg, json_int_t id, const struct rset *taken);
    void (*deny)(void *arg, json_int_t id, const char *why);
    void (*stall)(void *arg, json_int_t id, enum stall stall);
    /* A head's latest start has changed, or is 0: it has none any more.  That
     * goes without saying once it has started or left. */
    void (*estimate)(void *arg, json_int_t id, double when);
    void *arg;
};

/* Borrows pool, which must outlive it. */
struct scheduler *scheduler_create(struct pool *pool,
                                   struct scheduler_hooks hooks);
void scheduler_destroy(struct scheduler *scheduler); /* accepts NULL */

enum { SCHEDULER_DEPTH = 256 };

/* How many jobs behind each head may be passed over, in one run, in search of
 * some to start.  It begins as SCHEDULER_DEPTH, and 0 is no backfill. */
void scheduler_set_depth(struct scheduler *scheduler, int depth);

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

/* Takes the allocation that an unknown job has from an earlier instance.  Its
 * ranks must be the pool's. */
void scheduler_adopt(struct scheduler *scheduler, json_int_t id,
                     const struct order *order, struct rset taken);

bool scheduler_is_waiting(const struct scheduler *scheduler, json_int_t id);

/* The job leaves its queue, or gives back what it has.  It may be unknown. */
void scheduler_release(struct scheduler *scheduler, json_int_t id);

/* Allocates to an unknown job at once, ahead of every queue, and on one node if
 * it fits there.  It keeps to the constraint of its parent, if that is known.
 * Borrowed; NULL if there is no room. */
const struct rset *scheduler_reserve(struct scheduler *scheduler, json_int_t id,
                                     json_int_t parent,
                                     const struct demand *demand, double now);

/* Gives a job that runs another time limit, counted from its start; 0 is none.
 * It fails if the job started ahead of a head that this would put off.  The job
 * may be unknown. */
int scheduler_set_duration(struct scheduler *scheduler, json_int_t id,
                           double duration, struct error *err);

/* A NULL name is every queue, those to come too.  They begin as started. */
void scheduler_set_started(struct scheduler *scheduler, const char *name,
                           bool started);

/* To be called before nodes come, go, or are drained or undrained, and the
 * second afterwards. */
void scheduler_drop_plans(struct scheduler *scheduler);
void scheduler_reconsider(struct scheduler *scheduler);

/* Starts what can start, and denies what has its turn and can never fit.
 * Returns true if it has stopped at `most` starts, and must be run again. */
bool scheduler_run(struct scheduler *scheduler, double now, int most);

/* Why a job waits.  NULL if it does not.
 *
 *     queue, stopped, held, stalled, exclusive
 *     needs, constraint  in words
 *     ahead, holders     {count, ids: the first few}: the jobs before it, and
 *                        those on the nodes that it could use
 *     estimate           its latest start, if it has one
 *     unlimited          it is a head that waits for a job with no limit
 *     yields             the id of an earlier head that wants its nodes
 *     backfill           whether that is on
 *     drained, down      the ranks that it could otherwise use */
json_t *scheduler_explain(const struct scheduler *scheduler, json_int_t id);

/* A new array of up to `count` of the jobs that wait, in the queue of that name
 * or else in all, after the `first` to have their turns.  Each has its id, what
 * it needs in words, whether that is exclusive, and if only other jobs keep it
 * back, how many of its queue are ahead.  *passed counts those that were
 * skipped or listed. */
json_t *scheduler_list(const struct scheduler *scheduler, const char *name,
                       int first, int count, json_int_t *passed);
