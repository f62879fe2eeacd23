/* depend.h - what a job waits for before it may be queued (RFC 26). */
#pragma once

#include "common/format/jobspec.h"

struct job;
struct jobs;
struct waiting;

/* What the jobspec asks, as a new object: by description, the context that the
 * events about it share. */
json_t *depend_decode(const struct jobspec *jobspec, struct error *err);

/* Has the store say what became of the inactive jobs that `unmet` names, and
 * calls back, now or later.  `fates` is borrowed, or NULL with why set if a
 * dependency can never be met.  If the broker stops first, both are NULL. */
typedef void fates_fn(void *arg, struct jobs *jobs, json_t *fates,
                      const struct error *why);
void depend_check(struct jobs *jobs, json_t *unmet, fates_fn *callback,
                  void *arg);

/* For a job in the state DEPEND.  It may move on to SCHED, but is not queued.
 * `unmet` is shared, and `fates` may be NULL. */
void depend_begin(struct jobs *jobs, struct job *job, json_t *unmet,
                  json_t *fates);
void depend_resume(struct jobs *jobs, struct job *job);

/* The job has started or ended. */
void depend_notify(struct jobs *jobs, struct job *job);

/* What it still waits for, as an array that the caller owns. */
json_t *job_dependencies(const struct job *job);

void waiting_destroy(struct waiting *waiting); /* accepts NULL */
