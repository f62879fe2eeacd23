/* reason.h - the short form of `flux job why`. */
#pragma once

struct job;
struct jobs;

/* Why a job waits for the scheduler, in a few words that the caller frees.
 * NULL if it is in any state but SCHED. */
char *job_reason(struct jobs *jobs, const struct job *job);
