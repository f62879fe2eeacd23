/* rset.h - a set of particular cores and GPUs on particular nodes: R
 * (RFC 20). */
#pragma once

#include "common/format/idset.h"

struct rset_node {
    int rank;
    char *host;
    struct idset cores, gpus;
};

/* A zeroed one is empty and valid. */
struct rset {
    struct rset_node *nodes; /* by ascending rank */
    size_t count;
    int nslots;                   /* 0: not an allocation */
    double starttime, expiration; /* 0: not set */
};

void rset_clear(struct rset *rset);
#define auto_rset rset_clear

/* Adds a node with nothing on it, whose rank must be the highest so far.  The
 * pointer holds until the next one is added. */
struct rset_node *rset_add(struct rset *rset, int rank, const char *host);

/* NULL if the rank is not there. */
struct rset_node *rset_find(const struct rset *rset, int rank);

int rset_count_cores(const struct rset *rset);
int rset_count_gpus(const struct rset *rset);

/* Adds the ranks to a set. */
void rset_get_ranks(const struct rset *rset, struct idset *ranks);

/* The caller frees it. */
char *rset_hostlist(const struct rset *rset);

json_t *rset_encode(const struct rset *rset);

/* Fills an empty rset.  On failure it must still be cleared. */
int rset_decode(struct rset *rset, json_t *json, struct error *err);
