/* one_job.h - requests about a job whose id is known. */
#pragma once

#include "cmd/command.h"

/* Takes attrs, an array of names (RFC 43).  Returns an object with those that
 * the job has, which the caller owns.  err->code is ENOENT if there is no such
 * job.  The second dies instead of failing. */
json_t *job_fetch(struct client *client, json_int_t id, json_t *attrs,
                  struct error *err);
json_t *job_require(struct client *client, json_int_t id, json_t *attrs);

/* The text of one of the job's documents, which the caller frees; or dies. */
char *job_look_up(struct cli *cli, json_int_t id, const char *key);

/* A request that cancels it.  note may be NULL. */
struct msg *job_cancellation(json_int_t id, const char *note);
