#include "cmd/support/sizes.h"

#include <sys/param.h>

#include "cmd/support/draft.h"

enum {
    FLAG_CORES = FLAG_SIZES,
    FLAG_GPUS_PER_NODE,
    FLAG_TASKS_PER_NODE,
    FLAG_TASKS_PER_CORE,
};

const struct flag size_flags[] = {
    {'N', "nodes", "N", "Use N nodes; whole ones, without -n or --cores"},
    {'x', "exclusive", NULL, "With -N, take the whole nodes"},
    {'n', "ntasks", "N", "Run N tasks (default: 1, or one a node)"},
    {'c', "cores-per-task", "N", "Give each task N cores (default: 1)"},
    {'g', "gpus-per-task", "N", "Give each task N GPUs"},
    {FLAG_CORES, "cores", "N", "Or: use N cores in all"},
    {FLAG_GPUS_PER_NODE, "gpus-per-node", "N", "Use N GPUs on each node"},
    {FLAG_TASKS_PER_NODE, "tasks-per-node", "N", "Run N tasks on each node"},
    {FLAG_TASKS_PER_CORE, "tasks-per-core", "N", "Run N tasks on each core"},
    FLAG_LEFT_OUT(0, "resources-shape", "use -N, -n, -c and -g"),
    FLAG_LEFT_OUT(0, "resources-json", "use 'flux job submit'"),
    {0},
};

int sizes_apply(struct sizes *sizes, int key, const char *value,
                struct error *err)
{
    switch (key) {
    case 'N':
        return jobspec_decode_count(value, 1, &sizes->nodes, err);
    case 'x':
        sizes->exclusive = true;
        return 0;
    case 'n':
        if (streq(value, "p"))
            return fail(err, "-np is mpirun's: write -n, or use 'flux mpirun'");
        return jobspec_decode_count(value, 1, &sizes->ntasks, err);
    case 'c':
        return jobspec_decode_count(value, 1, &sizes->cores_per_task, err);
    case 'g':
        return jobspec_decode_count(value, 0, &sizes->gpus_per_task, err);
    case FLAG_CORES:
        return jobspec_decode_count(value, 1, &sizes->cores, err);
    case FLAG_GPUS_PER_NODE:
        return jobspec_decode_count(value, 0, &sizes->gpus_per_node, err);
    case FLAG_TASKS_PER_NODE:
        return jobspec_decode_count(value, 1, &sizes->tasks_per_node, err);
    case FLAG_TASKS_PER_CORE:
        return jobspec_decode_count(value, 1, &sizes->tasks_per_core, err);
    default:
        return 0;
    }
}

/* A slot for each task. */
static int resolve_by_task(const struct sizes *sizes, struct demand *demand,
                           struct error *err)
{
    int nodes = MAX(sizes->nodes, 1);
    int ntasks = sizes->ntasks ? sizes->ntasks : nodes;

    if (nodes > ntasks)
        return fail(err,
                    "the node count (%d) must not be above the task count (%d)",
                    nodes, ntasks);
    demand->slots = (ntasks + nodes - 1) / nodes;
    demand->cores = MAX(sizes->cores_per_task, 1);
    demand->gpus = sizes->gpus_per_task;
    return ntasks;
}

/* A slot for each node, or else for each core. */
static int resolve_by_resource(const struct sizes *sizes, struct demand *demand,
                               struct error *err)
{
    if (sizes->ntasks || sizes->cores_per_task || sizes->gpus_per_task)
        return fail(err, "-n, -c and -g do not go with --cores, "
                         "--gpus-per-node or --tasks-per-*");
    if (sizes->tasks_per_node && sizes->tasks_per_core)
        return fail(err, "--tasks-per-node does not go with --tasks-per-core");
    if (sizes->gpus_per_node && !sizes->nodes)
        return fail(err, "--gpus-per-node needs --nodes");
    if (!sizes->nodes && !sizes->cores)
        return fail(err, "--tasks-per-%s needs --nodes or --cores",
                    sizes->tasks_per_node ? "node" : "core");
    if (sizes->nodes && sizes->cores % sizes->nodes != 0)
        return fail(err, "%d core%s cannot be shared evenly by %d nodes",
                    sizes->cores, plural(sizes->cores), sizes->nodes);
    demand->slots = sizes->nodes ? 1 : sizes->cores;
    demand->cores = sizes->nodes ? MAX(sizes->cores / sizes->nodes, 1) : 1;
    demand->gpus = sizes->gpus_per_node;
    return demand_total_slots(demand);
}

int sizes_resolve(const struct sizes *sizes, struct demand *demand,
                  struct error *err)
{
    if (sizes->exclusive && !sizes->nodes)
        return fail(err, "--exclusive needs --nodes");
    demand->nodes = sizes->nodes;
    demand->exclusive =
        sizes->exclusive || (sizes->nodes && !sizes->ntasks && !sizes->cores);
    return sizes->cores || sizes->gpus_per_node || sizes->tasks_per_node ||
                   sizes->tasks_per_core
               ? resolve_by_resource(sizes, demand, err)
               : resolve_by_task(sizes, demand, err);
}

json_t *sizes_per_resource(const struct sizes *sizes)
{
    int count = MAX(sizes->tasks_per_node, sizes->tasks_per_core);

    return count
               ? xpack("{s:s s:i}", "type",
                       sizes->tasks_per_node ? "node" : "core", "count", count)
               : NULL;
}
