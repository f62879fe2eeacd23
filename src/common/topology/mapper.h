/* mapper.h - Flux's own ways to share a job's tasks among its nodes.
 * arrangement.h joins them with those of --map-by. */
#pragma once

#include "common/base/strv.h"
#include "common/format/jobspec.h"
#include "common/format/rset.h"
#include "common/format/taskmap.h"

/* A zeroed one is "block". */
struct mapping {
    enum { MAP_BLOCK, MAP_CYCLIC, MAP_MANUAL, MAP_HOSTS } scheme;
    int stride;            /* MAP_CYCLIC */
    struct taskmap manual; /* MAP_MANUAL */
    struct strv hosts;     /* MAP_HOSTS: one a task, used again if too few */
};

void mapping_clear(struct mapping *mapping);
#define auto_mapping mapping_clear

/* Reads what --taskmap=SCHEME:VALUE says, where value may be "".  The scheme
 * "hostfile" reads its file.  On failure mapping must still be cleared. */
int mapping_decode(struct mapping *mapping, const char *scheme,
                   const char *value, struct error *err);

/* How many tasks the job has, which with the shell option per-resource depends
 * on what it is given.  Until then rset is NULL, and this is the least. */
int64_t mapper_count_tasks(const struct jobspec *jobspec,
                           const struct rset *rset);

/* Fills an empty map, in which every node has a task. */
int mapper_place(struct taskmap *map, const struct mapping *mapping,
                 const struct jobspec *jobspec, const struct rset *rset,
                 struct error *err);

/* Whether only its allocation will tell how many tasks the job has. */
static inline bool mapper_counts_late(const struct jobspec *jobspec)
{
    return json_path_get(jobspec->system, "shell.options.per-resource") ||
           json_path_get(jobspec->system, "placement.counts");
}
