#include "common/topology/hardware.h"

#include "common/base/alloc.h"

/* Takes room for the threads in a level, unless any is taken. */
static void claim(struct objects *level, struct idset_range threads)
{
    for (int thread = threads.first; thread <= threads.last; thread++)
        if (level->of_thread[thread] >= 0)
            return;
    for (int thread = threads.first; thread <= threads.last; thread++)
        level->of_thread[thread] = threads.first;
}

/* Numbers what has been claimed, in the order of its threads. */
static void number(struct objects *level, int nthreads)
{
    level->threads = xcalloc(nthreads, sizeof(*level->threads));
    for (int thread = 0; thread < nthreads; thread++) {
        if (level->of_thread[thread] < 0)
            continue;
        if (level->of_thread[thread] == thread)
            level->threads[level->count++].first = thread;
        level->threads[level->count - 1].last = thread;
        level->of_thread[thread] = level->count - 1;
    }
}

/* Smaller domains come first.  So a NUMA domain of fast or far memory, which
 * has the cores of ordinary ones, is passed over. */
static void claim_domains(struct hardware *hardware)
{
    const struct graph *graph = hardware->graph;

    for (size_t i = 0; i < graph->ndomains; i++) {
        AUTO(idset) struct idset threads = {0};
        hardware_find_threads(hardware, &graph->domains[i].cores, &threads);
        if (threads.size == 1)
            claim(&hardware->levels[graph->domains[i].level],
                  threads.ranges[0]);
    }
    for (int level = LEVEL_L1CACHE; level <= LEVEL_L3CACHE; level++)
        for (int core = 0; core < hardware->levels[LEVEL_CORE].count; core++)
            if (idset_has(&graph->own_cache[level], core))
                claim(&hardware->levels[level],
                      hardware->levels[LEVEL_CORE].threads[core]);
}

struct hardware *hardware_create(const struct graph *graph)
{
    struct hardware *hardware = xcalloc(1, sizeof(*hardware));
    struct objects *levels = hardware->levels;
    int nthreads = 0;

    for (size_t core = 0; core < graph->ncores; core++)
        nthreads += idset_count(&graph->cpus[core]);
    hardware->graph = graph;
    hardware->nthreads = nthreads;
    for (int level = 0; level < LEVEL_COUNT; level++) {
        levels[level].of_thread = xcalloc(nthreads, sizeof(int));
        for (int thread = 0; thread < nthreads; thread++)
            levels[level].of_thread[thread] =
                level == LEVEL_HWTHREAD ? thread : -1;
    }
    for (int core = 0, first = 0; first < nthreads; core++) {
        int end = first + idset_count(&graph->cpus[core]);
        claim(&levels[LEVEL_CORE], (struct idset_range){first, end - 1});
        first = end;
    }
    number(&levels[LEVEL_CORE], nthreads);
    claim(&levels[LEVEL_NODE], (struct idset_range){0, nthreads - 1});
    claim_domains(hardware);
    for (int level = 0; level < LEVEL_COUNT; level++)
        if (level != LEVEL_CORE)
            number(&levels[level], nthreads);
    return hardware;
}

void hardware_destroy(struct hardware *hardware)
{
    for (int level = 0; hardware && level < LEVEL_COUNT; level++) {
        free(hardware->levels[level].threads);
        free(hardware->levels[level].of_thread);
    }
    free(hardware);
}

void hardware_find_objects(const struct hardware *hardware, enum level level,
                           const struct idset *threads, struct idset *objects)
{
    IDSET_FOREACH (thread, threads)
        if (hardware->levels[level].of_thread[thread] >= 0)
            idset_add(objects, hardware->levels[level].of_thread[thread]);
}

void hardware_find_threads(const struct hardware *hardware,
                           const struct idset *cores, struct idset *threads)
{
    const struct objects *all = &hardware->levels[LEVEL_CORE];

    for (size_t i = 0; i < cores->size; i++) {
        struct idset_range range = cores->ranges[i];
        if (range.first < all->count)
            idset_add_range(threads, all->threads[range.first].first,
                            range.last < all->count
                                ? all->threads[range.last].last
                                : hardware->nthreads - 1);
    }
}

void hardware_to_kernel(const struct hardware *hardware,
                        const struct idset *threads, struct idset *cpus)
{
    const struct objects *cores = &hardware->levels[LEVEL_CORE];

    IDSET_FOREACH (thread, threads) {
        int core = cores->of_thread[thread], each = cores->threads[core].first;
        IDSET_FOREACH (cpu, &hardware->graph->cpus[core])
            if (each++ == thread)
                idset_add(cpus, cpu);
    }
}

void hardware_from_kernel(const struct hardware *hardware,
                          const struct idset *cpus, struct idset *threads)
{
    int thread = 0;

    for (size_t core = 0; core < hardware->graph->ncores; core++) {
        IDSET_FOREACH (cpu, &hardware->graph->cpus[core]) {
            if (idset_has(cpus, cpu))
                idset_add(threads, thread);
            thread++;
        }
    }
}
