#include "modules/sched/plan.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/alloc.h"

struct plan {
    const struct pool *pool;
    const struct timeline *timeline;
    const struct want *want; /* NULL while it rests */
    struct idset ranks;
    const struct tenure *last; /* that it waits for; NULL if there is none */
    struct room *coming; /* by rank: what is held by those up to the last */
    int size;            /* of that */
    long long now, then; /* units: free, and with what is coming */
    long long spent;     /* of the second, in this trial */
};

struct plan *plan_create(const struct pool *pool,
                         const struct timeline *timeline)
{
    struct plan *plan = xmalloc(sizeof(*plan));

    *plan = (struct plan){pool, timeline};
    return plan;
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    idset_clear(&plan->ranks);
    free(plan->coming);
    free(plan);
}

/* The units on a node, were this much more of it free. */
static int units_with(const struct plan *plan, int rank, struct room more)
{
    const struct vacancy *vacancy = pool_vacancy(plan->pool, rank);

    return room_units(room_add(vacancy->free, 1, more), vacancy->whole,
                      &plan->want->demand);
}

static void count_coming(struct plan *plan, const struct tenure *tenure,
                         int sign)
{
    for (size_t i = 0; i < tenure->rset.count; i++) {
        const struct rset_node *share = &tenure->rset.nodes[i];
        if (!idset_has(&plan->ranks, share->rank))
            continue;
        struct room *coming = &plan->coming[share->rank];
        plan->then -= units_with(plan, share->rank, *coming);
        *coming = room_add(*coming, sign, room_of(share));
        plan->then += units_with(plan, share->rank, *coming);
    }
}

static bool step_forward(struct plan *plan)
{
    const struct tenure *next =
        plan->last ? plan->last->next : plan->timeline->first;

    if (next)
        count_coming(plan, plan->last = next, 1);
    return next != NULL;
}

static void step_back(struct plan *plan)
{
    count_coming(plan, plan->last, -1);
    plan->last = plan->last->prev;
}

static bool count_group(void *arg, const struct idset *ranks, bool idle)
{
    struct plan *plan = arg;
    const struct room nothing = {0};

    if (idle) {
        int count = idset_count_common(ranks, &plan->ranks);
        plan->now += (long long)count *
                     units_with(plan, idset_next(ranks, IDSET_NONE), nothing);
        return false;
    }
    for (int rank = IDSET_NONE;
         (rank = idset_next_common(ranks, &plan->ranks, rank)) != IDSET_NONE;)
        plan->now += units_with(plan, rank, nothing);
    return false;
}

void plan_aim(struct plan *plan, const struct want *want)
{
    AUTO(idset) struct idset drained = {0}, down = {0};

    while (plan->last)
        step_back(plan);
    idset_clear(&plan->ranks);
    if (!(plan->want = want))
        return;
    if (plan->size != pool_size(plan->pool)) {
        free(plan->coming);
        plan->size = pool_size(plan->pool);
        plan->coming = xcalloc(plan->size, sizeof(*plan->coming));
    }
    pool_find_useful(plan->pool, want, &plan->ranks, &drained, &down);
    plan->now = 0;
    pool_visit(plan->pool, &want->demand, count_group, plan);
    plan->then = plan->now;
}

void plan_note_pool(struct plan *plan, const struct rset *rset, int sign)
{
    const struct room nothing = {0};

    for (size_t i = 0; plan->want && i < rset->count; i++) {
        int rank = rset->nodes[i].rank;
        if (!idset_has(&plan->ranks, rank))
            continue;
        struct room coming = plan->coming[rank],
                    share = room_of(&rset->nodes[i]);
        plan->now += units_with(plan, rank, nothing) -
                     units_with(plan, rank, room_add(nothing, -sign, share));
        plan->then += units_with(plan, rank, coming) -
                      units_with(plan, rank, room_add(coming, -sign, share));
    }
}

void plan_note_timeline(struct plan *plan, const struct tenure *tenure,
                        int sign)
{
    if (tenure == plan->last)
        step_back(plan);
    else if (plan->last && tenure_precedes(tenure, plan->last))
        count_coming(plan, tenure, sign);
}

bool plan_fits_now(const struct plan *plan)
{
    return plan->now >= demand_units(&plan->want->demand);
}

static long long surplus(const struct plan *plan)
{
    return plan->then - demand_units(&plan->want->demand);
}

double plan_start(struct plan *plan)
{
    while (plan->last && surplus(plan) >= 0)
        step_back(plan);
    while (surplus(plan) < 0)
        if (!step_forward(plan))
            return INFINITY;
    return plan->last ? plan->last->rset.expiration : 0;
}

void plan_begin_trial(struct plan *plan)
{
    plan->spent = 0;
}

/* The units that are not there at the start, if the share is taken. */
static int loss(const struct plan *plan, int rank, struct room share)
{
    struct room coming = plan->coming[rank];

    return units_with(plan, rank, coming) -
           units_with(plan, rank, room_add(coming, -1, share));
}

/* With no known start, any of the jobs may be the next to end.  A share is safe
 * whichever do if, of each resource that it has, it leaves free the most that
 * the want could use on the node. */
static bool is_of_no_use(const struct plan *plan, const struct vacancy *vacancy,
                         struct room share)
{
    const struct demand *demand = &plan->want->demand;
    int slots = room_slots(vacancy->whole, vacancy->whole, demand);
    struct room most =
        room_for(MIN(slots, demand->slots), vacancy->whole, demand);
    struct room left = room_add(vacancy->free, -1, share);

    return left.cores >= most.cores &&
           (!share.gpus || left.gpus >= most.gpus) &&
           (!share.memory || left.memory >= most.memory);
}

static bool allows(const struct plan *plan, int rank,
                   const struct demand *demand, int slots)
{
    const struct vacancy *vacancy = pool_vacancy(plan->pool, rank);
    struct room share = room_for(slots, vacancy->whole, demand);

    return surplus(plan) < 0
               ? is_of_no_use(plan, vacancy, share)
               : plan->spent + loss(plan, rank, share) <= surplus(plan);
}

int plan_allow(const struct plan *plan, int rank, const struct demand *demand,
               int slots)
{
    int allowed = 0;

    if (!idset_has(&plan->ranks, rank) || allows(plan, rank, demand, slots))
        return slots;
    for (int refused = slots; refused - allowed > 1;) {
        int middle = (allowed + refused) / 2;
        if (allows(plan, rank, demand, middle))
            allowed = middle;
        else
            refused = middle;
    }
    return allowed;
}

void plan_spend(struct plan *plan, int rank, const struct demand *demand,
                int slots)
{
    if (idset_has(&plan->ranks, rank))
        plan->spent += loss(
            plan, rank,
            room_for(slots, pool_vacancy(plan->pool, rank)->whole, demand));
}

const struct idset *plan_ranks(const struct plan *plan)
{
    return &plan->ranks;
}
