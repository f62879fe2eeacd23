/* arrangement.h - where the tasks of a job go, given its jobspec and its R.
 *
 * Only a job with attributes.system.placement has its nodes' graphs in R, and a
 * placement.  Beside the keys in map_policy.h, that attribute may have
 *
 *     hosts   [{rank, name, slots, max_slots}, ...]: the order in which the
 *             nodes are mapped, and their slots, which are otherwise their
 *             shares of the tasks.  rank is the broker's.  A host that is not
 *             in R is passed over, but counts for a rankfile's +nN.
 *     counts  true: the job has as many tasks as ppr, seq or a rankfile makes
 *     report  "text" or "json": the placement is printed as the job starts */
#pragma once

#include "common/topology/mapper.h"
#include "common/topology/placement.h"

/* A zeroed one is empty and valid. */
struct arrangement {
    struct placement placement; /* with no task, if the job has none */
    struct host *hosts;
    int *nodes; /* by host, its index in the rset; -1 if it is not there */
    struct graph **graphs;
    size_t ngraphs;
};

void arrangement_clear(struct arrangement *arrangement);
#define auto_arrangement arrangement_clear

/* Fills an empty arrangement, and an empty map in which every node has a task.
 * rset is R decoded; it and the jobspec must outlive the arrangement.  On
 * failure both must still be cleared. */
int arrangement_make(struct arrangement *arrangement, struct taskmap *map,
                     const struct jobspec *jobspec, const struct rset *rset,
                     json_t *R, struct error *err);

/* Fails if the attribute is wrong, or contradicts a shell option. */
int arrangement_check(const struct jobspec *jobspec, struct error *err);

/* mapper_count_tasks, for any job.  R is NULL until it has one. */
int64_t arrangement_count_tasks(const struct jobspec *jobspec,
                                const struct rset *rset, json_t *R);

/* Decodes the graphs in R, and fills hosts with all of its nodes, in order and
 * with no slots.  It is the first step of arrangement_make. */
int arrangement_survey(struct arrangement *arrangement, const struct rset *rset,
                       json_t *R, struct error *err);
