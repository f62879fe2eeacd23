/* hardware.h - a graph, indexed for the mapper.
 *
 * Hardware threads are numbered core by core, as hwloc's logical indexes are,
 * so every object of every level is one range of them. */
#pragma once

#include "common/topology/graph.h"

struct hardware {
    const struct graph *graph; /* borrowed */
    int nthreads;
    struct objects {
        struct idset_range *threads; /* ascending, and never overlapping */
        int count;
        int *of_thread; /* an index in threads; -1 if it is in none */
    } levels[LEVEL_COUNT];
};

struct hardware *hardware_create(const struct graph *graph);
void hardware_destroy(struct hardware *hardware); /* accepts NULL */

/* Each adds to its last argument: the objects of a level that have any of the
 * threads; the threads of some cores, of which those that the graph lacks have
 * none; the kernel's numbers for threads; and the reverse of that. */
void hardware_find_objects(const struct hardware *hardware, enum level level,
                           const struct idset *threads, struct idset *objects);
void hardware_find_threads(const struct hardware *hardware,
                           const struct idset *cores, struct idset *threads);
void hardware_to_kernel(const struct hardware *hardware,
                        const struct idset *threads, struct idset *cpus);
void hardware_from_kernel(const struct hardware *hardware,
                          const struct idset *cpus, struct idset *threads);
