/* plan.h - when a waiting job will fit, and what others may take meanwhile.
 *
 * A plan holds no particular nodes.  It counts the units of the want that will
 * be free once the running jobs have ended, up to some point on the timeline,
 * and that point is the first with enough.  It is told of each change, at a
 * cost that follows the size of the change and not that of the pool. */
#pragma once

#include "modules/sched/pool.h"
#include "modules/sched/timeline.h"

struct plan;

/* Borrows both. */
struct plan *plan_create(const struct pool *pool,
                         const struct timeline *timeline);
void plan_destroy(struct plan *plan); /* accepts NULL */

/* Borrows want, until the next call.  With NULL it rests, which it must while
 * the pool changes in any way but those below. */
void plan_aim(struct plan *plan, const struct want *want);

/* The pool has just got these back (sign 1), or given them out (-1). */
void plan_note_pool(struct plan *plan, const struct rset *rset, int sign);

/* A job has just joined the timeline (sign 1), or is about to leave (-1). */
void plan_note_timeline(struct plan *plan, const struct tenure *tenure,
                        int sign);

/* Whether the pool has room for it as it is. */
bool plan_fits_now(const struct plan *plan);

/* When it will fit, if every job runs to its limit: 0 if it does now, and
 * INFINITY if that takes the end of one that has none.  The rest of this
 * header holds only if this has been called since the last change. */
double plan_start(struct plan *plan);

/* A trial of a job that would outlast the start.  It goes node by node: asks
 * how many of these slots it may have there without putting the start off, and
 * says how many it takes. */
void plan_begin_trial(struct plan *plan);
int plan_allow(const struct plan *plan, int rank, const struct demand *demand,
               int slots);
void plan_spend(struct plan *plan, int rank, const struct demand *demand,
                int slots);

/* The ranks that are of any use to it. */
const struct idset *plan_ranks(const struct plan *plan);
