/* apps.h - several programs that run as the tasks of one job.
 *
 * They are attributes.system.apps in the jobspec, in the order of their tasks:
 *
 *     [{"count": TASKS, "command", "environment", "cwd", "raw"}, ...]
 *
 * The last four are as in invocation.h; the environment adds to the job's. */
#pragma once

#include "common/format/invocation.h"

struct app {
    int count;
    struct invocation invocation;
};

/* A zeroed one is empty and valid. */
struct apps {
    struct app *items;
    size_t count;
};

void apps_clear(struct apps *apps);
#define auto_apps apps_clear

/* The pointer holds until the next one is added. */
struct app *apps_add(struct apps *apps, int count);

int64_t apps_count_tasks(const struct apps *apps);

/* The index of the one that the task runs. */
int apps_find(const struct apps *apps, int task);

json_t *apps_encode(const struct apps *apps);

/* Fills an empty list, which on failure must still be cleared.  json is NULL
 * for a job of one program. */
int apps_decode(struct apps *apps, json_t *json, int ntasks, struct error *err);
