#include "modules/sched/search.h"

#include <limits.h>
#include <sys/param.h>

#include "common/base/alloc.h"

struct pick {
    int rank, slots;
};

struct search {
    const struct pool *pool;
    const struct want *want;
    struct terms terms;
    struct demand demand;
    bool busy_only, snug_only;
    int wanted, patience; /* slots and refusals to go */
    struct pick *picks;
    size_t count;
};

static int next_allowed(const struct search *search, const struct idset *ranks,
                        int rank)
{
    return search->want->constraint
               ? idset_next_common(ranks, &search->want->allowed, rank)
               : idset_next(ranks, rank);
}

/* How many of the slots still wanted the node may take. */
static int slots_for(const struct search *search, int rank)
{
    const struct vacancy *vacancy = pool_vacancy(search->pool, rank);
    const struct demand *demand = &search->demand;
    int most = demand->nodes ? demand->slots : search->wanted;
    int slots = MIN(most, room_slots(vacancy->free, vacancy->whole, demand));

    for (size_t i = 0; i < search->terms.nplans && slots > 0; i++)
        slots = plan_allow(search->terms.plans[i], rank, demand, slots);
    if ((demand->nodes && slots < most) ||
        (search->snug_only && !pool_is_snug(search->pool, rank, demand)))
        return 0;
    return slots;
}

static void pick(struct search *search, int rank, int slots)
{
    for (size_t i = 0; i < search->terms.nplans; i++)
        plan_spend(search->terms.plans[i], rank, &search->demand, slots);
    search->picks = xgrow(search->picks, search->count, sizeof(struct pick));
    search->picks[search->count++] = (struct pick){rank, slots};
    search->wanted -= slots;
}

/* The idle nodes of a group differ only in which plans have a use for them.
 * Returns the last rank up to which they are like this one. */
static int last_alike(const struct search *search, int rank)
{
    int last = IDSET_MAX;

    for (size_t i = 0; i < search->terms.nplans; i++)
        last = MIN(last,
                   idset_last_alike(plan_ranks(search->terms.plans[i]), rank));
    return last;
}

static bool search_group(void *arg, const struct idset *ranks, bool idle)
{
    struct search *search = arg;

    for (int rank = IDSET_NONE;
         search->wanted > 0 && (idle || search->patience > 0) &&
         (rank = next_allowed(search, ranks, rank)) != IDSET_NONE;) {
        int slots = slots_for(search, rank);
        if (idle && search->busy_only)
            return true;
        if (slots > 0)
            pick(search, rank, slots);
        else if (idle)
            rank = last_alike(search, rank);
        else
            search->patience--;
    }
    return search->wanted == 0;
}

static bool attempt(struct search *search)
{
    search->count = 0;
    search->wanted = demand_total_slots(&search->demand);
    search->patience =
        search->busy_only || search->terms.hasty ? SEARCH_PATIENCE : INT_MAX;
    for (size_t i = 0; i < search->terms.nplans; i++)
        plan_begin_trial(search->terms.plans[i]);
    pool_visit(search->pool, &search->demand, search_group, search);
    return search->wanted == 0;
}

static bool find_nodes(struct search *search)
{
    const struct demand *demand = &search->want->demand;

    if (!pool_may_fit(search->pool, demand))
        return false;
    search->demand = *demand;
    if (demand->nodes <= 1 && !demand->exclusive) {
        search->demand.nodes = 1;
        search->busy_only = true;
        search->snug_only = demand->cores > 1 || demand->gpus > 0;
        if (search->snug_only && attempt(search))
            return true;
        search->snug_only = false;
        if (demand->nodes == 0 && demand->slots > 1 && attempt(search))
            return true;
        search->demand.nodes = demand->nodes;
        search->busy_only = false;
    }
    return attempt(search);
}

static int compare_picks(const void *a, const void *b)
{
    return ((const struct pick *)a)->rank - ((const struct pick *)b)->rank;
}

bool search_take(struct pool *pool, const struct want *want, struct terms terms,
                 struct rset *taken)
{
    struct search search = {pool, want, terms};
    bool found = find_nodes(&search);
    AUTO(free) struct pick *picks = search.picks;

    if (!found || !picks)
        return false;
    qsort(picks, search.count, sizeof(*picks), compare_picks);
    for (size_t i = 0; i < search.count; i++)
        pool_take(pool, picks[i].rank, &want->demand, picks[i].slots, taken);
    taken->nslots = demand_total_slots(&want->demand);
    pool_annotate(pool, taken, want->demand.graphs);
    return true;
}

int search_preview(const struct pool *pool, const struct want *want,
                   struct rset *taken, struct error *err)
{
    AUTO(pool) struct pool *copy = pool_copy(pool);

    if (pool_check(pool, want, err) < 0)
        return -1;
    if (search_take(copy, want, (struct terms){0}, taken))
        return 0;
    pool_vacate(copy);
    if (pool_find_stall(copy, want) != STALL_NONE)
        pool_set_drained(copy, &(struct idset){0});
    return search_take(copy, want, (struct terms){0}, taken)
               ? 0
               : fail_code(err, EAGAIN, "the instance is still starting");
}
