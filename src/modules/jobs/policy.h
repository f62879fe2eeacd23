/* policy.h - a queue's defaults and limits (RFC 33). */
#pragma once

#include "broker/module.h"
#include "common/format/jobspec.h"

enum { SIZE_NODES, SIZE_CORES, SIZE_GPUS, SIZE_KINDS };
enum { POLICY_UNLIMITED = -1 };

struct policy {
    double default_duration, max_duration; /* 0: none */
    json_int_t least[SIZE_KINDS], most[SIZE_KINDS];
};

/* One that allows everything. */
struct policy policy_none(void);

/* Overrides the policy with what the table, which may be NULL, sets.  key is
 * the table's own in the configuration. */
int policy_load(struct policy *policy, struct module *module, const char *key,
                json_t *table, struct error *err);

/* queue is a name for the message, or "". */
int policy_check(const struct policy *policy, const char *queue,
                 const struct demand *demand, struct error *err);
