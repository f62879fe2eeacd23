/* census.c - how much of the pool is free, in use, drained and down. */
#include "modules/sched/nodes.h"

void pool_describe(const struct pool *pool, struct rset *all, struct rset *down,
                   struct rset *allocated)
{
    AUTO(idset) struct idset unusable = {0}, busy = {0};

    IDSET_FOREACH (rank, &pool->added) {
        const struct node *node = &pool->nodes[rank];
        if (!node->usable)
            idset_add(&unusable, rank);
        if (node->vacancy.free.cores < node->kind->whole.cores)
            idset_add(&busy, rank);
    }
    rset_select(all, &pool->offers, &pool->added);
    rset_select(down, &pool->offers, &unusable);
    rset_select(allocated, &pool->offers, &busy);
    for (size_t i = 0; i < allocated->count; i++) {
        struct rset_node *used = &allocated->nodes[i];
        idset_subtract(&used->cores, &pool->nodes[used->rank].free.cores);
        idset_subtract(&used->gpus, &pool->nodes[used->rank].free.gpus);
        used->memory -= pool->nodes[used->rank].free.memory;
    }
}

struct census {
    json_int_t all, used, free, drained, down;
};

static void count_in(struct census *census, int whole, int unused, bool usable,
                     bool up)
{
    census->all += whole;
    census->used += whole - unused;
    census->free += usable ? unused : 0;
    census->drained += up && !usable ? whole : 0;
    census->down += up ? 0 : whole;
}

static json_t *census_encode(struct census census)
{
    return xpack("{s:I s:I s:I s:I s:I}", "all", census.all, "used",
                 census.used, "free", census.free, "drained", census.drained,
                 "down", census.down);
}

json_t *pool_count(const struct pool *pool, json_t *constraint)
{
    struct census nodes = {0}, cores = {0}, gpus = {0};
    struct want want = {.constraint = constraint};
    AUTO(idset) struct idset ranks = {0};

    pool_resolve(pool, &want);
    idset_assign(&ranks, &pool->added);
    keep_allowed(&ranks, &want);
    idset_clear(&want.allowed);
    IDSET_FOREACH (rank, &ranks) {
        const struct node *node = &pool->nodes[rank];
        struct room whole = node->vacancy.whole, free = node->vacancy.free;
        bool up = node->usable || idset_has(&pool->up, rank);
        count_in(&nodes, 1, free.cores == whole.cores, node->usable, up);
        count_in(&cores, whole.cores, free.cores, node->usable, up);
        count_in(&gpus, whole.gpus, free.gpus, node->usable, up);
    }
    return xpack("{s:o s:o s:o}", "nodes", census_encode(nodes), "cores",
                 census_encode(cores), "gpus", census_encode(gpus));
}
