#include "modules/sched/pool.h"

#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/topology/graph.h"

/* Nodes that have equal graphs, and offer as much of them. */
struct kind {
    json_t *json;
    struct graph *graph;
    int ncores, ngpus;
    int count; /* of those that are up */
    struct kind *next;
};

struct node {
    struct kind *kind; /* NULL until it has been added */
    char *host;
    struct idset cores, gpus, free_cores, free_gpus;
    bool up;
};

struct pool {
    struct node *nodes; /* by rank */
    int size, up;
    bool settled; /* we have been told which are up */
    struct kind *kinds;
    /* Of the nodes that are up, so that a search skips the full ones. */
    struct idset open; /* with a free core */
    struct idset idle; /* with no job */
    int64_t free_cores;
};

struct pool *pool_create(int size)
{
    struct pool *pool = xcalloc(1, sizeof(*pool));

    pool->size = size;
    pool->nodes = xcalloc(size, sizeof(*pool->nodes));
    return pool;
}

void pool_destroy(struct pool *pool)
{
    struct kind *kind, *next;

    if (!pool)
        return;
    for (struct node *node = pool->nodes; node < pool->nodes + pool->size;
         node++) {
        free(node->host);
        idset_clear(&node->cores);
        idset_clear(&node->gpus);
        idset_clear(&node->free_cores);
        idset_clear(&node->free_gpus);
    }
    LL_FOREACH_SAFE (pool->kinds, kind, next) {
        json_decref(kind->json);
        graph_destroy(kind->graph);
        free(kind);
    }
    idset_clear(&pool->open);
    idset_clear(&pool->idle);
    free(pool->nodes);
    free(pool);
}

static struct kind *find_kind(struct pool *pool, json_t *json, int ncores,
                              int ngpus, struct error *err)
{
    struct kind *kind;

    LL_FOREACH (pool->kinds, kind)
        if (kind->ncores == ncores && kind->ngpus == ngpus &&
            json_equal(kind->json, json))
            return kind;
    struct graph *graph = graph_decode(json, err);
    if (!graph)
        return NULL;
    kind = xmalloc(sizeof(*kind));
    *kind = (struct kind){json_incref(json), graph, ncores, ngpus};
    LL_PREPEND(pool->kinds, kind);
    return kind;
}

int pool_add_node(struct pool *pool, const struct rset_node *offer,
                  json_t *graph, struct error *err)
{
    if (offer->rank < 0 || offer->rank >= pool->size ||
        pool->nodes[offer->rank].kind)
        return fail(err, "rank %d is not a new node", offer->rank);
    struct kind *kind = find_kind(pool, graph, idset_count(&offer->cores),
                                  idset_count(&offer->gpus), err);
    if (!kind)
        return -1;

    struct node *node = &pool->nodes[offer->rank];
    node->kind = kind;
    node->host = xstrdup(offer->host);
    idset_assign(&node->cores, &offer->cores);
    idset_assign(&node->free_cores, &offer->cores);
    idset_assign(&node->gpus, &offer->gpus);
    idset_assign(&node->free_gpus, &offer->gpus);
    return 0;
}

/* Every change to a node goes between these two, which keep the
 * indexes true. */

static struct node *begin_change(struct pool *pool, int rank)
{
    struct node *node = &pool->nodes[rank];

    if (node->up)
        pool->free_cores -= idset_count(&node->free_cores);
    return node;
}

static void end_change(struct pool *pool, int rank)
{
    const struct node *node = &pool->nodes[rank];
    int free_cores = node->up ? idset_count(&node->free_cores) : 0;

    pool->free_cores += free_cores;
    (free_cores > 0 ? idset_add : idset_remove)(&pool->open, rank);
    (free_cores > 0 && free_cores == node->kind->ncores
         ? idset_add
         : idset_remove)(&pool->idle, rank);
}

void pool_set_up(struct pool *pool, const struct idset *ranks)
{
    for (int rank = 0; rank < pool->size; rank++) {
        struct node *node = begin_change(pool, rank);
        bool up = node->kind && idset_has(ranks, rank);
        if (node->kind && up != node->up) {
            node->kind->count += up ? 1 : -1;
            pool->up += up ? 1 : -1;
        }
        node->up = up;
        end_change(pool, rank);
    }
    pool->settled = true;
}

static int count_slots(const struct demand *demand, int cores, int gpus)
{
    int slots = cores / demand->cores;
    return demand->gpus ? MIN(slots, gpus / demand->gpus) : slots;
}

/* "2 cores and 1 GPU", for this many slots. */
static char *describe_slots(const struct demand *demand, long long slots)
{
    long long cores = slots * demand->cores, gpus = slots * demand->gpus;

    if (!gpus)
        return xasprintf("%lld core%s", cores, plural(cores));
    return xasprintf("%lld core%s and %lld GPU%s", cores, plural(cores), gpus,
                     plural(gpus));
}

int pool_check(const struct pool *pool, const struct demand *demand,
               struct error *err)
{
    long long nodes = 0, slots = 0;
    const struct kind *kind;

    LL_FOREACH (pool->kinds, kind) {
        int each = count_slots(demand, kind->ncores, kind->ngpus);
        slots += (long long)each * kind->count;
        nodes += each >= demand->slots ? kind->count : 0;
    }
    if (!pool->settled ||
        (demand->nodes ? nodes >= demand->nodes : slots >= demand->slots))
        return 0;

    AUTO(free) char *unit =
        describe_slots(demand, demand->nodes ? demand->slots : 1);
    int wanted = demand->nodes ? demand->nodes : demand->slots;
    long long found = demand->nodes ? nodes : slots;
    const char *what = demand->nodes ? "node" : "slot";
    int down = pool->size - pool->up;
    AUTO(free) char *aside = down ? xasprintf(" (%d of its nodes %s down)",
                                              down, down == 1 ? "is" : "are")
                                  : NULL;
    return fail_code(
        err, EOVERFLOW,
        "unsatisfiable request: it needs %d %s%s with %s%s, but the "
        "instance has %lld such %s%s%s",
        wanted, what, plural(wanted), unit, wanted > 1 ? " each" : "", found,
        what, plural(found), aside ? aside : "");
}

/* How many of the slots still wanted this node would take. */
static int slots_for(const struct node *node, const struct demand *demand,
                     int wanted)
{
    int room = count_slots(demand, idset_count(&node->free_cores),
                           idset_count(&node->free_gpus));

    if (demand->nodes)
        return room >= demand->slots ? demand->slots : 0;
    return MIN(room, wanted);
}

static void take_from(struct pool *pool, int rank, const struct demand *demand,
                      int slots, struct rset *taken)
{
    struct node *node = begin_change(pool, rank);
    struct rset_node *share = rset_add(taken, rank, node->host);
    int cores = demand->exclusive ? node->kind->ncores : slots * demand->cores;
    int gpus = demand->exclusive ? node->kind->ngpus : slots * demand->gpus;

    graph_choose_cores(node->kind->graph, cores, &node->free_cores,
                       &share->cores);
    while (gpus-- > 0) {
        int gpu = idset_next(&node->free_gpus, IDSET_NONE);
        idset_remove(&node->free_gpus, gpu);
        idset_add(&share->gpus, gpu);
    }
    end_change(pool, rank);
}

/* Walks the candidates, and takes from them unless taken is NULL.  Returns
 * whether they have enough. */
static bool walk(struct pool *pool, const struct demand *demand,
                 struct rset *taken)
{
    int wanted = demand_total_slots(demand);

    IDSET_FOREACH (rank, demand->exclusive ? &pool->idle : &pool->open) {
        int slots = slots_for(&pool->nodes[rank], demand, wanted);
        if (slots > 0 && taken)
            take_from(pool, rank, demand, slots, taken);
        if ((wanted -= slots) == 0)
            return true;
    }
    return false;
}

bool pool_take(struct pool *pool, const struct demand *demand,
               struct rset *taken)
{
    int slots = demand_total_slots(demand);

    if ((int64_t)slots * demand->cores > pool->free_cores ||
        !walk(pool, demand, NULL))
        return false;
    taken->nslots = slots;
    return walk(pool, demand, taken);
}

void pool_give_back(struct pool *pool, const struct rset *taken)
{
    for (size_t i = 0; i < taken->count; i++) {
        const struct rset_node *share = &taken->nodes[i];
        struct node *node = begin_change(pool, share->rank);
        idset_unite(&node->free_cores, &share->cores);
        idset_unite(&node->free_gpus, &share->gpus);
        end_change(pool, share->rank);
    }
}

static struct rset_node *add_whole(struct rset *rset, const struct pool *pool,
                                   int rank)
{
    const struct node *node = &pool->nodes[rank];
    struct rset_node *whole = rset_add(rset, rank, node->host);

    idset_assign(&whole->cores, &node->cores);
    idset_assign(&whole->gpus, &node->gpus);
    return whole;
}

void pool_describe(const struct pool *pool, struct rset *all, struct rset *down,
                   struct rset *allocated)
{
    for (int rank = 0; rank < pool->size; rank++) {
        const struct node *node = &pool->nodes[rank];
        if (!node->kind)
            continue;
        add_whole(all, pool, rank);
        if (!node->up)
            add_whole(down, pool, rank);
        if (!idset_equal(&node->cores, &node->free_cores)) {
            struct rset_node *used = add_whole(allocated, pool, rank);
            idset_subtract(&used->cores, &node->free_cores);
            idset_subtract(&used->gpus, &node->free_gpus);
        }
    }
}
