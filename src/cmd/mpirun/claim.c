#include "cmd/mpirun/claim.h"

#include <sys/param.h>

void claim_clear(struct claim *claim)
{
    json_decref(claim->constraint);
    json_decref(claim->placement);
}

static const struct rset_node *node_of(const struct layout *layout,
                                       const struct cluster *cluster, int host)
{
    return &cluster->nodes.nodes[layout->nodes[host]];
}

/* Returns how many cores each node must give, or 0 if it must give all. */
static int count_cores(const struct layout *layout,
                       const struct cluster *cluster,
                       const struct map_policy *policy)
{
    const struct placement *placement = &layout->placement;
    int most = 0, smallest = INT32_MAX;

    if (cluster->is_ours || policy->map_by == BY_RANKFILE ||
        (policy->map_level > LEVEL_CORE && policy->map_level < LEVEL_NODE) ||
        (policy->bind_to == BIND_LEVEL && policy->bind_level > LEVEL_CORE))
        return 0;
    for (int rank = 0; rank < placement->ntasks; rank++) {
        const struct rset_node *node =
            node_of(layout, cluster, placement->tasks[rank].host);
        AUTO(idset) struct idset cores = {0};

        layout_find_cores(layout, rank, &cores);
        if (idset_count(&cores) != MAX(policy->pe, 1) ||
            !idset_empty(&node->gpus))
            return 0;
        IDSET_FOREACH (core, &cores)
            most = MAX(most, idset_index(&node->cores, core) + 1);
        smallest = MIN(smallest, idset_count(&node->cores));
    }
    return most < smallest ? most : 0;
}

/* Has the shells apply the same policy to the same hosts, which is compact. */
static json_t *restate_policy(const struct layout *layout,
                              const struct cluster *cluster)
{
    json_t *placement = json_copy(layout->policy), *hosts = json_array();

    for (int i = 0; i < layout->placement.nhosts; i++)
        json_array_append_new(hosts,
                              xpack("{s:i s:i s:i}", "rank",
                                    node_of(layout, cluster, i)->rank, "slots",
                                    layout->hosts[i].slots, "max_slots",
                                    layout->hosts[i].max_slots));
    json_object_set_new(placement, "hosts", hosts);
    return placement;
}

/* As a rankfile counts them: among the cores that the node offers, or among
 * the threads of those.  NULL if the task is unbound. */
static json_t *count_cpus(const struct layout *layout, int rank, bool by_thread)
{
    const struct placement *placement = &layout->placement;
    int host = placement->tasks[rank].host;
    AUTO(idset) struct idset offered = {0}, own = {0}, numbers = {0};

    if (by_thread) {
        const struct idset threads = placement_threads(placement, rank);
        idset_assign(&own, &threads);
        hardware_find_threads(placement_hardware(placement, host),
                              layout->hosts[host].cores, &offered);
    } else {
        layout_find_cores(layout, rank, &own);
        idset_assign(&offered, layout->hosts[host].cores);
    }
    IDSET_FOREACH (cpu, &own)
        idset_add(&numbers, idset_index(&offered, cpu));
    return idset_empty(&numbers) ? NULL : idset_to_json(&numbers);
}

/* Gives each task its place, in terms that hold for any cores and nodes. */
static json_t *spell_out(const struct layout *layout,
                         const struct cluster *cluster,
                         const struct idset *ranks, bool by_thread)
{
    const struct placement *placement = &layout->placement;
    bool binds = placement->nranges > 0;
    json_t *places = json_array();

    for (int rank = 0; rank < placement->ntasks; rank++) {
        int node = idset_index(
            ranks, node_of(layout, cluster, placement->tasks[rank].host)->rank);
        json_array_append_new(
            places, xpack("{s:o s:o*}", "host", json_sprintf("+n%d", node),
                          "cpus", count_cpus(layout, rank, by_thread)));
    }
    return xpack("{s:s s:s s:o}", "map-by",
                 !binds      ? "seq"
                 : by_thread ? "rankfile:hwtcpus"
                             : "rankfile",
                 "bind-to", binds ? ":overload-allowed" : "none", "places",
                 places);
}

struct claim claim_make(const struct layout *layout,
                        const struct cluster *cluster, json_t *policy)
{
    const struct placement *placement = &layout->placement;
    AUTO(idset) struct idset ranks = {0};
    struct map_policy asked;
    struct claim claim = {0};

    map_policy_decode(&asked, policy, NULL); /* the layout came of it */
    for (int rank = 0; rank < placement->ntasks; rank++)
        idset_add(&ranks,
                  node_of(layout, cluster, placement->tasks[rank].host)->rank);
    int nnodes = idset_count(&ranks);
    int cores = count_cores(layout, cluster, &asked);
    bool anywhere = !layout->named && asked.map_by != BY_RANKFILE &&
                    (size_t)nnodes < cluster->nodes.count &&
                    cluster_is_uniform(cluster);

    claim.demand = (struct demand){nnodes, 1, cores ?: 1, .exclusive = !cores};
    if (!anywhere)
        claim.constraint = xpack("{s:[o]}", "ranks", idset_to_json(&ranks));
    claim.placement =
        layout->policy && !cores && !anywhere
            ? restate_policy(layout, cluster)
            : spell_out(layout, cluster, &ranks, layout_counts_threads(&asked));
    if (json_object_get(policy, "report"))
        json_object_set(claim.placement, "report",
                        json_object_get(policy, "report"));
    return claim;
}
