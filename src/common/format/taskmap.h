/* taskmap.h - which of a job's nodes each task runs on (RFC 34).
 * Nodes are counted from 0 within the job. */
#pragma once

#include "common/format/idset.h"

enum { TASKMAP_MAX = 1 << 24 }; /* tasks, and nodes */

/* Consecutive tasks on one node. */
struct taskmap_run {
    int node, first, count;
};

/* A zeroed one is valid, and means that the mapping is unknown. */
struct taskmap {
    struct taskmap_run *runs; /* in task order */
    size_t size;
    int ntasks, nnodes;
};

void taskmap_clear(struct taskmap *map);
#define auto_taskmap taskmap_clear

/* Puts the next `count` tasks on a node. */
void taskmap_append(struct taskmap *map, int node, int count);

/* The task must be in the map. */
int taskmap_find_node(const struct taskmap *map, int task);

/* Adds the node's tasks to a set. */
void taskmap_get_tasks(const struct taskmap *map, int node,
                       struct idset *tasks);

/* [[0,2,1,2]] */
json_t *taskmap_encode(const struct taskmap *map);

/* "(vector,(0,2,1),(0,2,1))", for PMI_process_mapping.  The caller frees it. */
char *taskmap_encode_pmi(const struct taskmap *map);

/* Fills an empty map from JSON, bare or with its version; from the PMI form;
 * or from the raw form, "0,2;1,3".  On failure it must still be cleared. */
int taskmap_decode(struct taskmap *map, const char *text, struct error *err);
