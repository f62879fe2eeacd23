/* The mapper places one group of programs at a time, each on the slots and
 * cores that the earlier ones have left. */
#include "cmd/mpirun/layout.h"

#include <sys/param.h>

#include "common/base/alloc.h"

/* What the groups so far have made of a node. */
struct tally {
    int host; /* in the layout; -1 until it is listed */
    int ntasks;
    struct idset free_cores;
};

struct planner {
    struct layout *layout;
    const struct line *line;
    const struct cluster *cluster;
    struct map_policy asked;
    struct tally *tallies; /* by node */
    int nhosts;
};

/* A group's hosts. */
struct roll {
    struct host *hosts;
    int *nodes; /* by host */
    int *index; /* by node, its host; or -1 */
    int count;
};

static void auto_roll(struct roll *roll)
{
    free(roll->hosts);
    free(roll->nodes);
    free(roll->index);
}

static void auto_planner(struct planner *planner)
{
    for (size_t i = 0; i < planner->cluster->nodes.count; i++)
        idset_clear(&planner->tallies[i].free_cores);
    free(planner->tallies);
}

void layout_clear(struct layout *layout)
{
    placement_clear(&layout->placement);
    free(layout->hosts);
    free(layout->nodes);
    free(layout->counts);
    json_decref(layout->policy);
}

void layout_find_cores(const struct layout *layout, int rank,
                       struct idset *cores)
{
    const struct placement *placement = &layout->placement;
    const struct idset threads = placement_threads(placement, rank);

    hardware_find_objects(
        placement_hardware(placement, placement->tasks[rank].host), LEVEL_CORE,
        &threads, cores);
}

bool layout_counts_threads(const struct map_policy *policy)
{
    return policy->hwtcpus ||
           (policy->map_by == BY_LEVEL &&
            policy->map_level == LEVEL_HWTHREAD) ||
           (policy->bind_to == BIND_LEVEL &&
            policy->bind_level == LEVEL_HWTHREAD);
}

/* The hosts */

static int count_cpus(const struct map_policy *policy, const struct host *node)
{
    int count = 0;

    if (!layout_counts_threads(policy))
        return idset_count(node->cores);
    IDSET_FOREACH (core, node->cores)
        if ((size_t)core < node->graph->ncores)
            count += idset_count(&node->graph->cpus[core]);
    return count;
}

/* Two names may turn out to be one node's. */
static void enroll(const struct planner *planner, struct roll *roll, int node,
                   const struct hostfile_entry *entry)
{
    struct host host = planner->cluster->survey.hosts[node];

    host.max_slots = entry->max_slots;
    host.slots = planner->line->ppn ?: entry->slots;
    if (!host.slots)
        host.slots = count_cpus(&planner->asked, &host);
    if (host.max_slots)
        host.slots = MIN(host.slots, host.max_slots);
    if (roll->index[node] >= 0) {
        roll->hosts[roll->index[node]].slots += host.slots;
        return;
    }
    roll->index[node] = roll->count;
    roll->nodes[roll->count] = node;
    roll->hosts[roll->count++] = host;
}

static int call_roll(const struct planner *planner, const struct group *group,
                     struct roll *roll, struct error *err)
{
    size_t nnodes = planner->cluster->nodes.count;

    roll->hosts = xcalloc(nnodes, sizeof(*roll->hosts));
    roll->nodes = xcalloc(nnodes, sizeof(*roll->nodes));
    roll->index = xcalloc(nnodes, sizeof(*roll->index));
    for (size_t node = 0; node < nnodes; node++) {
        roll->index[node] = -1;
        if (group->hosts.count == 0)
            enroll(planner, roll, (int)node, &(struct hostfile_entry){0});
    }
    for (size_t i = 0; i < group->hosts.count; i++) {
        const struct hostfile_entry *entry = &group->hosts.entries[i];
        int node = cluster_find(planner->cluster, entry->name, err);
        if (node < 0)
            return -1;
        enroll(planner, roll, node, entry);
    }
    return 0;
}

static void extend_layout(struct planner *planner, const struct roll *roll)
{
    for (int i = 0; i < roll->count; i++) {
        struct tally *tally = &planner->tallies[roll->nodes[i]];
        if (tally->host >= 0)
            continue;
        tally->host = planner->nhosts++;
        planner->layout->hosts[tally->host] = roll->hosts[i];
        planner->layout->nodes[tally->host] = roll->nodes[i];
    }
}

/* The policy */

/* A host as map_policy.h's places name it.  One that is not in the roll keeps
 * its name, for the mapper to refuse. */
static json_t *name_place(const struct planner *planner,
                          const struct roll *roll, const char *name)
{
    struct error err;
    int node = *name == '+' ? -1 : cluster_find(planner->cluster, name, &err);

    return node >= 0 && roll->index[node] >= 0
               ? json_sprintf("+n%d", roll->index[node])
               : json_text(name);
}

/* One place for each mention of a host, or as in hydra for each slot. */
static json_t *list_places(const struct planner *planner,
                           const struct group *group, const struct roll *roll,
                           bool by_slot)
{
    const struct hostfile *mentions = &group->mentions;
    json_t *places = json_array();

    for (size_t i = 0; i < (mentions->count ?: (size_t)roll->count); i++) {
        AUTO(json) json_t *place =
            xpack("{s:o}", "host",
                  mentions->count
                      ? name_place(planner, roll, mentions->entries[i].name)
                      : json_sprintf("+n%zu", i));
        int slots = mentions->count ? MAX(mentions->entries[i].slots, 1)
                                    : roll->hosts[i].slots;
        slots = by_slot ? planner->line->ppn ?: slots : 1;
        while (slots-- > 0 && json_array_size(places) <= TASKMAP_MAX)
            json_array_append(places, place);
    }
    return places;
}

/* Hydra goes round the hosts until all tasks have one, and binds none. */
static void deal_like_hydra(json_t *policy, json_t *places, int64_t ntasks)
{
    for (size_t i = 0;
         (int64_t)json_array_size(places) < MIN(ntasks, TASKMAP_MAX); i++)
        json_array_append(places, json_array_get(places, i));
    json_object_update_new(policy,
                           xpack("{s:s s:b s:o}", "map-by", "seq",
                                 "oversubscribe", true, "places", places));
    json_object_update_missing_new(policy, xpack("{s:s}", "bind-to", "none"));
}

static json_t *adapt_policy(const struct planner *planner,
                            const struct group *group, const struct roll *roll,
                            json_t *given)
{
    json_t *policy = json_deep_copy(given), *place;
    int64_t ntasks = 0;
    size_t i;

    for (i = 0; i < group->count; i++)
        ntasks += planner->layout->counts[group->first + i];
    json_array_foreach (json_object_get(policy, "places"), i, place) {
        const char *name = json_string_value(json_object_get(place, "host"));
        json_object_set_new(place, "host", name_place(planner, roll, name));
    }
    if (planner->asked.map_by == BY_SEQ && !planner->asked.places)
        json_object_set_new(policy, "places",
                            list_places(planner, group, roll, false));
    else if (planner->line->hydra && !json_object_get(policy, "map-by"))
        deal_like_hydra(policy, list_places(planner, group, roll, true),
                        ntasks);
    return policy;
}

/* The tasks */

static void keep_tasks(struct planner *planner, const struct roll *roll,
                       const struct placement *part)
{
    struct placement *whole = &planner->layout->placement;

    for (int i = 0; i < part->ntasks; i++) {
        struct tally *tally =
            &planner->tallies[roll->nodes[part->tasks[i].host]];
        const struct idset threads = placement_threads(part, i);
        AUTO(idset) struct idset cores = {0};

        placement_add(whole, tally->host);
        placement_bind(whole, whole->ntasks - 1, &threads);
        tally->ntasks++;
        layout_find_cores(planner->layout, whole->ntasks - 1, &cores);
        if (idset_count(&cores) <= MAX(planner->asked.pe, 1))
            idset_subtract(&tally->free_cores, &cores);
    }
}

static int try_group(struct planner *planner, const struct group *group,
                     const struct roll *roll, const struct map_policy *policy,
                     struct error *err)
{
    AUTO(placement) struct placement part = {0};
    int *counts = planner->layout->counts + group->first;

    placement_init(&part, roll->hosts, roll->count);
    if (placement_make(&part, policy, counts, (int)group->count, err) < 0)
        return -1;
    if (group->count == 1)
        counts[0] = part.ntasks;
    keep_tasks(planner, roll, &part);
    return 0;
}

static int place_group(struct planner *planner, const struct group *group,
                       struct roll *roll, json_t *json, struct error *err)
{
    struct map_policy policy;

    if (map_policy_decode(&policy, json, err) < 0)
        return -1;
    for (int i = 0; i < roll->count; i++) {
        struct host *host = &roll->hosts[i];
        const struct tally *tally = &planner->tallies[roll->nodes[i]];
        if (policy.bind_to != BIND_NONE && !policy.overload)
            host->cores = &tally->free_cores;
        if (!group->own_slots)
            host->slots = MAX(host->slots - tally->ntasks, 0);
    }
    int result = try_group(planner, group, roll, &policy, err);
    if (result == 0 || group->first == 0 || policy.bind_to || policy.pe)
        return result;
    /* A binding that nobody asked for gives way, as it does in the mapper. */
    policy.bind_to = BIND_NONE;
    for (int i = 0; i < roll->count; i++)
        roll->hosts[i].cores =
            &planner->cluster->nodes.nodes[roll->nodes[i]].cores;
    return try_group(planner, group, roll, &policy, err);
}

static void begin(struct planner *planner)
{
    struct layout *layout = planner->layout;
    const struct rset *nodes = &planner->cluster->nodes;

    layout->hosts = xcalloc(nodes->count, sizeof(*layout->hosts));
    layout->nodes = xcalloc(nodes->count, sizeof(*layout->nodes));
    layout->counts = xcalloc(planner->line->count, sizeof(*layout->counts));
    for (size_t i = 0; i < planner->line->count; i++)
        layout->counts[i] = planner->line->segments[i].count;
    planner->tallies = xcalloc(nodes->count, sizeof(*planner->tallies));
    for (size_t i = 0; i < nodes->count; i++) {
        planner->tallies[i].host = -1;
        idset_assign(&planner->tallies[i].free_cores, &nodes->nodes[i].cores);
    }
}

int layout_make(struct layout *layout, const struct line *line,
                const struct groups *groups, const struct cluster *cluster,
                json_t *policy, struct error *err)
{
    AUTO(planner) struct planner planner = {layout, line, cluster};

    begin(&planner);
    if (map_policy_decode(&planner.asked, policy, err) < 0)
        return -1;
    if (planner.asked.places && groups->count > 1)
        return fail(err, "--map-by: its file gives each task a host, so the "
                         "programs cannot have hosts of their own");
    for (size_t i = 0; i < groups->count; i++) {
        AUTO(roll) struct roll roll = {0};
        if (call_roll(&planner, &groups->items[i], &roll, err) < 0)
            return -1;
        extend_layout(&planner, &roll);
        layout->named = layout->named || groups->items[i].hosts.count > 0;
    }
    placement_init(&layout->placement, layout->hosts, planner.nhosts);
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = &groups->items[i];
        AUTO(roll) struct roll roll = {0};
        if (call_roll(&planner, group, &roll, err) < 0)
            return -1;
        AUTO(json) json_t *own = adapt_policy(&planner, group, &roll, policy);
        if (place_group(&planner, group, &roll, own, err) < 0)
            return groups->count == 1
                       ? -1
                       : fail(err, "%s: %s",
                              line->segments[group->first].argv.items[0],
                              err->text);
        if (groups->count == 1)
            layout->policy = STEAL(own);
    }
    return 0;
}
