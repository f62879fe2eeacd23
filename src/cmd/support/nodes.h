/* nodes.h - the instance's nodes, as the commands read them.  Each function
 * that asks the broker dies if that fails. */
#pragma once

#include "cmd/command.h"
#include "common/format/rset.h"

/* The scheduler's view, which leaves out excluded nodes. */
struct nodes {
    struct rset all, allocated, down;
};

void nodes_load(struct nodes *nodes, struct cli *cli);

/* The same from a response to resource.sched-status. */
int nodes_decode(struct nodes *nodes, struct msg *response, struct error *err);
void nodes_clear(struct nodes *nodes);
#define auto_nodes nodes_clear

/* The mask for "free", "allocated", "down", "up" or "all"; or dies. */
int nodes_state(const char *name);

/* Fills an empty rset with the cores and GPUs of these ranks that are in any of
 * the states. */
void nodes_select(struct rset *chosen, const struct nodes *nodes, int states,
                  const struct idset *ranks);

/* Sets the keys "resources.STATE.UNIT" of an object, for each of those states
 * and for nnodes, ncores and ngpus, to the counts among these ranks. */
void nodes_count(const struct nodes *nodes, const struct idset *ranks,
                 json_t *counts);

/* The administrator's view. */
struct roster {
    struct rset all;
    struct idset online, excluded, drained;
    json_t **drains; /* by rank: {timestamp, reason}, or NULL */
    struct msg *response;
};

void roster_load(struct roster *roster, struct cli *cli);
void roster_clear(struct roster *roster);
#define auto_roster roster_clear
