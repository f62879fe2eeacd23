/* instance.h - an instance whose jobs can be listed: ours, a running child, or
 * a finished one, whose list is kept by the nearest that still runs. */
#pragma once

#include "cmd/support/jobquery.h"

struct instance;

/* The one that the command talks to.  It borrows the connection. */
struct instance *instance_own(struct cli *cli);

/* The one that a job of `parent` is or was, which borrows parent.  The job must
 * have the attributes of instance_want_attrs.  NULL if it is no instance, or
 * has left nothing but its URI. */
struct instance *instance_open(struct instance *parent, const json_t *job);
void instance_close(struct instance *instance); /* accepts NULL */
DEFINE_AUTO(instance, struct instance *, instance_close)

void instance_want_attrs(json_t *attrs);

/* Its job's id, after those of the jobs above it, like "f1/f2".  Borrowed. */
const char *instance_path(const struct instance *instance);
bool instance_is_running(const struct instance *instance);

/* A child may end or be out of reach at any time, so what follows does not die.
 * It complains, returns what it has, and counts the failure here. */
int instance_failures(void);

/* An array of up to `most` jobs (0 for all), which the caller owns. */
json_t *instance_list(struct instance *instance, const struct job_query *query,
                      json_t *attrs, int most);

/* What job-list.job-stats says, which the caller owns; or NULL. */
json_t *instance_stats(struct instance *instance);

/* Sets the key "instance" of its job, for the fields instance.*. */
void instance_describe(struct instance *instance, json_t *job);

/* The same for each job of the array that is an instance. */
void instance_describe_children(struct instance *parent, json_t *jobs);
