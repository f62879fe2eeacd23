#include "common/topology/graph.h"

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"

int cpu_mask_get(struct cpu_mask *mask, struct error *err)
{
    if (sched_getaffinity(0, sizeof(*mask), mask->sets) < 0)
        return fail(err, "cannot read this process's CPU binding: %m");
    return 0;
}

int cpu_mask_apply(const struct cpu_mask *mask, struct error *err)
{
    if (sched_setaffinity(0, sizeof(*mask), mask->sets) < 0)
        return fail(err, "cannot bind to the job's cores: %m");
    return 0;
}

void graph_destroy(struct graph *graph)
{
    if (!graph)
        return;
    for (size_t i = 0; i < graph->ncores; i++)
        idset_clear(&graph->cpus[i]);
    for (size_t i = 0; i < graph->ndomains; i++)
        idset_clear(&graph->domains[i].cores);
    for (size_t i = 0; i < LEVEL_COUNT; i++)
        idset_clear(&graph->own_cache[i]);
    for (size_t i = 0; i < graph->ngpus; i++) {
        free(graph->gpus[i].pci_address);
        idset_clear(&graph->gpus[i].cores);
    }
    free(graph->cpus);
    free(graph->domains);
    free(graph->gpus);
    free(graph);
}

static const char *const domain_types[LEVEL_COUNT] = {
    [LEVEL_L1CACHE] = "L1Cache",
    [LEVEL_L2CACHE] = "L2Cache",
    [LEVEL_L3CACHE] = "L3Cache",
    [LEVEL_NUMA] = "NUMANode",
    [LEVEL_PACKAGE] = "Package"};

static int decode_level(const char *type, struct error *err)
{
    for (int level = LEVEL_L1CACHE; level <= LEVEL_PACKAGE; level++)
        if (streq(type, domain_types[level]))
            return level;
    return fail(err, "malformed topology: '%s' is not a type of domain", type);
}

static int decode_own_caches(struct graph *graph, json_t *json,
                             struct error *err)
{
    const char *type, *cores;
    json_t *item;

    json_object_foreach (json, type, item) {
        int level = decode_level(type, err);
        if (level < 0 ||
            json_take_apart(item, "topology", err, "s", &cores) < 0 ||
            idset_decode(&graph->own_cache[level], cores, err) < 0)
            return -1;
    }
    return 0;
}

static int decode_domain(struct graph_domain *domain, json_t *json,
                         struct error *err)
{
    const char *type, *cores;

    if (json_take_apart(json, "topology", err, "{s:s s:s s:I}", "type", &type,
                        "cores", &cores, "bytes", &domain->bytes) < 0)
        return -1;
    int level = decode_level(type, err);
    if (level < 0)
        return -1;
    domain->level = level;
    return idset_decode(&domain->cores, cores, err);
}

static int decode_gpu(struct graph_gpu *gpu, json_t *json, struct error *err)
{
    const char *address, *cores, *maker = "";

    if (json_take_apart(json, "topology", err, "{s?s s:s s:s}", "maker", &maker,
                        "pci", &address, "cores", &cores) < 0)
        return -1;
    gpu->maker = streq(maker, "nvidia") ? MAKER_NVIDIA
                 : streq(maker, "amd")  ? MAKER_AMD
                                        : MAKER_OTHER;
    gpu->pci_address = xstrdup(address);
    return idset_decode(&gpu->cores, cores, err);
}

struct graph *graph_decode(json_t *json, struct error *err)
{
    json_t *cores, *domains, *gpus, *item;
    int simulated;
    size_t i;

    if (json_take_apart(json, "topology", err, "{s:o s:o s:o s:b}", "cores",
                        &cores, "domains", &domains, "gpus", &gpus, "simulated",
                        &simulated) < 0)
        return NULL;
    AUTO(graph) struct graph *graph = xcalloc(1, sizeof(*graph));
    graph->simulated = simulated;
    graph->ncores = json_array_size(cores);
    graph->cpus = xcalloc(graph->ncores, sizeof(*graph->cpus));
    graph->ndomains = json_array_size(domains);
    graph->domains = xcalloc(graph->ndomains, sizeof(*graph->domains));
    graph->ngpus = json_array_size(gpus);
    graph->gpus = xcalloc(graph->ngpus, sizeof(*graph->gpus));

    json_array_foreach (cores, i, item) {
        const char *cpus;
        if (json_take_apart(item, "topology", err, "s", &cpus) < 0 ||
            idset_decode(&graph->cpus[i], cpus, err) < 0)
            return NULL;
    }
    json_array_foreach (domains, i, item)
        if (decode_domain(&graph->domains[i], item, err) < 0)
            return NULL;
    if (decode_own_caches(graph, json_object_get(json, "own-cache"), err) < 0)
        return NULL;
    json_array_foreach (gpus, i, item)
        if (decode_gpu(&graph->gpus[i], item, err) < 0)
            return NULL;
    return STEAL(graph);
}

/* AMD's software heeds CUDA's variable only if it has none of its own. */
static const char *choose_variable(const struct graph *graph)
{
    static const char *const amd[] = {"ROCR_VISIBLE_DEVICES",
                                      "HIP_VISIBLE_DEVICES"};

    for (size_t i = 0; i < ARRAY_SIZE(amd); i++)
        if (graph->gpus[0].maker == MAKER_AMD && getenv(amd[i]))
            return amd[i];
    return "CUDA_VISIBLE_DEVICES";
}

static int find_usable_gpus(const struct graph *graph, struct idset *gpus,
                            struct error *err)
{
    AUTO(strv) struct strv entries = {0};

    if (graph->ngpus == 0)
        return 0;
    const char *name = choose_variable(graph), *visible = getenv(name);
    if (!visible) {
        idset_add_range(gpus, 0, (int)graph->ngpus - 1);
        return 0;
    }
    strv_split(&entries, visible, ", ");
    for (size_t i = 0; i < entries.count; i++) {
        int64_t index;
        if (text_after(entries.items[i], "GPU-") ||
            text_after(entries.items[i], "MIG-"))
            return fail(
                err, "%s names GPUs by UUID; give their numbers instead", name);
        /* Like CUDA, stop at the first entry that is not a device. */
        if (text_to_int(entries.items[i], 0, (int64_t)graph->ngpus - 1, &index,
                        NULL) < 0)
            break;
        idset_add(gpus, (int)index);
    }
    return 0;
}

int graph_find_usable(const struct graph *graph, struct idset *cores,
                      struct idset *gpus, struct error *err)
{
    struct cpu_mask mask;

    if (cpu_mask_get(&mask, err) < 0)
        return -1;
    for (size_t core = 0; core < graph->ncores; core++)
        IDSET_FOREACH (cpu, &graph->cpus[core])
            if (graph->simulated || CPU_ISSET_S(cpu, sizeof(mask), mask.sets))
                idset_add(cores, (int)core);
    if (idset_empty(cores))
        return fail(err, "hwloc found no core that this process may use");
    return find_usable_gpus(graph, gpus, err);
}

int64_t graph_memory(const struct graph *graph)
{
    int64_t bytes = 0;

    for (size_t i = 0; i < graph->ndomains; i++)
        if (graph->domains[i].level == LEVEL_NUMA)
            bytes += graph->domains[i].bytes;
    return bytes;
}

void graph_find_cpus(const struct graph *graph, const struct idset *cores,
                     struct idset *cpus)
{
    IDSET_FOREACH (core, cores) {
        if ((size_t)core >= graph->ncores)
            break;
        IDSET_FOREACH (cpu, &graph->cpus[core])
            idset_add(cpus, cpu);
    }
}

int graph_bind(const struct graph *graph, const struct idset *cpus,
               struct error *err)
{
    struct cpu_mask mask = {0};

    if (graph->simulated)
        return 0;
    IDSET_FOREACH (cpu, cpus)
        CPU_SET_S(cpu, sizeof(mask), mask.sets);
    return cpu_mask_apply(&mask, err);
}
