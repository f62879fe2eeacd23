/* why.h - the parts of `flux job why`.  Each prints whole sentences. */
#pragma once

#include "cmd/job/job.h"

/* Prints a line, with no control character. */
void say(const char *format, ...) PRINTF(1);

/* What job-list knows of a job, which the caller owns.  NULL if nothing. */
json_t *why_look_up(struct cli *cli, json_int_t id);

/* "is running" or "has failed", of a job as that gives it. */
const char *why_state_phrase(const json_t *job);

/* Returns false, and prints nothing, if the job is no longer in a queue. */
bool why_queued(struct cli *cli, json_int_t id);

/* unmet has the descriptions of its dependencies. */
void why_dependent(struct cli *cli, json_int_t id, const json_t *unmet);

/* What the tasks of a running job wait for in PMI. */
void why_barrier(struct cli *cli, json_int_t id);
