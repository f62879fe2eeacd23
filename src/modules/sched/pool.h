/* pool.h - the instance's nodes, and which of their cores and GPUs are free.
 * It has no clock and no I/O. */
#pragma once

#include "common/format/jobspec.h"
#include "common/format/rset.h"

struct pool;

struct pool *pool_create(int size);
void pool_destroy(struct pool *pool); /* accepts NULL */

/* The node starts out down.  offer is what may be used of its graph. */
int pool_add_node(struct pool *pool, const struct rset_node *offer,
                  json_t *graph, struct error *err);

/* All the others are down. */
void pool_set_up(struct pool *pool, const struct idset *ranks);

/* Fails, saying what is short, if the demand could not be met even with every
 * node idle.  One that is down does not count, since it never comes back.
 * Before the first pool_set_up, anything may fit. */
int pool_check(const struct pool *pool, const struct demand *demand,
               struct error *err);

/* Fills an empty rset from the lowest ranks that have room, which keeps whole
 * nodes free.  Returns false, and takes nothing, if there is too little. */
bool pool_take(struct pool *pool, const struct demand *demand,
               struct rset *taken);
void pool_give_back(struct pool *pool, const struct rset *taken);

/* Fills three empty rsets. */
void pool_describe(const struct pool *pool, struct rset *all, struct rset *down,
                   struct rset *allocated);
