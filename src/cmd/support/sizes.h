/* sizes.h - how large a job is, by its tasks or by its resources. */
#pragma once

#include "cmd/command.h"
#include "common/format/jobspec.h"

/* For the commands that run tasks. */
extern const struct flag size_flags[];

/* Zero is "not given". */
struct sizes {
    int nodes;
    bool exclusive;
    int ntasks, cores_per_task, gpus_per_task;
    int cores, gpus_per_node, tasks_per_node, tasks_per_core;
};

/* Ignores an option that is not one of size_flags. */
int sizes_apply(struct sizes *sizes, int key, const char *value,
                struct error *err);

/* Fills in all of the demand but its duration.  Returns the number of tasks,
 * as a jobspec counts them. */
int sizes_resolve(const struct sizes *sizes, struct demand *demand,
                  struct error *err);

/* The shell option per-resource, or NULL if the job needs none. */
json_t *sizes_per_resource(const struct sizes *sizes);
