#include "modules/sched/pool.h"

#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/constraint.h"
#include "common/format/memory.h"
#include "modules/sched/locality.h"

/* Nodes that have equal graphs, and offer as much of them. */
struct kind {
    json_t *json;
    struct locality *locality;
    struct room whole;
    struct idset ranks;
    struct idset *usable; /* by how many cores they have free */
    struct kind *next;
};

struct node {
    struct kind *kind; /* NULL until it has been added */
    /* With no rank or host.  Until it has been added, this is what is claimed.
     */
    struct rset_node free;
    struct vacancy vacancy;
    bool usable;
};

struct pool {
    struct rset offers; /* has every rank, so a rank is an index */
    struct node *nodes; /* by rank */
    struct kind *kinds; /* the smallest first */
    struct idset added, up, drained;
    struct idset absent; /* not up, but they may come */
    bool has_claims;
    bool settled;                  /* we have been told which are up */
    int64_t free_cores, free_gpus; /* of the usable nodes */
};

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

/* Every change to a node goes between these two, which keep the
 * indexes true. */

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

static int units_in(const struct kind *kind, const struct demand *demand)
{
    return room_units(kind->whole, kind->whole, demand);
}

/* In the nodes that are usable, were they idle; or in all that may become so.
 */
static long long count_units(const struct pool *pool, const struct want *want,
                             bool ever)
{
    long long units = 0;
    const struct kind *kind;

    LL_FOREACH (pool->kinds, kind) {
        AUTO(idset) struct idset ranks = {0};
        idset_assign(&ranks, &pool->up);
        if (ever)
            idset_unite(&ranks, &pool->absent);
        else
            idset_subtract(&ranks, &pool->drained);
        idset_intersect(&ranks, &kind->ranks);
        keep_allowed(&ranks, want);
        units += (long long)units_in(kind, &want->demand) * idset_count(&ranks);
    }
    return units;
}

char *want_describe(const struct want *want)
{
    const struct demand *demand = &want->demand;
    long long slots = demand->nodes ? demand->slots : 1;
    long long cores = slots * demand->cores, gpus = slots * demand->gpus;
    int units = demand_units(demand);
    struct buffer text = {0};

    buffer_printf(&text, "%d %s%s with %lld core%s", units,
                  demand->nodes ? "node" : "slot", plural(units), cores,
                  plural(cores));
    if (gpus)
        buffer_printf(&text, " and %lld GPU%s", gpus, plural(gpus));
    if (units > 1)
        buffer_printf(&text, " each");
    if (demand->node_memory || demand->core_memory) {
        AUTO(free) char *memory =
            memory_encode(demand->node_memory + demand->core_memory);
        buffer_printf(&text, "%s and %s of memory%s", units > 1 ? "," : "",
                      memory,
                      !demand->core_memory ? units > 1 ? " a node" : ""
                      : demand->exclusive  ? " for every core of the node"
                                           : " a core");
    }
    return buffer_finish(&text);
}

/* What else may be why a want never fits: "" or a remark in brackets.  The
 * ranks are those that it is allowed. */
static char *remark_on(const struct pool *pool, const struct want *want,
                       const struct idset *ranks)
{
    int down = idset_count(ranks) - idset_count_common(ranks, &pool->up);
    const struct demand *demand = &want->demand;
    const struct kind *kind;
    int64_t most_memory = 0;
    int most_cores = 0;

    if (down > 0)
        return xasprintf(" (%d of its nodes %s down)", down,
                         down == 1 ? "is" : "are");
    LL_FOREACH (pool->kinds, kind) {
        if (idset_count_common(ranks, &kind->ranks) == 0)
            continue;
        most_cores = MAX(most_cores, kind->whole.cores);
        most_memory = MAX(most_memory, kind->whole.memory);
    }
    if (most_cores > 0 &&
        (int64_t)demand->cores * (demand->nodes ? demand->slots : 1) >
            most_cores)
        return xasprintf(" (the most cores that a node has is %d)", most_cores);
    if (!demand->node_memory && !demand->core_memory)
        return xstrdup("");
    AUTO(free) char *memory = memory_encode(most_memory);
    return xasprintf(" (the most memory that a node has is %s)", memory);
}

/* Nothing is known of a node that has yet to come for the first time. */
static bool awaits_unknown(const struct pool *pool)
{
    return idset_count_common(&pool->absent, &pool->added) <
           idset_count(&pool->absent);
}

/* A job that uses the mapper may have more tasks than cores, on whole nodes.
 * Returns how to ask for that, or "" if it would not help. */
static char *suggest_oversubscribing(const struct pool *pool,
                                     const struct want *want)
{
    const struct demand *demand = &want->demand;
    struct want whole = *want;

    whole.demand.nodes = MAX(demand->nodes, 1);
    whole.demand.slots = 1;
    whole.demand.exclusive = true;
    long long nodes = count_units(pool, &whole, true);
    if (!demand->graphs || demand->gpus || nodes < whole.demand.nodes)
        return xstrdup("");
    return xasprintf(
        "; -N%lld and --map-by with :oversubscribe would allow it%s",
        demand->nodes ?: MIN(nodes, demand->slots),
        demand->cores > 1 ? ", with --bind-to core:overload-allowed" : "");
}

int pool_check(const struct pool *pool, const struct want *want,
               struct error *err)
{
    long long found = count_units(pool, want, true);
    AUTO(idset) struct idset ranks = {0};

    if (!pool->settled || awaits_unknown(pool) ||
        found >= demand_units(&want->demand))
        return 0;
    AUTO(free) char *constraint = constraint_describe(want->constraint);
    idset_assign(&ranks, &pool->added);
    keep_allowed(&ranks, want);
    if (want->constraint && idset_empty(&ranks))
        return fail_code(err, EOVERFLOW,
                         "unsatisfiable request: no node meets '%s'",
                         constraint);

    AUTO(free) char *needs = want_describe(want);
    AUTO(free) char *where =
        want->constraint ? xasprintf(" meeting '%s'", constraint) : NULL;
    AUTO(free) char *aside = remark_on(pool, want, &ranks);
    AUTO(free) char *advice = suggest_oversubscribing(pool, want);
    return fail_code(err, EOVERFLOW,
                     "unsatisfiable request: it needs %s, but the instance has "
                     "%lld such %s%s%s%s%s",
                     needs, found, want->demand.nodes ? "node" : "slot",
                     plural(found), where ? where : "", aside, advice);
}

bool pool_needs_drained(const struct pool *pool, const struct want *want)
{
    int wanted = demand_units(&want->demand);

    return (!idset_empty(&pool->drained) || !idset_empty(&pool->absent)) &&
           count_units(pool, want, false) < wanted &&
           (awaits_unknown(pool) || count_units(pool, want, true) >= wanted);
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
    idset_assign(down, &pool->absent);
    idset_subtract(down, &pool->added);
    idset_unite(down, usable);
    idset_subtract(down, &pool->up);
    idset_subtract(usable, down);
    idset_assign(drained, usable);
    idset_intersect(drained, &pool->drained);
    idset_subtract(usable, drained);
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
