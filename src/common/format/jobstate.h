/* jobstate.h - the states (RFC 21) and results of a job, numbered as they are
 * in messages (RFC 43).  Each is a bit, so that a set of them is a mask. */
#pragma once

#include "common/base/error.h"

enum job_state {
    JOB_NEW = 1,
    JOB_DEPEND = 2,
    JOB_PRIORITY = 4,
    JOB_SCHED = 8,
    JOB_RUN = 16,
    JOB_CLEANUP = 32,
    JOB_INACTIVE = 64,
};

enum {
    JOB_PENDING = JOB_DEPEND | JOB_PRIORITY | JOB_SCHED,
    JOB_RUNNING = JOB_RUN | JOB_CLEANUP,
    JOB_ACTIVE = JOB_PENDING | JOB_RUNNING,
};

enum job_result {
    JOB_COMPLETED = 1,
    JOB_FAILED = 2,
    JOB_CANCELED = 4,
    JOB_TIMEOUT = 8,
};

enum { URGENCY_HOLD = 0, URGENCY_DEFAULT = 16, URGENCY_MAX = 31 };

/* From a number, or "hold", "default" or "expedite" in any case; or -1. */
int urgency_decode(const char *text, struct error *err);

struct job_label {
    int mask;
    const char *name, *abbreviation;
};

/* Both labels are "" for a value that has none. */
const struct job_label *job_state_label(int state);
const struct job_label *job_result_label(int result);

/* The mask for a name or abbreviation in any case, or 0.  The states include
 * "pending", "running" and "active". */
int job_states_decode(const char *name);
int job_results_decode(const char *name);
