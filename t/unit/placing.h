/* placing.h - makes placements from short descriptions, for the tests. */
#pragma once

#include "common/base/buffer.h"
#include "common/topology/placement.h"

enum { MOST_HOSTS = 8, MOST_PROGRAMS = 4 };

/* Hosts n0, n1 and so on, and what was placed on them. */
struct cluster {
    struct host hosts[MOST_HOSTS];
    char names[MOST_HOSTS][4];
    struct idset cores[MOST_HOSTS];
    struct graph *graphs[MOST_HOSTS];
    int nhosts;
    struct placement placement;
};

static inline void auto_cluster(struct cluster *cluster)
{
    placement_clear(&cluster->placement);
    for (int i = 0; i < cluster->nhosts; i++) {
        graph_destroy(cluster->graphs[i]);
        idset_clear(&cluster->cores[i]);
    }
}

/* Borrowed.  hwloc is asked about each only once. */
static inline json_t *imagine(const char *topology)
{
    static json_t *known;

    known = known ? known : json_object();
    if (!json_object_get(known, topology))
        assert_ok(json_object_set_new(known, topology,
                                      graph_imagine(topology, &err)));
    return json_object_get(known, topology);
}

/* cores is NULL for all. */
static inline struct host *add_host(struct cluster *cluster,
                                    const char *topology, int slots,
                                    const char *cores)
{
    int i = cluster->nhosts++;

    snprintf(cluster->names[i], sizeof(cluster->names[i]), "n%c", '0' + i);
    cluster->graphs[i] = graph_decode(imagine(topology), &err);
    cluster->cores[i] = ids(cores ? cores : "");
    cluster->hosts[i] = (struct host){cluster->names[i], cluster->graphs[i],
                                      cores ? &cluster->cores[i] : NULL, slots};
    return &cluster->hosts[i];
}

/* Takes options, which are as in map_policy.h.  counts is like "3,4". */
static inline int place(struct cluster *cluster, json_t *options,
                        const char *counts)
{
    AUTO(json) json_t *json = options;
    int numbers[MOST_PROGRAMS], nprograms = 0;
    struct map_policy policy;

    for (char *rest = (char *)counts; *rest; rest += *rest == ',')
        numbers[nprograms++] = (int)strtol(rest, &rest, 10);
    placement_clear(&cluster->placement);
    placement_init(&cluster->placement, cluster->hosts, cluster->nhosts);
    if (map_policy_load(json, &err) < 0 ||
        map_policy_decode(&policy, json, &err) < 0)
        return -1;
    return placement_make(&cluster->placement, &policy, numbers, nprograms,
                          &err);
}

/* HOST:CORES for each rank, with "t5" for part of a core and "-" for none. */
static inline char *summarize(const struct placement *placement)
{
    struct buffer text = {0};

    for (int rank = 0; rank < placement->ntasks; rank++) {
        int host = placement->tasks[rank].host;
        const struct hardware *hardware = placement_hardware(placement, host);
        const struct idset threads = placement_threads(placement, rank);
        AUTO(idset) struct idset cores = {0}, all = {0};

        hardware_find_objects(hardware, LEVEL_CORE, &threads, &cores);
        hardware_find_threads(hardware, &cores, &all);
        bool whole = idset_equal(&all, &threads);
        AUTO(free) char *list = idset_encode(whole ? &cores : &threads);
        buffer_printf(&text, "%s%d:%s%s", rank ? " " : "", host,
                      whole ? "" : "t", *list ? list : "-");
    }
    return buffer_finish(&text);
}
