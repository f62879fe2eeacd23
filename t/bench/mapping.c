/* mapping - how the mapper's time grows with the tasks.
 *
 * usage: mapping [WORD]    only the rows that have WORD in their names
 *        mapping TASKS MAP-BY RANK-BY    prints the time of one placement
 *
 * Each placement is made by a new process, as in a real launch, on as many
 * hosts of 64 cores as the tasks fill. */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/topology/placement.h"
#include "measure.h"

enum { CORES = 64 };

static double time_placement(int ntasks, const char *map_by,
                             const char *rank_by)
{
    struct error err;
    AUTO(json) json_t *node =
                          graph_imagine("package:2 numa:4 core:8 pu:2", &err),
                      *options = xpack("{s:s s:s s:s}", "map-by", map_by,
                                       "bind-to", "core", "rank-by", rank_by);
    AUTO(graph) struct graph *graph = node ? graph_decode(node, &err) : NULL;
    int nhosts = (ntasks + CORES - 1) / CORES;
    AUTO(free) struct host *hosts = xcalloc(nhosts, sizeof(*hosts));
    AUTO(placement) struct placement placement = {0};
    struct map_policy policy;

    if (!graph || map_policy_decode(&policy, options, &err) < 0)
        give_up("mapping", err.text);
    for (int i = 0; i < nhosts; i++)
        hosts[i] = (struct host){"node", graph, .slots = CORES};
    double began = clock_steady();
    placement_init(&placement, hosts, nhosts);
    if (placement_make(&placement, &policy, &ntasks, 1, &err) < 0)
        give_up("mapping", err.text);
    return clock_steady() - began;
}

int main(int argc, char **argv)
{
    static char *const policies[][2] = {
        {"core", "fill"}, {"node", "node"}, {"numa:span", "span"}};
    bool all_met = true;

    if (argc == 4) {
        printf("%f\n", time_placement((int)strtol(argv[1], NULL, 10), argv[2],
                                      argv[3]));
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
        char *map_by = policies[i][0], *rank_by = policies[i][1];
        AUTO(free) char *name =
            xasprintf("map by %s: 1,000,000, 100,000", map_by);
        struct row row = {name,
                          {NULL, ARGV(argv[0], "1000000", map_by, rank_by)},
                          {NULL, ARGV(argv[0], "100000", map_by, rank_by)},
                          21,
                          TIME,
                          12};
        all_met = measure(&row) && all_met;
    }
    return all_met ? EXIT_SUCCESS : EXIT_FAILURE;
}
