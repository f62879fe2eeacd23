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

static void place_in_turn(struct taskmap *map, int stride,
                          const struct jobspec *jobspec,
                          const struct rset *rset)
{
    AUTO(free) int *counts = share_tasks(jobspec, rset);

    for (size_t node = 0; map->ntasks < jobspec->ntasks;
         node = (node + 1) % rset->count) {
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

int mapper_place(struct taskmap *map, const struct mapping *mapping,
                 const struct jobspec *jobspec, const struct rset *rset,
                 struct error *err)
{
    const struct taskmap *manual = &mapping->manual;

    switch (mapping->scheme) {
    case MAP_BLOCK:
        place_in_turn(map, TASKMAP_MAX, jobspec, rset);
        break;
    case MAP_CYCLIC:
        place_in_turn(map, mapping->stride, jobspec, rset);
        break;
    case MAP_MANUAL:
        for (size_t i = 0; i < manual->size; i++)
            taskmap_append(map, manual->runs[i].node, manual->runs[i].count);
        break;
    case MAP_HOSTS:
        if (place_by_hosts(map, &mapping->hosts, jobspec->ntasks, rset, err) <
            0)
            return -1;
        break;
    }
    return check(map, jobspec->ntasks, rset, err);
}
