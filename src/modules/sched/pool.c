#include "modules/sched/pool.h"

#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/constraint.h"
#include "common/topology/graph.h"

/* Nodes that have equal graphs, and offer as much of them. */
struct kind {
    json_t *json;
    struct graph *graph;
    int ncores, ngpus;
    struct idset ranks;
    struct kind *next;
};

struct node {
    struct kind *kind; /* NULL until it has been added */
    struct idset free_cores, free_gpus;
    bool usable; /* up, and not drained */
};

struct pool {
    struct rset offers; /* has every rank, so a rank is an index */
    struct node *nodes; /* by rank */
    struct kind *kinds;
    struct idset added, up, drained;
    bool settled; /* we have been told which are up */
    /* Of the usable nodes, so that a search skips the full ones. */
    struct idset open; /* with a free core */
    struct idset idle; /* with no job */
    int64_t free_cores;
};

struct pool *pool_create(int size)
{
    struct pool *pool = xcalloc(1, sizeof(*pool));

    pool->nodes = xcalloc(size, sizeof(*pool->nodes));
    for (int rank = 0; rank < size; rank++)
        rset_add(&pool->offers, rank, "");
    return pool;
}

void pool_destroy(struct pool *pool)
{
    struct kind *kind, *next;

    if (!pool)
        return;
    for (size_t rank = 0; rank < pool->offers.count; rank++) {
        idset_clear(&pool->nodes[rank].free_cores);
        idset_clear(&pool->nodes[rank].free_gpus);
    }
    LL_FOREACH_SAFE (pool->kinds, kind, next) {
        json_decref(kind->json);
        graph_destroy(kind->graph);
        idset_clear(&kind->ranks);
        free(kind);
    }
    rset_clear(&pool->offers);
    idset_clear(&pool->added);
    idset_clear(&pool->up);
    idset_clear(&pool->drained);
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
    struct rset_node *kept = rset_find(&pool->offers, offer->rank);

    if (!kept || idset_has(&pool->added, offer->rank))
        return fail(err, "rank %d is not a new node", offer->rank);
    struct kind *kind = find_kind(pool, graph, idset_count(&offer->cores),
                                  idset_count(&offer->gpus), err);
    if (!kind)
        return -1;

    struct node *node = &pool->nodes[offer->rank];
    node->kind = kind;
    idset_add(&kind->ranks, offer->rank);
    idset_add(&pool->added, offer->rank);
    free(kept->host);
    kept->host = xstrdup(offer->host);
    idset_assign(&kept->cores, &offer->cores);
    idset_assign(&node->free_cores, &offer->cores);
    idset_assign(&kept->gpus, &offer->gpus);
    idset_assign(&node->free_gpus, &offer->gpus);
    return 0;
}

void pool_add_property(struct pool *pool, const char *name, int rank)
{
    AUTO(idset) struct idset ranks = {0};

    idset_add(&ranks, rank);
    rset_add_property(&pool->offers, name, &ranks);
}

/* Every change to a node goes between these two, which keep the
 * indexes true. */

static struct node *begin_change(struct pool *pool, int rank)
{
    struct node *node = &pool->nodes[rank];

    if (node->usable)
        pool->free_cores -= idset_count(&node->free_cores);
    return node;
}

static void end_change(struct pool *pool, int rank)
{
    const struct node *node = &pool->nodes[rank];
    int free_cores = node->usable ? idset_count(&node->free_cores) : 0;

    pool->free_cores += free_cores;
    (free_cores > 0 ? idset_add : idset_remove)(&pool->open, rank);
    (free_cores > 0 && free_cores == node->kind->ncores
         ? idset_add
         : idset_remove)(&pool->idle, rank);
}

static void update_usable(struct pool *pool)
{
    IDSET_FOREACH (rank, &pool->added) {
        begin_change(pool, rank)->usable =
            idset_has(&pool->up, rank) && !idset_has(&pool->drained, rank);
        end_change(pool, rank);
    }
}

void pool_set_up(struct pool *pool, const struct idset *ranks)
{
    idset_assign(&pool->up, ranks);
    idset_intersect(&pool->up, &pool->added);
    update_usable(pool);
    pool->settled = true;
}

void pool_set_drained(struct pool *pool, const struct idset *ranks)
{
    idset_assign(&pool->drained, ranks);
    update_usable(pool);
}

void pool_resolve(const struct pool *pool, struct want *want)
{
    idset_clear(&want->allowed);
    if (want->constraint)
        constraint_select(want->constraint, &pool->offers, &want->allowed);
}

static void keep_allowed(struct idset *ranks, const struct want *want)
{
    if (want->constraint)
        idset_intersect(ranks, &want->allowed);
}

static int count_slots(const struct demand *demand, int cores, int gpus)
{
    int slots = cores / demand->cores;
    return demand->gpus ? MIN(slots, gpus / demand->gpus) : slots;
}

/* A demand is counted in units: nodes if it gives their number, or slots. */
static int units_wanted(const struct demand *demand)
{
    return demand->nodes ? demand->nodes : demand->slots;
}

static int units_in(const struct kind *kind, const struct demand *demand)
{
    int slots = count_slots(demand, kind->ncores, kind->ngpus);
    return demand->nodes ? slots >= demand->slots : slots;
}

/* In the nodes that are up, were they idle.  `except` may be NULL. */
static long long count_units(const struct pool *pool, const struct want *want,
                             const struct idset *except)
{
    long long units = 0;
    const struct kind *kind;

    LL_FOREACH (pool->kinds, kind) {
        AUTO(idset) struct idset ranks = {0};
        idset_assign(&ranks, &kind->ranks);
        idset_intersect(&ranks, &pool->up);
        keep_allowed(&ranks, want);
        if (except)
            idset_subtract(&ranks, except);
        units += (long long)units_in(kind, &want->demand) * idset_count(&ranks);
    }
    return units;
}

char *want_describe(const struct want *want)
{
    const struct demand *demand = &want->demand;
    long long slots = demand->nodes ? demand->slots : 1;
    long long cores = slots * demand->cores, gpus = slots * demand->gpus;
    int units = units_wanted(demand);
    AUTO(free) char *and_gpus =
        gpus ? xasprintf(" and %lld GPU%s", gpus, plural(gpus)) : xstrdup("");

    return xasprintf("%d %s%s with %lld core%s%s%s", units,
                     demand->nodes ? "node" : "slot", plural(units), cores,
                     plural(cores), and_gpus, units > 1 ? " each" : "");
}

int pool_check(const struct pool *pool, const struct want *want,
               struct error *err)
{
    long long found = count_units(pool, want, NULL);
    AUTO(idset) struct idset ranks = {0};

    if (!pool->settled || found >= units_wanted(&want->demand))
        return 0;
    AUTO(free) char *constraint = constraint_describe(want->constraint);
    idset_assign(&ranks, &pool->added);
    keep_allowed(&ranks, want);
    if (want->constraint && idset_empty(&ranks))
        return fail_code(err, EOVERFLOW,
                         "unsatisfiable request: no node meets '%s'",
                         constraint);

    idset_subtract(&ranks, &pool->up);
    int down = idset_count(&ranks);
    AUTO(free) char *needs = want_describe(want);
    AUTO(free) char *where =
        want->constraint ? xasprintf(" meeting '%s'", constraint) : NULL;
    AUTO(free) char *aside = down ? xasprintf(" (%d of its nodes %s down)",
                                              down, down == 1 ? "is" : "are")
                                  : NULL;
    return fail_code(err, EOVERFLOW,
                     "unsatisfiable request: it needs %s, but the instance has "
                     "%lld such %s%s%s%s",
                     needs, found, want->demand.nodes ? "node" : "slot",
                     plural(found), where ? where : "", aside ? aside : "");
}

bool pool_needs_drained(const struct pool *pool, const struct want *want)
{
    int wanted = units_wanted(&want->demand);

    return !idset_empty(&pool->drained) &&
           count_units(pool, want, &pool->drained) < wanted &&
           count_units(pool, want, NULL) >= wanted;
}

void pool_find_useful(const struct pool *pool, const struct want *want,
                      struct idset *usable, struct idset *drained,
                      struct idset *down)
{
    const struct kind *kind;

    LL_FOREACH (pool->kinds, kind)
        if (units_in(kind, &want->demand) > 0)
            idset_unite(usable, &kind->ranks);
    keep_allowed(usable, want);
    idset_assign(down, usable);
    idset_subtract(down, &pool->up);
    idset_subtract(usable, down);
    idset_assign(drained, usable);
    idset_intersect(drained, &pool->drained);
    idset_subtract(usable, drained);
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
    struct rset_node *share =
        rset_add(taken, rank, pool->offers.nodes[rank].host);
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

/* The least rank above this one that has room and is allowed.  The two sets
 * leap over each other's gaps. */
static int next_candidate(const struct pool *pool, const struct want *want,
                          int rank)
{
    const struct idset *roomy =
        want->demand.exclusive ? &pool->idle : &pool->open;

    while ((rank = idset_next(roomy, rank)) != IDSET_NONE && want->constraint &&
           !idset_has(&want->allowed, rank)) {
        if ((rank = idset_next(&want->allowed, rank)) == IDSET_NONE)
            break;
        rank--;
    }
    return rank;
}

/* Walks the candidates, and takes from them unless taken is NULL.  Returns
 * whether they have enough. */
static bool walk(struct pool *pool, const struct want *want, struct rset *taken)
{
    const struct demand *demand = &want->demand;
    int wanted = demand_total_slots(demand);

    for (int rank = IDSET_NONE;
         (rank = next_candidate(pool, want, rank)) != IDSET_NONE;) {
        int slots = slots_for(&pool->nodes[rank], demand, wanted);
        if (slots > 0 && taken)
            take_from(pool, rank, demand, slots, taken);
        if ((wanted -= slots) == 0)
            return true;
    }
    return false;
}

bool pool_take(struct pool *pool, const struct want *want, struct rset *taken)
{
    int slots = demand_total_slots(&want->demand);

    if ((int64_t)slots * want->demand.cores > pool->free_cores ||
        !walk(pool, want, NULL))
        return false;
    taken->nslots = slots;
    walk(pool, want, taken);
    rset_inherit_properties(taken, &pool->offers);
    return true;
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

void pool_describe(const struct pool *pool, struct rset *all, struct rset *down,
                   struct rset *allocated)
{
    AUTO(idset) struct idset unusable = {0}, busy = {0};

    IDSET_FOREACH (rank, &pool->added) {
        const struct node *node = &pool->nodes[rank];
        if (!node->usable)
            idset_add(&unusable, rank);
        if (idset_count(&node->free_cores) < node->kind->ncores)
            idset_add(&busy, rank);
    }
    rset_select(all, &pool->offers, &pool->added);
    rset_select(down, &pool->offers, &unusable);
    rset_select(allocated, &pool->offers, &busy);
    for (size_t i = 0; i < allocated->count; i++) {
        struct rset_node *used = &allocated->nodes[i];
        idset_subtract(&used->cores, &pool->nodes[used->rank].free_cores);
        idset_subtract(&used->gpus, &pool->nodes[used->rank].free_gpus);
    }
}
