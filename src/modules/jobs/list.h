/* list.h - what RFC 43 says of jobs. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;

/* Borrowed; NULL if it names none. */
const char *job_queue_name(const struct job *job);

/* Each of the names is one bit; "all" is all of them. */
int job_attrs_decode(json_t *names, uint64_t *attrs, struct error *err);
json_t *job_describe(const struct job *job, uint64_t attrs);
json_t *job_describe_outcome(const struct job *job);

extern const struct handler list_handlers[];
