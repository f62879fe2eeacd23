/* reason.h - what `flux job why` needs of a job, and its short form. */
#pragma once

#include "common/message/msg.h"

struct job;
struct jobs;

/* Why a job waits for the scheduler, in a few words that the caller frees.
 * NULL if it is in any state but SCHED. */
char *job_reason(struct jobs *jobs, const struct job *job);

/* job-manager.why  id  ->  state, attempt, queued, dependencies, perilog,
 *                          quarantine, failure */
int on_why(void *self, struct msg *request, struct error *err);
