/* jobspec.h - a request to run one program (RFC 25). */
#pragma once

#include <stdbool.h>

#include "common/format/idset.h"
#include "common/format/invocation.h"

enum {
    JOBSPEC_MAX_COUNT = 1 << 24,  /* of tasks, and of any kind of resource */
    JOBSPEC_MAX_COPIES = 1 << 20, /* in one ensemble */
    JOBSPEC_MAX_BYTES = 48 << 20, /* so that it fits in a message, with R */
    JOBSPEC_NO_CC = IDSET_NONE,
};

/* What the scheduler must find. */
struct demand {
    int nodes;       /* 0: as many as it takes */
    int slots;       /* on each node if nodes is set, and otherwise in all */
    int cores, gpus; /* in each slot */
    bool exclusive;  /* whole nodes */
    double duration; /* in seconds; 0: no limit */
    /* In bytes, for each node or each core that it gets; one at most is not 0.
     * They are "per-node" and "per-core" in attributes.system.memory. */
    json_int_t node_memory, core_memory;
    bool graphs; /* it has attributes.system.placement, so R must have them */
};

bool demand_equal(const struct demand *a, const struct demand *b);

json_t *demand_encode(const struct demand *demand);
int demand_decode(struct demand *demand, json_t *json, struct error *err);

static inline int demand_total_slots(const struct demand *demand)
{
    return demand->slots * (demand->nodes ? demand->nodes : 1);
}

/* A checked jobspec.  The JSON fields are borrowed from what was decoded. */
struct jobspec {
    struct demand demand;
    int ntasks;
    struct invocation_json invocation;
    json_t *system; /* attributes.system */
};

/* Checks all but the invocation, which invocation_decode does. */
int jobspec_decode(struct jobspec *jobspec, json_t *json, struct error *err);

json_t *jobspec_encode(const struct demand *demand, int ntasks,
                       const struct invocation *invocation);

/* Reads a count from `least` to JOBSPEC_MAX_COUNT. */
int jobspec_decode_count(const char *text, int least, int *count,
                         struct error *err);

/* Reads the idset of an ensemble's numbers. */
int jobspec_decode_copies(struct idset *copies, const char *text,
                          struct error *err);

/* text with the number for "{cc}", if there is one.  The caller frees it. */
char *jobspec_expand_cc(const char *text, int cc);

/* Makes an ensemble's invocation that of one copy: "{cc}" in the arguments
 * becomes the number, and so does FLUX_JOB_CC. */
void jobspec_apply_cc(struct invocation *invocation, int cc);

/* The same for a whole, valid jobspec, with what ensemble.h adds.  Returns a
 * new one. */
json_t *jobspec_for_cc(json_t *json, int cc);

/* A shallow copy that has this as its environment, or none if it is NULL. */
json_t *jobspec_with_environment(json_t *json, json_t *environment);

/* The job's name, which is its program's unless one was given.  The caller
 * frees it. */
char *jobspec_name(const struct jobspec *jobspec, int cc);
