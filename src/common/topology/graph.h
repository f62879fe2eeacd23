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

/* The kinds of thing that a node is made of. */
enum level {
    LEVEL_HWTHREAD,
    LEVEL_CORE,
    LEVEL_L1CACHE,
    LEVEL_L2CACHE,
    LEVEL_L3CACHE,
    LEVEL_NUMA,
    LEVEL_PACKAGE,
    LEVEL_NODE,
    LEVEL_COUNT
};

/* A package, a NUMA domain, or a cache that holds several cores. */
struct graph_domain {
    enum level level;
    struct idset cores;
    json_int_t bytes; /* of memory or cache */
};

enum gpu_maker { MAKER_OTHER, MAKER_NVIDIA, MAKER_AMD };

struct graph_gpu {
    enum gpu_maker maker; /* the same for all of a node's */
    char *pci_address;
    struct idset cores; /* the nearest */
};

struct graph {
    struct idset *cpus; /* the kernel's CPU numbers, by logical core */
    size_t ncores;
    struct graph_domain *domains; /* the smallest first */
    size_t ndomains;
    /* By level, the cores that have such a cache to themselves. */
    struct idset own_cache[LEVEL_COUNT];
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

/* The same for another machine: source is an hwloc XML file, or else a
 * synthetic description like "package:2 core:4 pu:2". */
json_t *graph_imagine(const char *source, struct error *err);

/* graph_imagine, or with a NULL source graph_discover, for a program without
 * libhwloc.  It runs a helper, and waits for it. */
json_t *graph_describe(const char *source, struct error *err);

/* Adds what this process may use, by its CPU binding and by
 * CUDA_VISIBLE_DEVICES or AMD's variables, to two sets. */
int graph_find_usable(const struct graph *graph, struct idset *cores,
                      struct idset *gpus, struct error *err);

/* In bytes: that of all its NUMA domains. */
int64_t graph_memory(const struct graph *graph);

/* Adds the kernel's numbers for the cores' CPUs to a set.  A configuration may
 * claim cores that the node lacks, and those have none. */
void graph_find_cpus(const struct graph *graph, const struct idset *cores,
                     struct idset *cpus);

/* Binds this process, and what it starts from now on, to the CPUs. */
int graph_bind(const struct graph *graph, const struct idset *cpus,
               struct error *err);
