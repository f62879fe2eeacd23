/* shortage.c - why a placement cannot be made: what is needed, what there is,
 * and what would allow it. */
#include <inttypes.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/topology/placer.h"

#define OVERSUBSCRIBE "--map-by with :oversubscribe would allow it"

/* Of all the hosts together. */
struct supply {
    int nhosts;
    int64_t slots, max_slots, cpus;
    int largest;     /* the most CPUs in one mapped object */
    char hosts[128]; /* "n0 has", or "the 3 hosts have" */
};

static struct supply take_stock(const struct placer *placer)
{
    struct supply supply = {0};
    const char *name = "";

    FOREACH_SITE (i, placer) {
        const struct host *host = &placer->placement->hosts[i];
        const struct objects *objects = placer_objects(placer, i);
        name = host->name;
        supply.nhosts++;
        supply.slots += host->slots;
        supply.max_slots +=
            host->max_slots ? MAX(host->max_slots, host->slots) : INT32_MAX;
        supply.cpus += binder_count_cpus(placer, i, placer_whole(placer, i));
        for (int object = 0; object < objects->count; object++) {
            int cpus = binder_count_cpus(placer, i, objects->threads[object]);
            supply.largest = MAX(supply.largest, cpus);
        }
    }
    if (supply.nhosts == 1)
        snprintf(supply.hosts, sizeof(supply.hosts), "%.100s has", name);
    else
        snprintf(supply.hosts, sizeof(supply.hosts), "the %d hosts have",
                 supply.nhosts);
    return supply;
}

static const char *object_name(const struct map_policy *policy)
{
    return policy->map_level == LEVEL_NODE   ? "host"
           : policy->map_level == LEVEL_NUMA ? "NUMA domain"
                                             : level_name(policy->map_level);
}

static int explain_width(const struct placer *placer,
                         const struct supply *supply, struct error *err)
{
    const struct map_policy *policy = &placer->policy;

    return fail(err,
                "each task needs %d %ss, but no %s offers more than %d; %s",
                policy->pe, placer_cpu_name(placer), object_name(policy),
                supply->largest,
                policy->map_level == LEVEL_NODE
                    ? "ask for fewer with pe=N"
                    : "use --map-by slot, or a larger object");
}

static int explain_density(const struct placer *placer,
                           const struct supply *supply, int count,
                           struct error *err)
{
    const struct map_policy *policy = &placer->policy;

    return fail(err,
                "%d tasks on a %s need %" PRId64
                " %ss, but none offers more than %d; %s--bind-to "
                "%s:overload-allowed would allow it",
                count, object_name(policy), (int64_t)count * MAX(policy->pe, 1),
                placer_cpu_name(placer), supply->largest,
                policy->pe ? "" : "--bind-to none or ",
                level_name(policy->bind_level));
}

static int explain_cpus(const struct placer *placer,
                        const struct supply *supply, int64_t ntasks,
                        struct error *err)
{
    const struct map_policy *policy = &placer->policy;
    int width = MAX(policy->pe, 1);
    AUTO(free) char *usable =
        ntasks * width > supply->cpus
            ? xstrdup("")
            : xasprintf(", of which this mapping reaches only %" PRId64,
                        (int64_t)placer->placement->ntasks * width);

    return fail(err,
                "%" PRId64 " tasks need %" PRId64 " %ss, but %s %" PRId64
                "%s; %s--bind-to %s:overload-allowed would allow it",
                ntasks, ntasks * width, placer_cpu_name(placer), supply->hosts,
                supply->cpus, usable, policy->pe ? "" : "--bind-to none or ",
                level_name(policy->bind_level));
}

static int explain_slots(const struct placer *placer,
                         const struct supply *supply, int64_t ntasks,
                         struct error *err)
{
    bool capped = placer->policy.oversubscribe || ntasks > supply->max_slots;
    int64_t slots = capped ? supply->max_slots : supply->slots;

    if (ntasks <= slots)
        return fail(err,
                    "%" PRId64 " tasks need %" PRId64 " slots, but only %d are "
                    "on the hosts where this mapping puts them; %s",
                    ntasks, ntasks, placer->placement->ntasks,
                    capped ? "raise max_slots" : OVERSUBSCRIBE);
    return fail(
        err, "%" PRId64 " tasks need %" PRId64 " slots, but %s %" PRId64 "%s",
        ntasks, ntasks, supply->hosts, slots,
        capped ? " even if oversubscribed; raise max_slots"
               : "; " OVERSUBSCRIBE);
}

int shortage_explain(const struct placer *placer, int64_t ntasks,
                     struct error *err)
{
    const struct map_policy *policy = &placer->policy;
    struct supply supply = take_stock(placer);
    int64_t named = strategy_count_tasks(placer);
    int64_t wanted = policy->map_by == BY_PPR ? placer->count : ntasks;

    if (policy->map_by >= BY_SEQ)
        return fail(err,
                    "%" PRId64 " tasks need %" PRId64 " slots, but the file "
                    "names %" PRId64 "; add lines, or lower -n",
                    ntasks, ntasks, named);
    if (policy->map_by == BY_PPR && wanted > named)
        return fail(err,
                    "%" PRId64 " tasks need %" PRId64 " slots, but ppr:%d:%s "
                    "makes %" PRId64 " on %" PRId64 " %s%s; raise "
                    "its count, or lower -n",
                    wanted, wanted, policy->per_object,
                    level_name(policy->map_level), named,
                    named / policy->per_object, object_name(policy),
                    plural(named / policy->per_object));
    if (policy->bind_to == BIND_LEVEL && policy->pe > supply.largest)
        return explain_width(placer, &supply, err);
    int together = MIN(policy->per_object, placer->count);
    if (placer->short_of_cpus &&
        (int64_t)together * MAX(policy->pe, 1) > supply.largest)
        return explain_density(placer, &supply, together, err);
    if (placer->short_of_cpus &&
        ntasks <= (policy->oversubscribe ? supply.max_slots : supply.slots))
        return explain_cpus(placer, &supply, ntasks, err);
    return explain_slots(placer, &supply, ntasks, err);
}
