/* cluster.h - the nodes that a run may use, and the names that they go by. */
#pragma once

#include "cmd/command.h"
#include "common/topology/arrangement.h"

/* A zeroed one is empty and valid. */
struct cluster {
    struct rset nodes;
    struct arrangement survey; /* its hosts are the nodes, with their graphs */
    json_t *by_key;            /* each node's index */
    bool is_ours;              /* its instance was started for this run */
};

void cluster_clear(struct cluster *cluster);
#define auto_cluster cluster_clear

/* Each fills an empty cluster. */

/* With hosts of these names, or else this one.  They are built as topology says
 * (see graph_imagine), or if that is NULL like this one. */
int cluster_imagine(struct cluster *cluster, const struct strv *names,
                    const char *topology, struct error *err);

/* With the instance's nodes that are up.  names, by rank, are what the user
 * calls them; there may be none. */
int cluster_survey(struct cluster *cluster, struct cli *cli,
                   const struct strv *names, struct error *err);

/* Returns the index of a node, which may be named by its address. */
int cluster_find(const struct cluster *cluster, const char *name,
                 struct error *err);

/* Whether any node would do as well as another. */
bool cluster_is_uniform(const struct cluster *cluster);
