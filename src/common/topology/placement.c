#include "common/topology/placement.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/format/taskmap.h"
#include "common/topology/placer.h"

void placement_clear(struct placement *placement)
{
    for (int i = 0; i < placement->nkinds; i++)
        hardware_destroy(placement->kinds[i]);
    free(placement->kinds);
    free(placement->kind_of);
    free(placement->tasks);
    free(placement->ranges);
    *placement = (struct placement){0};
}

static int find_kind(struct placement *placement, const struct graph *graph)
{
    for (int kind = placement->nkinds; kind-- > 0;)
        if (placement->kinds[kind]->graph == graph)
            return kind;
    placement->kinds =
        xgrow(placement->kinds, placement->nkinds, sizeof(struct hardware *));
    placement->kinds[placement->nkinds] = hardware_create(graph);
    return placement->nkinds++;
}

void placement_init(struct placement *placement, const struct host *hosts,
                    int nhosts)
{
    *placement = (struct placement){hosts, nhosts};
    placement->kind_of = xcalloc(nhosts, sizeof(int));
    for (int i = 0; i < nhosts; i++)
        if (hosts[i].graph)
            placement->kind_of[i] = find_kind(placement, hosts[i].graph);
}

void placement_add(struct placement *placement, int host)
{
    placement->tasks =
        xgrow(placement->tasks, placement->ntasks, sizeof(*placement->tasks));
    placement->tasks[placement->ntasks++] = (struct placed_task){host};
}

void placement_bind(struct placement *placement, int rank,
                    const struct idset *threads)
{
    placement->tasks[rank].first = (int)placement->nranges;
    placement->tasks[rank].count = (int)threads->size;
    for (size_t i = 0; i < threads->size; i++) {
        placement->ranges = xgrow(placement->ranges, placement->nranges,
                                  sizeof(*placement->ranges));
        placement->ranges[placement->nranges++] = threads->ranges[i];
    }
}

/* The defaults */

static void settle_mapping(struct map_policy *policy)
{
    bool to_level = policy->bind_to == BIND_LEVEL;

    if ((policy->map_by == BY_LEVEL && policy->map_level == LEVEL_HWTHREAD) ||
        (to_level && policy->bind_level == LEVEL_HWTHREAD))
        policy->hwtcpus = true;
    else if (to_level && policy->pe && !policy->pe_implied)
        policy->hwtcpus = false; /* pe counts what tasks are bound to */
    if (policy->map_by == BY_DEFAULT && !policy->pe &&
        policy->bind_to != BIND_NONE) {
        policy->map_by = BY_LEVEL;
        policy->map_level = to_level          ? policy->bind_level
                            : policy->hwtcpus ? LEVEL_HWTHREAD
                                              : LEVEL_CORE;
    }
    /* A task of several cores can only take them one after another. */
    if (policy->map_by == BY_DEFAULT ||
        (policy->pe_implied && policy->map_by == BY_LEVEL &&
         policy->map_level <=
             (policy->hwtcpus ? LEVEL_HWTHREAD : LEVEL_CORE))) {
        policy->map_by = BY_SLOT;
        policy->map_level = LEVEL_NODE;
    }
    if (policy->rank_by == RANK_DEFAULT)
        policy->rank_by = policy->map_by == BY_NODE    ? RANK_NODE
                          : policy->map_by == BY_SLOT  ? RANK_SLOT
                          : policy->span               ? RANK_SPAN
                          : policy->map_by == BY_LEVEL ? RANK_FILL
                                                       : RANK_SLOT;
}

static void settle_binding(struct placer *placer, int64_t ntasks)
{
    struct map_policy *policy = &placer->policy;
    bool exact = policy->pe || policy->map_by == BY_RANKFILE;

    if (policy->bind_to != BIND_DEFAULT)
        return;
    placer->binds_if_it_can = !policy->pe;
    policy->bind_to = policy->oversubscribe && !exact ? BIND_NONE : BIND_LEVEL;
    policy->bind_level = exact                             ? placer->cpu
                         : policy->map_level != LEVEL_NODE ? policy->map_level
                         : ntasks <= 2 || policy->map_by == BY_SEQ ? placer->cpu
                                                                   : LEVEL_NUMA;
    if (policy->map_by == BY_SLOT && !exact)
        FOREACH_SITE (host, placer)
            placer->sites[host].unbound =
                placer->placement->hosts[host].slots >
                binder_count_cpus(placer, host, placer_whole(placer, host));
}

/* An attempt */

static void auto_placer(struct placer *placer)
{
    for (int host = 0; host < placer->placement->nhosts; host++)
        free(placer->sites[host].threads);
    free(placer->sites);
    json_decref(placer->by_name);
}

/* Leaves no task anywhere. */
static void reset(struct placer *placer)
{
    struct placement *placement = placer->placement;

    placement->ntasks = 0;
    placement->nranges = 0;
    free(STEAL(placement->ranges));
    placer->short_of_cpus = false;
    for (int i = 0; i < placement->nhosts; i++) {
        const struct host *host = &placement->hosts[i];
        AUTO(idset) struct idset threads = {0};
        if (!host->graph || host->graph->ncores == 0)
            continue;
        const struct hardware *hardware = placement_hardware(placement, i);
        struct site *site = &placer->sites[i];
        free(site->threads);
        *site = (struct site){hardware, xcalloc(hardware->nthreads, 1)};
        if (host->cores)
            hardware_find_threads(hardware, host->cores, &threads);
        else
            idset_add_range(&threads, 0, hardware->nthreads - 1);
        for (size_t j = 0; j < threads.size; j++)
            memset(site->threads + threads.ranges[j].first, THREAD_FREE,
                   threads.ranges[j].last - threads.ranges[j].first + 1);
    }
}

static int check_level(const struct placer *placer, enum level level,
                       const char *option, struct error *err)
{
    FOREACH_SITE (host, placer)
        if (placer->sites[host].hardware->levels[level].count == 0)
            return fail(err, "%s: the topology of %s has no %s", option,
                        placer->placement->hosts[host].name, level_name(level));
    return 0;
}

/* The one larger object that a task may be bound to is a core of one thread. */
static int check_smt(const struct placer *placer, struct error *err)
{
    const struct map_policy *policy = &placer->policy;

    if (policy->map_level != LEVEL_HWTHREAD || policy->bind_to != BIND_LEVEL ||
        policy->bind_level != LEVEL_CORE)
        return 0;
    FOREACH_SITE (host, placer)
        if (placer->sites[host].hardware->nthreads >
            placer->sites[host].hardware->levels[LEVEL_CORE].count)
            return map_policy_refuse_larger(policy, err);
    return 0;
}

static int attempt(struct placer *placer, const int *counts, int nprograms,
                   int ntasks, struct error *err)
{
    struct placement *placement = placer->placement;

    for (int program = 0; program < nprograms; program++) {
        int first = placement->ntasks;
        placer->count = counts[program] ? counts[program] : ntasks;
        placer->left = placer->count;
        if (strategy_map(placer, err) < 0)
            return -1;
        if (placer->left > 0 && !(placer->takes_what_fits && placement->ntasks))
            return shortage_explain(placer, ntasks, err);
        if (placer->policy.map_by < BY_SEQ)
            ranking_apply(placement->tasks + first, placement->ntasks - first,
                          placer->policy.rank_by);
    }
    return 0;
}

static int count_tasks(const struct placer *placer, const int *counts,
                       int nprograms, struct error *err)
{
    int64_t total = 0;

    for (int program = 0; program < nprograms; program++) {
        if (counts[program] == 0 && nprograms > 1)
            return fail(err, "each of several programs needs its own -n");
        total +=
            counts[program] ? counts[program] : strategy_count_tasks(placer);
    }
    if (total > TASKMAP_MAX)
        return fail(err, "that makes %lld tasks, and the limit is %d",
                    (long long)total, TASKMAP_MAX);
    return total > 0 ? (int)total : 1; /* whose refusal says why none fits */
}

/* A binding that nobody asked for is dropped if it stands in the way.  Only the
 * mappings by objects may go on to the next host for its sake. */
static bool drops_binding(const struct placer *placer, int result)
{
    return placer->binds_if_it_can && placer->short_of_cpus &&
           (result < 0 || placer->policy.map_level == LEVEL_NODE);
}

int placement_make(struct placement *placement, const struct map_policy *policy,
                   const int *counts, int nprograms, struct error *err)
{
    AUTO(placer) struct placer placer = {placement, *policy};

    settle_mapping(&placer.policy);
    placer.cpu = placer.policy.hwtcpus ? LEVEL_HWTHREAD : LEVEL_CORE;
    placer.sites = xcalloc(placement->nhosts, sizeof(*placer.sites));
    placer.takes_what_fits =
        counts[0] == 0 && policy->pe && !map_policy_counts_tasks(policy);
    placer.ignores_slots = placer.policy.map_by == BY_LEVEL &&
                           policy->oversubscribe && !policy->slots_first;
    reset(&placer);
    if (check_smt(&placer, err) < 0 ||
        (policy->bind_to == BIND_LEVEL &&
         check_level(&placer, policy->bind_level, "--bind-to", err) < 0) ||
        check_level(&placer, placer.policy.map_level, "--map-by", err) < 0)
        return -1;
    if (policy->map_by >= BY_SEQ && json_array_size(policy->places) == 0)
        return fail(err, "--map-by: name the list of hosts with :file=PATH");

    int ntasks = count_tasks(&placer, counts, nprograms, err);
    if (ntasks < 0)
        return -1;
    settle_binding(&placer, ntasks);
    placement->tasks =
        xrealloc(placement->tasks, ntasks, sizeof(*placement->tasks));
    int result = attempt(&placer, counts, nprograms, ntasks, err);
    if (!drops_binding(&placer, result))
        return result;
    placer.policy.bind_to = BIND_NONE;
    reset(&placer);
    return attempt(&placer, counts, nprograms, ntasks, err);
}
