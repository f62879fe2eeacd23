/* pool.h - the instance's nodes, and which of their cores, GPUs and memory are
 * free.  It has no clock and no I/O. */
#pragma once

#include "modules/sched/room.h"

struct pool;

/* How much a job wants, and where it may have it. */
struct want {
    struct demand demand;
    json_t *constraint;   /* NULL: anywhere */
    struct idset allowed; /* the ranks that meet it, as of pool_resolve */
};

/* "2 nodes with 1 core each".  The caller frees it. */
char *want_describe(const struct want *want);

struct pool *pool_create(int size);
struct pool *pool_copy(const struct pool *pool);
void pool_destroy(struct pool *pool); /* accepts NULL */
DEFINE_AUTO(pool, struct pool *, pool_destroy)

/* Its ranks are those below its size. */
int pool_size(const struct pool *pool);
void pool_grow(struct pool *pool, int size);

/* The node starts out down.  offer is what may be used of its graph. */
int pool_add_node(struct pool *pool, const struct rset_node *offer,
                  json_t *graph, struct error *err);
void pool_add_property(struct pool *pool, const char *name, int rank);

/* All the others are down. */
void pool_set_up(struct pool *pool, const struct idset *ranks);

/* These are not up, but may be later, and so count as drained ones do. */
void pool_set_absent(struct pool *pool, const struct idset *ranks);

/* These keep their jobs, and get no more.  All the others are undrained. */
void pool_set_drained(struct pool *pool, const struct idset *ranks);

/* Sets want->allowed, which holds until a node or a property is added. */
void pool_resolve(const struct pool *pool, struct want *want);

/* Fails, saying what is short, if the want could not be met even with every
 * node idle and undrained.  One that is down counts only if it may come back.
 * Before the first pool_set_up, anything may fit. */
int pool_check(const struct pool *pool, const struct want *want,
               struct error *err);

/* What keeps a want from being met, that could be in time: drains alone, or
 * nodes that are down and may come. */
enum stall { STALL_NONE, STALL_DRAINED, STALL_DOWN, STALL_KINDS };
enum stall pool_find_stall(const struct pool *pool, const struct want *want);

/* Sorts the nodes that are of any use to it into three empty sets. */
void pool_find_useful(const struct pool *pool, const struct want *want,
                      struct idset *usable, struct idset *drained,
                      struct idset *down);

/* Fills three empty rsets.  A drained node counts as down. */
void pool_describe(const struct pool *pool, struct rset *all, struct rset *down,
                   struct rset *allocated);

/* A new object with nodes, cores and gpus, of the nodes that meet the
 * constraint, which may be NULL.  Each has the counts all, used, free, drained
 * and down.  What is drained or down is never free, but may be in use. */
json_t *pool_count(const struct pool *pool, json_t *constraint);

/* The rest is for searching, and is about the nodes that are usable: up, and
 * not drained. */

struct vacancy {
    struct room free, whole;
};

const struct vacancy *pool_vacancy(const struct pool *pool, int rank);

/* False if the totals alone show that it does not. */
bool pool_may_fit(const struct pool *pool, const struct demand *demand);

/* Shows the nodes with enough free cores for a unit of the demand, until visit
 * returns true, in groups that are built alike and have as many free.  Those
 * with no GPU come first; then those in use, the fullest first, before the idle
 * ones, the smallest first. */
void pool_visit(const struct pool *pool, const struct demand *demand,
                bool (*visit)(void *arg, const struct idset *ranks, bool idle),
                void *arg);

/* Whether a slot would be as local there as if the node were idle. */
bool pool_is_snug(const struct pool *pool, int rank,
                  const struct demand *demand);

/* Adds that many slots, which must fit, of a rank above those taken so far. */
void pool_take(struct pool *pool, int rank, const struct demand *demand,
               int slots, struct rset *taken);

/* Gives an allocation its nodes' properties, and perhaps their graphs. */
void pool_annotate(const struct pool *pool, struct rset *taken, bool graphs);

/* Takes what a job has had since before this pool, even of nodes yet to be
 * added. */
void pool_claim(struct pool *pool, const struct rset *taken);

void pool_give_back(struct pool *pool, const struct rset *taken);

/* Takes back everything. */
void pool_vacate(struct pool *pool);
