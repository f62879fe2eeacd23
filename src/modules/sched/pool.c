#include "modules/sched/pool.h"

#include <utlist.h>

#include "common/base/alloc.h"
#include "modules/sched/locality.h"
#include "modules/sched/nodes.h"

struct pool *pool_create(int size)
{
    struct pool *pool = xcalloc(1, sizeof(*pool));

    pool_grow(pool, size);
    return pool;
}

int pool_size(const struct pool *pool)
{
    return (int)pool->offers.count;
}

void pool_grow(struct pool *pool, int size)
{
    for (int rank = pool_size(pool); rank < size; rank++) {
        pool->nodes = xgrow(pool->nodes, rank, sizeof(*pool->nodes));
        pool->nodes[rank] = (struct node){0};
        rset_add(&pool->offers, rank, "");
    }
}

static void kind_destroy(struct kind *kind)
{
    json_decref(kind->json);
    locality_destroy(kind->locality);
    idset_clear(&kind->ranks);
    for (int cores = 0; cores <= kind->whole.cores; cores++)
        idset_clear(&kind->usable[cores]);
    free(kind->usable);
    free(kind);
}

void pool_destroy(struct pool *pool)
{
    struct kind *kind, *next;

    if (!pool)
        return;
    for (size_t rank = 0; rank < pool->offers.count; rank++) {
        idset_clear(&pool->nodes[rank].free.cores);
        idset_clear(&pool->nodes[rank].free.gpus);
    }
    LL_FOREACH_SAFE (pool->kinds, kind, next)
        kind_destroy(kind);
    rset_clear(&pool->offers);
    idset_clear(&pool->added);
    idset_clear(&pool->up);
    idset_clear(&pool->drained);
    idset_clear(&pool->absent);
    free(pool->nodes);
    free(pool);
}

static int compare_rooms(struct room a, struct room b)
{
    if (a.gpus != b.gpus)
        return a.gpus - b.gpus;
    if (a.cores != b.cores)
        return a.cores - b.cores;
    return (a.memory > b.memory) - (a.memory < b.memory);
}

static struct kind *find_kind(struct pool *pool, json_t *json,
                              struct room whole, struct error *err)
{
    struct kind **link = &pool->kinds;

    for (; *link && compare_rooms((*link)->whole, whole) <= 0;
         link = &(*link)->next)
        if (compare_rooms((*link)->whole, whole) == 0 &&
            json_equal((*link)->json, json))
            return *link;
    struct graph *graph = graph_decode(json, err);
    if (!graph)
        return NULL;
    struct kind *kind = xmalloc(sizeof(*kind));
    *kind =
        (struct kind){json_incref(json), locality_create(graph), whole,
                      .usable = xcalloc(whole.cores + 1, sizeof(struct idset)),
                      .next = *link};
    return *link = kind;
}

/* Adds a node to the indexes (sign 1), or takes it out (-1). */

static void index_node(struct pool *pool, int rank, int sign)
{
    const struct node *node = &pool->nodes[rank];
    struct room free = node->vacancy.free;

    if (!node->usable)
        return;
    pool->free_cores += (int64_t)sign * free.cores;
    pool->free_gpus += (int64_t)sign * free.gpus;
    if (free.cores > 0)
        (sign > 0 ? idset_add : idset_remove)(&node->kind->usable[free.cores],
                                              rank);
}

/* Every change to a node goes between these two, to keep the indexes true. */
static struct node *begin_change(struct pool *pool, int rank)
{
    index_node(pool, rank, -1);
    return &pool->nodes[rank];
}

static void end_change(struct pool *pool, int rank)
{
    pool->nodes[rank].vacancy.free = room_of(&pool->nodes[rank].free);
    index_node(pool, rank, 1);
}

static void set_free(struct pool *pool, int rank, const struct rset_node *free)
{
    rset_node_assign(&begin_change(pool, rank)->free, free);
    end_change(pool, rank);
}

static void add_share(struct rset_node *node, const struct rset_node *share)
{
    idset_unite(&node->cores, &share->cores);
    idset_unite(&node->gpus, &share->gpus);
    node->memory += share->memory;
}

static void remove_share(struct rset_node *node, const struct rset_node *share)
{
    idset_subtract(&node->cores, &share->cores);
    idset_subtract(&node->gpus, &share->gpus);
    node->memory -= share->memory;
}

static void withdraw(struct pool *pool, int rank, const struct rset_node *share)
{
    remove_share(&begin_change(pool, rank)->free, share);
    end_change(pool, rank);
}

int pool_add_node(struct pool *pool, const struct rset_node *offer,
                  json_t *graph, struct error *err)
{
    struct rset_node *kept = rset_find(&pool->offers, offer->rank);

    if (!kept || idset_has(&pool->added, offer->rank))
        return fail(err, "rank %d is not a new node", offer->rank);
    struct kind *kind = find_kind(pool, graph, room_of(offer), err);
    if (!kind)
        return -1;

    struct rset_node claimed = pool->nodes[offer->rank].free;
    pool->nodes[offer->rank] =
        (struct node){kind, .vacancy.whole = kind->whole};
    idset_add(&kind->ranks, offer->rank);
    idset_add(&pool->added, offer->rank);
    free(kept->host);
    kept->host = xstrdup(offer->host);
    rset_node_assign(kept, offer);
    set_free(pool, offer->rank, offer);
    withdraw(pool, offer->rank, &claimed);
    idset_clear(&claimed.cores);
    idset_clear(&claimed.gpus);
    return 0;
}

void pool_add_property(struct pool *pool, const char *name, int rank)
{
    AUTO(idset) struct idset ranks = {0};

    idset_add(&ranks, rank);
    rset_add_property(&pool->offers, name, &ranks);
}

static void update_usable(struct pool *pool)
{
    IDSET_FOREACH (rank, &pool->added) {
        bool usable =
            idset_has(&pool->up, rank) && !idset_has(&pool->drained, rank);
        if (usable != pool->nodes[rank].usable) {
            begin_change(pool, rank)->usable = usable;
            end_change(pool, rank);
        }
    }
}

void pool_set_up(struct pool *pool, const struct idset *ranks)
{
    idset_assign(&pool->up, ranks);
    idset_intersect(&pool->up, &pool->added);
    update_usable(pool);
    pool->settled = true;
}

void pool_set_absent(struct pool *pool, const struct idset *ranks)
{
    idset_assign(&pool->absent, ranks);
}

void pool_set_drained(struct pool *pool, const struct idset *ranks)
{
    idset_assign(&pool->drained, ranks);
    update_usable(pool);
}

struct pool *pool_copy(const struct pool *pool)
{
    struct pool *copy = pool_create(pool_size(pool));

    IDSET_FOREACH (rank, &pool->added) {
        const struct node *node = &pool->nodes[rank];
        pool_add_node(copy, &pool->offers.nodes[rank], node->kind->json, NULL);
        set_free(copy, rank, &node->free);
    }
    rset_inherit_properties(&copy->offers, &pool->offers);
    pool_set_drained(copy, &pool->drained);
    pool_set_up(copy, &pool->up);
    pool_set_absent(copy, &pool->absent);
    copy->has_claims = pool->has_claims;
    return copy;
}

const struct vacancy *pool_vacancy(const struct pool *pool, int rank)
{
    return &pool->nodes[rank].vacancy;
}

bool pool_may_fit(const struct pool *pool, const struct demand *demand)
{
    int64_t slots = demand_total_slots(demand);

    return slots * demand->cores <= pool->free_cores &&
           slots * demand->gpus <= pool->free_gpus;
}

void pool_visit(const struct pool *pool, const struct demand *demand,
                bool (*visit)(void *arg, const struct idset *ranks, bool idle),
                void *arg)
{
    static const struct {
        bool gpus, idle;
    } rounds[] = {{false, false}, {false, true}, {true, false}, {true, true}};

    for (size_t i = 0; i < ARRAY_SIZE(rounds); i++) {
        bool idle = rounds[i].idle;
        for (const struct kind *kind = pool->kinds; kind; kind = kind->next) {
            if ((kind->whole.gpus > 0) != rounds[i].gpus ||
                units_in(kind, demand) == 0)
                continue;
            int all = kind->whole.cores;
            int least =
                room_for(demand->nodes ? demand->slots : 1, kind->whole, demand)
                    .cores;
            for (int cores = idle ? all : least; cores < all + idle; cores++)
                if (!idset_empty(&kind->usable[cores]) &&
                    visit(arg, &kind->usable[cores], idle))
                    return;
        }
    }
}

bool pool_is_snug(const struct pool *pool, int rank,
                  const struct demand *demand)
{
    const struct node *node = &pool->nodes[rank];

    return locality_span(node->kind->locality, demand, &node->free) ==
           locality_span(node->kind->locality, demand,
                         &pool->offers.nodes[rank]);
}

void pool_take(struct pool *pool, int rank, const struct demand *demand,
               int slots, struct rset *taken)
{
    struct node *node = begin_change(pool, rank);
    struct rset_node *share =
        rset_add(taken, rank, pool->offers.nodes[rank].host);

    if (demand->exclusive) {
        rset_node_assign(share, &node->free);
        idset_clear(&node->free.cores);
        idset_clear(&node->free.gpus);
    } else {
        locality_choose(node->kind->locality, demand, slots, &node->free,
                        share);
    }
    share->memory = room_for(slots, node->kind->whole, demand).memory;
    share->others_gpus =
        idset_empty(&share->gpus) &&
        (node->kind->whole.gpus > 0 || pool->offers.nodes[rank].others_gpus);
    node->free.memory -= share->memory;
    end_change(pool, rank);
}

void pool_annotate(const struct pool *pool, struct rset *taken, bool graphs)
{
    rset_inherit_properties(taken, &pool->offers);
    taken->graphs = graphs ? json_array() : NULL;
    for (const struct kind *kind = pool->kinds; graphs && kind;
         kind = kind->next) {
        AUTO(idset) struct idset ranks = {0};
        rset_get_ranks(taken, &ranks);
        idset_intersect(&ranks, &kind->ranks);
        if (!idset_empty(&ranks))
            json_array_append_new(taken->graphs, xpack("{s:o s:O}", "ranks",
                                                       idset_to_json(&ranks),
                                                       "graph", kind->json));
    }
}

void pool_claim(struct pool *pool, const struct rset *taken)
{
    for (size_t i = 0; i < taken->count; i++) {
        const struct rset_node *share = &taken->nodes[i];
        if (pool->nodes[share->rank].kind)
            withdraw(pool, share->rank, share);
        else
            add_share(&pool->nodes[share->rank].free, share);
    }
    pool->has_claims = true;
}

void pool_give_back(struct pool *pool, const struct rset *taken)
{
    for (size_t i = 0; i < taken->count; i++) {
        const struct rset_node *share = &taken->nodes[i];
        const struct rset_node *offer = &pool->offers.nodes[share->rank];
        if (!pool->nodes[share->rank].kind) {
            remove_share(&pool->nodes[share->rank].free, share);
            continue;
        }
        struct node *node = begin_change(pool, share->rank);
        add_share(&node->free, share);
        if (pool->has_claims) { /* the node may have offered more back then */
            idset_intersect(&node->free.cores, &offer->cores);
            idset_intersect(&node->free.gpus, &offer->gpus);
        }
        end_change(pool, share->rank);
    }
}

void pool_vacate(struct pool *pool)
{
    IDSET_FOREACH (rank, &pool->added)
        set_free(pool, rank, &pool->offers.nodes[rank]);
}
