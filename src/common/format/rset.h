/* rset.h - a set of particular cores and GPUs on particular nodes: R
 * (RFC 20).  What the RFC has no place for is in its "scheduling" key:
 *
 *     "writer": "efflux"
 *     "memory": [{"ranks": IDSET, "bytes": on each of them}, ...]
 *     "others-gpus": IDSET, of ranks
 *     "graphs": [{"ranks": IDSET, "graph": as in graph.h}, ...] */
#pragma once

#include "common/base/strv.h"
#include "common/format/idset.h"

struct rset_node {
    int rank;
    char *host;
    struct idset cores, gpus;
    int64_t memory;   /* in bytes; 0 if it is not counted */
    bool others_gpus; /* the node has GPUs, of which none is in this set */
};

/* Gives a node the other's cores, GPUs and memory. */
void rset_node_assign(struct rset_node *node, const struct rset_node *other);

struct rset_property {
    char *name;
    struct idset ranks;
};

/* A zeroed one is empty and valid. */
struct rset {
    struct rset_node *nodes; /* by ascending rank */
    size_t count;
    int nslots;                   /* 0: not an allocation */
    double starttime, expiration; /* 0: not set */
    struct rset_property *properties;
    size_t nproperties;
    json_t *graphs; /* owned; NULL if it has none */
};

void rset_clear(struct rset *rset);
#define auto_rset rset_clear

/* Adds a node with nothing on it: in the order of ranks, or rset_sort must
 * follow.  The pointer holds until the next one is added. */
struct rset_node *rset_add(struct rset *rset, int rank, const char *host);

void rset_sort(struct rset *rset);

/* NULL if the rank is not there. */
struct rset_node *rset_find(const struct rset *rset, int rank);

int rset_count_cores(const struct rset *rset);
int rset_count_gpus(const struct rset *rset);

/* Adds the ranks to a set. */
void rset_get_ranks(const struct rset *rset, struct idset *ranks);

/* Adds the ranks of the nodes that have any of these names to a set.  Returns
 * the first name that no node has, or NULL. */
const char *rset_find_hosts(const struct rset *rset, const struct strv *hosts,
                            struct idset *ranks);

/* Fills an empty set from an idset of ranks or a hostlist.  It fails, with the
 * code ENOENT and the rest filled in, if one of them is not there. */
int rset_find_targets(const struct rset *rset, const char *text,
                      struct idset *ranks, struct error *err);

/* Fills an empty rset with those of the nodes that have these ranks. */
void rset_select(struct rset *part, const struct rset *whole,
                 const struct idset *ranks);

/* Fails unless a property may have this name. */
int rset_check_property(const char *name, struct error *err);
void rset_add_property(struct rset *rset, const char *name,
                       const struct idset *ranks);

/* The ranks that have it, which may be none.  Borrowed. */
const struct idset *rset_find_property(const struct rset *rset,
                                       const char *name);

/* Gives the nodes of part the properties that they have in whole.  A name that
 * starts with '+' is the instance's own, and an allocation does not get it. */
void rset_inherit_properties(struct rset *part, const struct rset *whole);

/* The caller frees it. */
char *rset_hostlist(const struct rset *rset);

json_t *rset_encode(const struct rset *rset);

/* Fills an empty rset.  On failure it must still be cleared. */
int rset_decode(struct rset *rset, json_t *json, struct error *err);
