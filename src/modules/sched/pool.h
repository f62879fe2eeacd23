/* pool.h - the instance's nodes, and which of their cores and GPUs are free.
 * It has no clock and no I/O. */
#pragma once

#include "common/format/jobspec.h"
#include "common/format/rset.h"

struct pool;

/* How much a job wants, and where it may have it. */
struct want {
    struct demand demand;
    json_t *constraint;   /* NULL: anywhere */
    struct idset allowed; /* the ranks that meet it, as of pool_resolve */
};

struct pool *pool_create(int size);
void pool_destroy(struct pool *pool); /* accepts NULL */

/* The node starts out down.  offer is what may be used of its graph. */
int pool_add_node(struct pool *pool, const struct rset_node *offer,
                  json_t *graph, struct error *err);
void pool_add_property(struct pool *pool, const char *name, int rank);

/* All the others are down. */
void pool_set_up(struct pool *pool, const struct idset *ranks);

/* These keep their jobs, and get no more.  All the others are undrained. */
void pool_set_drained(struct pool *pool, const struct idset *ranks);

/* Sets want->allowed, which holds until a node or a property is added. */
void pool_resolve(const struct pool *pool, struct want *want);

/* Fails, saying what is short, if the want could not be met even with every
 * node idle and undrained.  One that is down does not count, since it never
 * comes back.  Before the first pool_set_up, anything may fit. */
int pool_check(const struct pool *pool, const struct want *want,
               struct error *err);

/* Whether it could be met, but not without a node that is drained. */
bool pool_needs_drained(const struct pool *pool, const struct want *want);

/* Sorts the nodes that are of any use to it into three empty sets. */
void pool_find_useful(const struct pool *pool, const struct want *want,
                      struct idset *usable, struct idset *drained,
                      struct idset *down);

/* Fills an empty rset from the lowest ranks that have room, which keeps whole
 * nodes free.  Returns false, and takes nothing, if there is too little. */
bool pool_take(struct pool *pool, const struct want *want, struct rset *taken);
void pool_give_back(struct pool *pool, const struct rset *taken);

/* Fills three empty rsets.  A drained node counts as down. */
void pool_describe(const struct pool *pool, struct rset *all, struct rset *down,
                   struct rset *allocated);

/* "2 nodes with 1 core each".  The caller frees it. */
char *want_describe(const struct want *want);
