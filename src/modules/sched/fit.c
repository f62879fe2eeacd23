/* fit.c - whether a want could ever be met, and if not, why. */
#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/constraint.h"
#include "common/format/memory.h"
#include "modules/sched/nodes.h"

void pool_resolve(const struct pool *pool, struct want *want)
{
    idset_clear(&want->allowed);
    if (want->constraint)
        constraint_select(want->constraint, &pool->offers, &want->allowed);
}

/* Each takes in the one before. */
enum scope { USABLE, UP, EVER };

/* In those nodes, were they idle. */
static long long count_units(const struct pool *pool, const struct want *want,
                             enum scope scope)
{
    long long units = 0;
    const struct kind *kind;

    LL_FOREACH (pool->kinds, kind) {
        AUTO(idset) struct idset ranks = {0};
        idset_assign(&ranks, &pool->up);
        if (scope == EVER)
            idset_unite(&ranks, &pool->absent);
        else if (scope == USABLE)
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
    long long nodes = count_units(pool, &whole, EVER);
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
    long long found = count_units(pool, want, EVER);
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

enum stall pool_find_stall(const struct pool *pool, const struct want *want)
{
    int wanted = demand_units(&want->demand);

    if ((idset_empty(&pool->drained) && idset_empty(&pool->absent)) ||
        count_units(pool, want, USABLE) >= wanted)
        return STALL_NONE;
    if (count_units(pool, want, UP) >= wanted)
        return STALL_DRAINED;
    return awaits_unknown(pool) || count_units(pool, want, EVER) >= wanted
               ? STALL_DOWN
               : STALL_NONE;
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
