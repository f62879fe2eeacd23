/* graph.h - a node's hardware, as hwloc found it, without its name.
 *
 * Nodes that are built alike have equal graphs, and share one.  A graph always
 * holds the whole node, so core numbers do not depend on what may be used. */
#pragma once

#include <sched.h>

#include "common/format/idset.h"

/* A binding, with room for the most CPUs that Linux can be built for. */
struct cpu_mask {
    cpu_set_t sets[8192 / CPU_SETSIZE];
};

/* Of this process. */
int cpu_mask_get(struct cpu_mask *mask, struct error *err);
int cpu_mask_apply(const struct cpu_mask *mask, struct error *err);

/* A package, NUMA domain or cache that holds several cores. */
struct graph_domain {
    char *type;
    struct idset cores;
    json_int_t bytes; /* of memory or cache */
};

struct graph_gpu {
    char *pci_address;
    struct idset cores; /* the nearest */
};

struct graph {
    struct idset *cpus; /* the kernel's CPU numbers, by logical core */
    size_t ncores;
    struct graph_domain *domains; /* the smallest first */
    size_t ndomains;
    struct graph_gpu *gpus; /* by PCI address */
    size_t ngpus;
    bool simulated; /* hwloc was told to describe another machine */
};

void graph_destroy(struct graph *graph); /* accepts NULL */
DEFINE_AUTO(graph, struct graph *, graph_destroy)

/* Returns a graph that the caller owns. */
struct graph *graph_decode(json_t *json, struct error *err);

/* Asks hwloc about this node, and returns its graph's JSON.  This alone needs
 * libhwloc.  It changes the environment for a moment. */
json_t *graph_discover(struct error *err);

/* Adds what this process may use, by its CPU binding and by
 * CUDA_VISIBLE_DEVICES, to two sets. */
int graph_find_usable(const struct graph *graph, struct idset *cores,
                      struct idset *gpus, struct error *err);

/* Moves `count` cores from available to chosen, all from the smallest domain
 * that has that many. */
void graph_choose_cores(const struct graph *graph, int count,
                        struct idset *available, struct idset *chosen);

/* Adds the kernel's numbers for the cores' CPUs to a set.  A configuration may
 * claim cores that the node lacks, and those have none. */
void graph_find_cpus(const struct graph *graph, const struct idset *cores,
                     struct idset *cpus);

/* Binds this process, and what it starts from now on, to the CPUs. */
int graph_bind(const struct graph *graph, const struct idset *cpus,
               struct error *err);
