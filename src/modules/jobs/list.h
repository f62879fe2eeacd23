/* list.h - what RFC 43 says of jobs, and the other questions about them all. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;

/* attrs.c */

/* Both are borrowed, and NULL if it has none.  A job that waits for another
 * attempt has no resources. */
const char *job_queue_name(const struct job *job);
json_t *job_resources(const struct job *job);

json_t *job_attr_names(void);

/* Each of the names is one bit; "all" is all of them. */
int job_attrs_decode(json_t *names, uint64_t *attrs, struct error *err);
json_t *job_describe(struct jobs *jobs, const struct job *job, uint64_t attrs);
json_t *job_describe_outcome(const struct job *job);

/* A new reference, or NULL.  Not for "annotations". */
json_t *job_attr(const struct job *job, const char *name);
