#include "common/topology/mapper.h"

#include <assert.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostfile.h"

void mapping_clear(struct mapping *mapping)
{
    taskmap_clear(&mapping->manual);
    strv_clear(&mapping->hosts);
}

int mapping_decode(struct mapping *mapping, const char *scheme,
                   const char *value, struct error *err)
{
    int64_t stride = 1;

    if (streq(scheme, "block"))
        return *value ? fail(err, "the scheme block takes no value") : 0;
    if (streq(scheme, "cyclic")) {
        if (*value && text_to_int(value, 1, TASKMAP_MAX, &stride, err) < 0)
            return -1;
        mapping->scheme = MAP_CYCLIC;
        mapping->stride = (int)stride;
        return 0;
    }
    if (streq(scheme, "manual")) {
        mapping->scheme = MAP_MANUAL;
        return taskmap_decode(&mapping->manual, value, err);
    }
    if (streq(scheme, "hostfile")) {
        mapping->scheme = MAP_HOSTS;
        return hostfile_load(&mapping->hosts, value, err);
    }
    return fail(err,
                "'%s' is not a scheme (use block, cyclic[:N], manual:TASKMAP "
                "or hostfile:FILE)",
                scheme);
}

/* The shell option per-resource: so many tasks to each node or core. */
struct density {
    int count; /* 0 without the option */
    bool per_core;
};

static int read_density(struct density *density, const struct jobspec *jobspec,
                        struct error *err)
{
    json_t *option =
        json_path_get(jobspec->system, "shell.options.per-resource");
    json_int_t count = 1;
    const char *type;

    *density = (struct density){0};
    if (!option)
        return 0;
    if (json_take_apart(option, "option per-resource", err, "{s:s s?I}", "type",
                        &type, "count", &count) < 0)
        return -1;
    if (!streq(type, "node") && !streq(type, "core"))
        return fail(err, "per-resource.type must be node or core, not '%s'",
                    type);
    if (count < 1 || count > TASKMAP_MAX)
        return fail(err, "per-resource.count must be from 1 to %d",
                    TASKMAP_MAX);
    if (json_object_get(jobspec->system, "apps"))
        return fail(err, "per-resource cannot be used with several programs");
    *density = (struct density){(int)count, streq(type, "core")};
    return 0;
}

int64_t mapper_count_tasks(const struct jobspec *jobspec,
                           const struct rset *rset)
{
    const struct demand *demand = &jobspec->demand;
    struct density density;

    if (read_density(&density, jobspec, NULL) < 0 || density.count == 0)
        return jobspec->ntasks;
    int64_t nodes = rset ? (int64_t)rset->count : MAX(demand->nodes, 1);
    int64_t cores = rset ? rset_count_cores(rset)
                         : (int64_t)demand_total_slots(demand) * demand->cores;
    return density.count * MIN(density.per_core ? cores : nodes, INT32_MAX);
}

static int count_slots(const struct demand *demand,
                       const struct rset_node *node)
{
    if (demand->nodes)
        return demand->slots;
    int slots = idset_count(&node->cores) / demand->cores;
    return demand->gpus ? MIN(slots, idset_count(&node->gpus) / demand->gpus)
                        : slots;
}

/* How many tasks each node gets: one at a time in turn while it has slots, and
 * evenly once none has. */
static int *share_tasks(const struct jobspec *jobspec, const struct rset *rset)
{
    int nnodes = (int)rset->count, left = jobspec->ntasks;
    int *counts = xcalloc(nnodes, sizeof(*counts));
    AUTO(free) int *slots = xcalloc(nnodes, sizeof(*slots));
    int64_t free_slots = 0;

    assert(nnodes > 0);
    for (int node = 0; node < nnodes; node++) {
        slots[node] = count_slots(&jobspec->demand, &rset->nodes[node]);
        free_slots += slots[node];
    }
    for (int node = 0; left > 0; node = (node + 1) % nnodes) {
        if (free_slots <= 0 || counts[node] < slots[node]) {
            counts[node]++;
            free_slots--;
            left--;
        }
    }
    return counts;
}

static int *fill_nodes(struct density density, const struct rset *rset)
{
    int *counts = xcalloc(rset->count, sizeof(*counts));

    for (size_t node = 0; node < rset->count; node++)
        counts[node] =
            density.count *
            (density.per_core ? idset_count(&rset->nodes[node].cores) : 1);
    return counts;
}

/* Uses up counts, which add up to ntasks. */
static void place_in_turn(struct taskmap *map, int stride, int *counts,
                          int ntasks, size_t nnodes)
{
    for (size_t node = 0; map->ntasks < ntasks; node = (node + 1) % nnodes) {
        int count = MIN(stride, counts[node]);
        taskmap_append(map, (int)node, count);
        counts[node] -= count;
    }
}

static int place_by_hosts(struct taskmap *map, const struct strv *hosts,
                          int ntasks, const struct rset *rset,
                          struct error *err)
{
    AUTO(json) json_t *node_of = json_object();

    for (size_t i = 0; i < rset->count; i++) {
        const char *host = rset->nodes[i].host;
        if (json_object_get(node_of, host))
            return fail(err, "several of the job's nodes are named %s", host);
        json_object_set_new(node_of, host, json_integer((json_int_t)i));
    }
    for (int task = 0; task < ntasks; task++) {
        const char *host = hosts->items[task % hosts->count];
        json_t *node = json_object_get(node_of, host);
        if (!node)
            return fail(err, "the host %s is not one of the job's", host);
        taskmap_append(map, (int)json_integer_value(node), 1);
    }
    return 0;
}

static int check(const struct taskmap *map, int ntasks, const struct rset *rset,
                 struct error *err)
{
    AUTO(idset) struct idset used = {0};

    if (map->ntasks != ntasks)
        return fail(err, "it places %d task%s, but the job has %d", map->ntasks,
                    plural(map->ntasks), ntasks);
    if ((size_t)map->nnodes > rset->count)
        return fail(err, "it needs %d nodes, but the job has %zu", map->nnodes,
                    rset->count);
    for (size_t i = 0; i < map->size; i++)
        idset_add(&used, map->runs[i].node);
    for (size_t node = 0; node < rset->count; node++)
        if (!idset_has(&used, (int)node))
            return fail(err, "it gives no task to the job's node %zu (%s)",
                        node, rset->nodes[node].host);
    return 0;
}

static int place(struct taskmap *map, const struct mapping *mapping,
                 int *counts, int ntasks, const struct rset *rset,
                 struct error *err)
{
    const struct taskmap *manual = &mapping->manual;

    switch (mapping->scheme) {
    case MAP_BLOCK:
        place_in_turn(map, TASKMAP_MAX, counts, ntasks, rset->count);
        break;
    case MAP_CYCLIC:
        place_in_turn(map, mapping->stride, counts, ntasks, rset->count);
        break;
    case MAP_MANUAL:
        for (size_t i = 0; i < manual->size; i++)
            taskmap_append(map, manual->runs[i].node, manual->runs[i].count);
        break;
    case MAP_HOSTS:
        if (place_by_hosts(map, &mapping->hosts, ntasks, rset, err) < 0)
            return -1;
        break;
    }
    return check(map, ntasks, rset, err);
}

int mapper_place(struct taskmap *map, const struct mapping *mapping,
                 const struct jobspec *jobspec, const struct rset *rset,
                 struct error *err)
{
    struct density density;
    struct error why;

    if (read_density(&density, jobspec, err) < 0)
        return -1;
    int64_t ntasks = mapper_count_tasks(jobspec, rset);
    if (ntasks > TASKMAP_MAX)
        return fail(err, "per-resource makes too many tasks: the limit is %d",
                    TASKMAP_MAX);
    AUTO(free)
    int *counts =
        density.count ? fill_nodes(density, rset) : share_tasks(jobspec, rset);
    if (place(map, mapping, counts, (int)ntasks, rset, &why) < 0)
        return fail(err, "taskmap: %s", why.text);
    return 0;
}
