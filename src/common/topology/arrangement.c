#include "common/topology/arrangement.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/topology/division.h"

/* What a job asks for. */
struct wishes {
    struct mapping mapping;
    struct division division;
    struct map_policy policy;
    bool has_policy;  /* and does not merely want a report */
    bool has_taskmap; /* which then says which node each rank is on */
    bool counts;
    json_t *hosts;
};

static void auto_wishes(struct wishes *wishes)
{
    mapping_clear(&wishes->mapping);
    division_clear(&wishes->division);
}

void arrangement_clear(struct arrangement *arrangement)
{
    placement_clear(&arrangement->placement);
    for (size_t i = 0; i < arrangement->ngraphs; i++)
        graph_destroy(arrangement->graphs[i]);
    free(arrangement->graphs);
    free(arrangement->hosts);
    free(arrangement->nodes);
    *arrangement = (struct arrangement){0};
}

static json_t *shell_option(const struct jobspec *jobspec, const char *name)
{
    return json_object_get(json_path_get(jobspec->system, "shell.options"),
                           name);
}

static int read_taskmap(struct wishes *wishes, const struct jobspec *jobspec,
                        struct error *err)
{
    json_t *option = shell_option(jobspec, "taskmap");
    const char *scheme = "block", *value = "";

    wishes->has_taskmap = option != NULL;
    if ((option && json_take_apart(option, "option", err, "{s:s s?s}", "scheme",
                                   &scheme, "value", &value) < 0) ||
        mapping_decode(&wishes->mapping, scheme, value, err) < 0)
        return fail(err, "taskmap: %s", err->text);
    return 0;
}

static int check_wishes(const struct wishes *wishes, struct error *err)
{
    const struct map_policy *policy = &wishes->policy;
    bool binds = policy->bind_to == BIND_LEVEL ||
                 (policy->pe && !policy->pe_implied) ||
                 (policy->map_by == BY_RANKFILE && !policy->bind_to);

    if (wishes->has_taskmap &&
        (policy->map_by == BY_NODE || policy->map_by >= BY_SEQ ||
         policy->span || policy->rank_by == RANK_NODE ||
         policy->rank_by == RANK_SPAN || wishes->hosts))
        return fail(err, "--taskmap says which node each task is on, so it "
                         "does not go with node, span, seq or rankfile in "
                         "--map-by or --rank-by");
    if (binds && wishes->division.mode != DIVIDE_ON)
        return fail(err, "-o cpu-affinity says how tasks are bound, so it does "
                         "not go with --bind-to, pe=N or a rankfile");
    return 0;
}

static int read_placement(struct wishes *wishes, const struct jobspec *jobspec,
                          json_t *json, struct error *err)
{
    json_t *option = shell_option(jobspec, "cpu-affinity");
    AUTO(free) char *affinity = option ? json_to_plain(option) : NULL;
    struct map_policy *policy = &wishes->policy;

    if (affinity && division_decode(&wishes->division, affinity, err) < 0)
        return fail(err, "cpu-affinity: %s", err->text);
    if (map_policy_decode(policy, json, err) < 0)
        return -1;
    wishes->hosts = json_object_get(json, "hosts");
    wishes->has_policy = wishes->hosts || json_object_get(json, "map-by") ||
                         json_object_get(json, "bind-to") ||
                         json_object_get(json, "rank-by");
    wishes->counts = json_is_true(json_object_get(json, "counts"));
    if (check_wishes(wishes, err) < 0)
        return -1;
    if (wishes->division.mode != DIVIDE_ON) {
        policy->bind_to = BIND_NONE;
        policy->pe = 0;
    }
    return 0;
}

int arrangement_check(const struct jobspec *jobspec, struct error *err)
{
    json_t *json = json_object_get(jobspec->system, "placement");
    AUTO(wishes) struct wishes wishes = {
        .has_taskmap = shell_option(jobspec, "taskmap") != NULL};

    return json ? read_placement(&wishes, jobspec, json, err) : 0;
}

/* The hosts */

static int add_graph(struct arrangement *arrangement, const struct rset *rset,
                     json_t *entry, struct error *err)
{
    AUTO(idset) struct idset ranks = {0};
    struct graph *graph;
    const char *text;
    json_t *json;

    if (json_take_apart(entry, "R's scheduling.graphs", err, "{s:s s:o}",
                        "ranks", &text, "graph", &json) < 0 ||
        idset_decode(&ranks, text, err) < 0 ||
        !(graph = graph_decode(json, err)))
        return -1;
    arrangement->graphs = xgrow(arrangement->graphs, arrangement->ngraphs,
                                sizeof(struct graph *));
    arrangement->graphs[arrangement->ngraphs++] = graph;
    for (size_t i = 0; i < rset->count; i++)
        if (idset_has(&ranks, rset->nodes[i].rank))
            arrangement->hosts[i].graph = graph;
    return 0;
}

int arrangement_survey(struct arrangement *arrangement, const struct rset *rset,
                       json_t *R, struct error *err)
{
    json_t *graphs = json_path_get(R, "scheduling.graphs"), *entry;
    size_t i;

    arrangement->hosts = xcalloc(rset->count, sizeof(*arrangement->hosts));
    arrangement->nodes = xcalloc(rset->count, sizeof(*arrangement->nodes));
    json_array_foreach (graphs, i, entry)
        if (add_graph(arrangement, rset, entry, err) < 0)
            return -1;
    for (i = 0; i < rset->count; i++) {
        if (!arrangement->hosts[i].graph)
            return fail(err, "the job's R has no topology for %s",
                        rset->nodes[i].host);
        arrangement->hosts[i].name = rset->nodes[i].host;
        arrangement->hosts[i].cores = &rset->nodes[i].cores;
        arrangement->nodes[i] = (int)i;
    }
    return 0;
}

/* Puts the hosts in the order of the list. */
static int choose_hosts(struct arrangement *arrangement,
                        const struct rset *rset, json_t *list,
                        struct error *err)
{
    AUTO(free) struct host *by_node = arrangement->hosts;
    json_t *item;
    size_t i;

    arrangement->hosts = xcalloc(json_array_size(list), sizeof(*by_node));
    arrangement->nodes =
        xrealloc(arrangement->nodes, json_array_size(list) + 1, sizeof(int));
    json_array_foreach (list, i, item) {
        struct host *host = &arrangement->hosts[i];
        int rank = -1;
        if (json_take_apart(item, "placement.hosts", err, "{s?i s?s s:i s?i}",
                            "rank", &rank, "name", &host->name, "slots",
                            &host->slots, "max_slots", &host->max_slots) < 0)
            return -1;
        const struct rset_node *found = rset_find(rset, rank);
        int node = found ? (int)(found - rset->nodes) : -1;
        if (found) {
            host->graph = by_node[node].graph;
            host->cores = by_node[node].cores;
        }
        if (!host->name)
            host->name = found ? found->host : "";
        arrangement->nodes[i] = node;
    }
    return 0;
}

/* A policy that names the tasks of each node is held only to its cores.  One
 * that fills node after node is held to its share, or it would leave the last
 * ones idle. */
static void give_slots(struct arrangement *arrangement,
                       const struct wishes *wishes, const struct taskmap *map)
{
    const struct map_policy *policy = &wishes->policy;
    bool fills = (policy->map_by == BY_LEVEL && !policy->span) ||
                 (policy->map_by == BY_DEFAULT && !policy->pe);
    struct host *hosts = arrangement->hosts;

    for (size_t i = 0; i < map->size; i++)
        hosts[map->runs[i].node].slots += map->runs[i].count;
    for (int node = 0; node < map->nnodes; node++)
        if (wishes->has_taskmap || fills)
            hosts[node].max_slots = hosts[node].slots;
        else if (map_policy_counts_tasks(policy))
            hosts[node].slots = TASKMAP_MAX;
}

/* The tasks */

static int follow_policy(struct placement *placement,
                         const struct wishes *wishes,
                         const struct jobspec *jobspec, int ntasks,
                         struct error *err)
{
    json_t *apps = json_object_get(jobspec->system, "apps"), *app;
    size_t count = json_array_size(apps), i;
    AUTO(free) int *counts = xcalloc(count + 1, sizeof(*counts));

    counts[0] = wishes->counts ? 0 : ntasks;
    json_array_foreach (apps, i, app) {
        if (json_take_apart(app, "attributes.system.apps", err, "{s:i}",
                            "count", &counts[i]) < 0)
            return -1;
        if (counts[i] < 1)
            return fail(err, "attributes.system.apps: a count is below 1");
    }
    return placement_make(placement, &wishes->policy, counts,
                          count ? (int)count : 1, err);
}

/* Adds to a refusal, if the job has less than its whole nodes. */
static int blame_allocation(const struct placement *placement,
                            struct error *err)
{
    int64_t given = 0, all = 0;

    for (int i = 0; i < placement->nhosts; i++) {
        given += idset_count(placement->hosts[i].cores);
        all += (int64_t)placement->hosts[i].graph->ncores;
    }
    if (given >= all)
        return -1;
    return fail(err,
                "%s (the job has only %lld of the %lld cores there: ask for "
                "more with -c, or with -N and -x)",
                err->text, (long long)given, (long long)all);
}

/* Gives each node's tasks, in their order, the ranks that the map has there. */
static void follow_taskmap(struct placement *placement,
                           const struct taskmap *map)
{
    AUTO(free) struct placed_task *old = placement->tasks;
    AUTO(free) int *next = xcalloc(map->nnodes, sizeof(*next));
    AUTO(free) int *after = xcalloc(map->ntasks, sizeof(*after));

    for (int rank = map->ntasks; rank-- > 0;) {
        after[rank] = next[old[rank].host];
        next[old[rank].host] = rank;
    }
    placement->tasks = xcalloc(map->ntasks, sizeof(*old));
    for (int rank = 0; rank < map->ntasks; rank++) {
        int *first = &next[taskmap_find_node(map, rank)];
        placement->tasks[rank] = old[*first];
        *first = after[*first];
    }
}

static int make_taskmap(struct taskmap *map,
                        const struct arrangement *arrangement,
                        const struct rset *rset, struct error *err)
{
    const struct placement *placement = &arrangement->placement;
    AUTO(idset) struct idset used = {0};

    taskmap_clear(map);
    for (int rank = 0; rank < placement->ntasks; rank++) {
        int node = arrangement->nodes[placement->tasks[rank].host];
        taskmap_append(map, node, 1);
        idset_add(&used, node);
    }
    for (size_t node = 0; node < rset->count; node++)
        if (!idset_has(&used, (int)node))
            return fail(err,
                        "--map-by puts the %d tasks on %d of the job's %zu "
                        "nodes, and none on %s; lower -N, or raise -n",
                        map->ntasks, idset_count(&used), rset->count,
                        rset->nodes[node].host);
    return 0;
}

/* Records what -o cpu-affinity does. */
static void bind_by_division(struct placement *placement,
                             const struct division *division)
{
    AUTO(free) int *counts = xcalloc(placement->nhosts, sizeof(*counts));
    AUTO(free) int *done = xcalloc(placement->nhosts, sizeof(*done));

    for (int rank = 0; rank < placement->ntasks; rank++)
        counts[placement->tasks[rank].host]++;
    for (int rank = 0; rank < placement->ntasks; rank++) {
        int host = placement->tasks[rank].host;
        const struct hardware *hardware = placement_hardware(placement, host);
        const struct idset *cores = placement->hosts[host].cores;
        AUTO(idset) struct idset share = {0}, threads = {0};

        if (division_is_by_task(division))
            division_share(division, cores, done[host]++, counts[host], &share);
        if (division->mode == DIVIDE_MAP)
            hardware_from_kernel(hardware, &share, &threads);
        else if (division->mode != DIVIDE_OFF)
            hardware_find_threads(hardware,
                                  division->mode == DIVIDE_ON ? cores : &share,
                                  &threads);
        placement_bind(placement, rank, &threads);
    }
}

/* map is the one that the job would have with no policy. */
static int place(struct arrangement *arrangement, struct taskmap *map,
                 const struct wishes *wishes, const struct jobspec *jobspec,
                 const struct rset *rset, struct error *err)
{
    struct placement *placement = &arrangement->placement;

    if (!wishes->hosts)
        give_slots(arrangement, wishes, map);
    else if (choose_hosts(arrangement, rset, wishes->hosts, err) < 0)
        return -1;
    placement_init(
        placement, arrangement->hosts,
        (int)(wishes->hosts ? json_array_size(wishes->hosts) : rset->count));

    if (!wishes->has_policy) {
        for (int rank = 0; rank < map->ntasks; rank++)
            placement_add(placement, taskmap_find_node(map, rank));
        return 0;
    }
    if (follow_policy(placement, wishes, jobspec, map->ntasks, err) < 0)
        return wishes->hosts ? -1 : blame_allocation(placement, err);
    if (!wishes->has_taskmap)
        return make_taskmap(map, arrangement, rset, err);
    if (placement->ntasks != map->ntasks)
        return fail(err, "taskmap: it places %d task%s, but the job has %d",
                    map->ntasks, plural(map->ntasks), placement->ntasks);
    follow_taskmap(placement, map);
    return 0;
}

int arrangement_make(struct arrangement *arrangement, struct taskmap *map,
                     const struct jobspec *jobspec, const struct rset *rset,
                     json_t *R, struct error *err)
{
    json_t *json = json_object_get(jobspec->system, "placement");
    AUTO(wishes) struct wishes wishes = {0};

    if (read_taskmap(&wishes, jobspec, err) < 0 ||
        mapper_place(map, &wishes.mapping, jobspec, rset, err) < 0)
        return -1;
    if (!json)
        return 0;
    if (read_placement(&wishes, jobspec, json, err) < 0 ||
        arrangement_survey(arrangement, rset, R, err) < 0 ||
        place(arrangement, map, &wishes, jobspec, rset, err) < 0)
        return -1;
    if (!wishes.division.dry_run &&
        (!wishes.has_policy || wishes.division.mode != DIVIDE_ON))
        bind_by_division(&arrangement->placement, &wishes.division);
    return 0;
}

int64_t arrangement_count_tasks(const struct jobspec *jobspec,
                                const struct rset *rset, json_t *R)
{
    AUTO(arrangement) struct arrangement arrangement = {0};
    AUTO(taskmap) struct taskmap map = {0};
    struct error err;

    if (rset && json_path_get(jobspec->system, "placement.counts") &&
        arrangement_make(&arrangement, &map, jobspec, rset, R, &err) == 0)
        return map.ntasks;
    return mapper_count_tasks(jobspec, rset);
}
