/* division.h - how a job's CPUs or GPUs on a node go to its tasks there, as the
 * options cpu-affinity and gpu-affinity say:
 *
 *     [verbose,][dry-run,] on | off | per-task | map:SET;SET;...
 *
 * A SET is a list (0-3,8), or a mask as taskset or hwloc write it (0x10f). */
#pragma once

#include "common/format/idset.h"

/* A zeroed one is "on". */
struct division {
    enum { DIVIDE_ON, DIVIDE_OFF, DIVIDE_PER_TASK, DIVIDE_MAP } mode;
    bool verbose, dry_run;
    struct idset *sets; /* DIVIDE_MAP */
    size_t nsets;
};

void division_clear(struct division *division);
#define auto_division division_clear

/* Fills a zeroed one.  On failure it must still be cleared. */
int division_decode(struct division *division, const char *text,
                    struct error *err);

static inline bool division_is_by_task(const struct division *division)
{
    return division->mode == DIVIDE_PER_TASK || division->mode == DIVIDE_MAP;
}

/* Fills an empty set for one of a node's tasks: with its entry in the map,
 * which is used again if it is too short; or else with an even share of all,
 * which is one member if there are too few. */
void division_share(const struct division *division, const struct idset *all,
                    int task, int ntasks, struct idset *share);
