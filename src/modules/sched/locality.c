#include "modules/sched/locality.h"

#include <limits.h>

#include "common/base/alloc.h"

struct domain {
    const struct idset *cores;
    int size;
    struct idset gpus; /* those that are nearest to any of its cores */
    const struct domain *parent; /* the next larger around it, or NULL */
};

struct locality {
    struct graph *graph;
    struct domain *domains; /* the smallest first; no two have the same cores */
    size_t count;
};

static void add_domain(struct locality *locality, const struct idset *cores)
{
    const struct graph *graph = locality->graph;

    for (size_t i = 0; i < locality->count; i++)
        if (idset_equal(locality->domains[i].cores, cores))
            return;
    struct domain *domain = &locality->domains[locality->count++];
    *domain = (struct domain){cores, idset_count(cores)};
    for (size_t gpu = 0; gpu < graph->ngpus; gpu++)
        if (idset_count_common(cores, &graph->gpus[gpu].cores) > 0)
            idset_add(&domain->gpus, (int)gpu);
    for (struct domain *inner = locality->domains; inner < domain; inner++)
        if (!inner->parent &&
            idset_count_common(inner->cores, cores) == inner->size)
            inner->parent = domain;
}

struct locality *locality_create(struct graph *graph)
{
    struct locality *locality = xmalloc(sizeof(*locality));

    *locality = (struct locality){
        graph, xcalloc(graph->ndomains, sizeof(struct domain))};
    for (size_t i = 0; i < graph->ndomains; i++)
        if (!idset_empty(&graph->domains[i].cores))
            add_domain(locality, &graph->domains[i].cores);
    return locality;
}

void locality_destroy(struct locality *locality)
{
    if (!locality)
        return;
    for (size_t i = 0; i < locality->count; i++)
        idset_clear(&locality->domains[i].gpus);
    free(locality->domains);
    graph_destroy(locality->graph);
    free(locality);
}

/* A search among the domains for so many of these cores and GPUs. */
struct quest {
    const struct locality *locality;
    const struct idset *cores, *gpus; /* that are free */
    int ncores, ngpus;
    const struct idset *home; /* where the job's other slots are; may be NULL */
};

static int free_in(const struct quest *quest, const struct domain *domain)
{
    return idset_count_common(domain->cores, quest->cores);
}

static int gpus_near(const struct quest *quest, const struct domain *domain)
{
    return idset_count_common(&domain->gpus, quest->gpus);
}

static bool is_at_home(const struct quest *quest, const struct domain *domain)
{
    return quest->home && idset_count_common(domain->cores, quest->home) > 0;
}

/* Of two that are of a size, and have room. */
static bool is_better(const struct quest *quest, const struct domain *a,
                      const struct domain *b)
{
    if (is_at_home(quest, a) != is_at_home(quest, b))
        return is_at_home(quest, a);
    /* Free GPUs are left their cores. */
    if (gpus_near(quest, a) != gpus_near(quest, b))
        return gpus_near(quest, a) < gpus_near(quest, b);
    for (; a && b && a != b; a = a->parent, b = b->parent)
        if (free_in(quest, a) != free_in(quest, b))
            return free_in(quest, a) < free_in(quest, b);
    return false;
}

/* NULL if none has room. */
static const struct domain *find_smallest(const struct quest *quest)
{
    const struct domain *best = NULL;

    for (size_t i = 0; i < quest->locality->count; i++) {
        const struct domain *domain = &quest->locality->domains[i];
        if (best && domain->size > best->size)
            break;
        if (free_in(quest, domain) >= quest->ncores &&
            gpus_near(quest, domain) >= quest->ngpus &&
            (!best || is_better(quest, domain, best)))
            best = domain;
    }
    return best;
}

/* The one with the most free cores that has too few; NULL if none has any. */
static const struct domain *find_largest_part(const struct quest *quest)
{
    const struct domain *best = NULL;
    int most = 0;

    for (size_t i = 0; i < quest->locality->count; i++) {
        const struct domain *domain = &quest->locality->domains[i];
        int count = free_in(quest, domain);
        if (count > most && count < quest->ncores) {
            best = domain;
            most = count;
        }
    }
    return best;
}

/* Moves up to `count` of the lowest ids, and returns how many. */
static int move_lowest(struct idset *from, const struct idset *among, int count,
                       struct idset *to)
{
    int moved = 0;

    IDSET_FOREACH (id, among ? among : from) {
        if (moved == count)
            break;
        if (idset_has(from, id)) {
            idset_remove(from, id);
            idset_add(to, id);
            moved++;
        }
    }
    return moved;
}

/* Moves cores, from among some if those are given, in as few pieces as it
 * finds: it narrows to the smallest domain that has enough, takes the largest
 * part of that whole, and goes on with the rest. */
static void take_cores(struct quest quest, const struct idset *among,
                       struct rset_node *from, struct rset_node *to)
{
    AUTO(idset) struct idset left = {0};

    idset_assign(&left, &from->cores);
    if (among)
        idset_intersect(&left, among);
    quest.cores = &left;
    quest.ngpus = 0;
    while (quest.ncores > 0 && !idset_empty(&left)) {
        const struct domain *domain = find_smallest(&quest);
        if (domain)
            idset_intersect(&left, domain->cores);
        const struct domain *part = find_largest_part(&quest);
        quest.ncores -= move_lowest(&left, part ? part->cores : NULL,
                                    quest.ncores, &to->cores);
    }
    idset_subtract(&from->cores, &to->cores);
}

/* Of the free ones in the domain, or anywhere, the first with the most cores
 * near it, up to as many as are wanted. */
static int choose_gpu(const struct quest *quest, const struct domain *domain)
{
    const struct graph *graph = quest->locality->graph;
    int best = IDSET_NONE, most = -1;

    IDSET_FOREACH (gpu, quest->gpus) {
        int near =
            (size_t)gpu < graph->ngpus
                ? idset_count_common(&graph->gpus[gpu].cores, quest->cores)
                : 0;
        if ((!domain || idset_has(&domain->gpus, gpu)) && near > most &&
            most < quest->ncores) {
            best = gpu;
            most = near;
        }
    }
    return best;
}

static void take_slot_with_gpus(struct quest quest, struct rset_node *from,
                                struct rset_node *to)
{
    const struct graph *graph = quest.locality->graph;
    const struct domain *domain = find_smallest(&quest);
    const int goal = idset_count(&to->cores) + quest.ncores;
    AUTO(idset) struct idset near = {0};

    for (int i = 0; i < quest.ngpus; i++) {
        int gpu = choose_gpu(&quest, domain);
        idset_remove(&from->gpus, gpu);
        idset_add(&to->gpus, gpu);
        if ((size_t)gpu < graph->ngpus)
            idset_unite(&near, &graph->gpus[gpu].cores);
    }
    if (domain)
        idset_intersect(&near, domain->cores);
    take_cores(quest, &near, from, to);
    quest.ncores = goal - idset_count(&to->cores);
    take_cores(quest, domain ? domain->cores : NULL, from, to);
}

void locality_choose(const struct locality *locality,
                     const struct demand *demand, int slots,
                     struct rset_node *from, struct rset_node *to)
{
    struct quest quest = {locality, &from->cores, &from->gpus,
                          slots * demand->cores, slots * demand->gpus};

    /* Slots of one core are local wherever they are, so they go as one. */
    if (demand->gpus == 0 && (demand->cores == 1 || slots == 1)) {
        take_cores(quest, NULL, from, to);
        return;
    }
    const struct domain *home = find_smallest(&quest);
    quest.home = home ? home->cores : NULL;
    quest.ncores = demand->cores;
    quest.ngpus = demand->gpus;
    while (slots-- > 0) {
        if (demand->gpus)
            take_slot_with_gpus(quest, from, to);
        else
            take_cores(quest, NULL, from, to);
    }
}

int locality_span(const struct locality *locality, const struct demand *demand,
                  const struct rset_node *from)
{
    const struct domain *domain = find_smallest(&(struct quest){
        locality, &from->cores, &from->gpus, demand->cores, demand->gpus});

    return domain ? domain->size : INT_MAX;
}
