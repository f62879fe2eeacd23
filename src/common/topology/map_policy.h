/* map_policy.h - what --map-by, --bind-to and --rank-by ask for.
 *
 * It travels as the jobspec's attributes.system.placement, where all is
 * optional (arrangement.h has the keys that concern a job):
 *
 *     map-by, bind-to, rank-by  the options' values
 *     oversubscribe             true: as if map-by had that qualifier, except
 *                               that the default mapping fills slots first
 *     cores-per-task            pe=N, unless map-by has its own
 *     places                    for seq and rankfile: [{host, cpus}, ...], one
 *                               a task, where cpus is a rankfile's slot list;
 *                               with rankfile, one that has none is unbound */
#pragma once

#include "common/topology/graph.h"

/* A zeroed one asks for the defaults. */
struct map_policy {
    enum map_by {
        BY_DEFAULT,
        BY_SLOT,
        BY_NODE,
        BY_LEVEL,
        BY_PPR,
        BY_SEQ,
        BY_RANKFILE,
    } map_by;
    enum level map_level; /* BY_LEVEL and BY_PPR */
    int per_object;       /* BY_PPR */
    int pe;               /* CPUs for each task; 0 if not given */
    bool pe_implied;      /* by cores-per-task, and so it bends to the rest */
    bool span, oversubscribe, hwtcpus;
    bool slots_first; /* the key oversubscribe is set, and map-by is not */
    const char *file; /* borrowed; it ends at a colon */
    json_t *places;   /* borrowed */

    enum { BIND_DEFAULT, BIND_NONE, BIND_LEVEL } bind_to;
    enum level bind_level;
    bool overload;

    enum rank_by {
        RANK_DEFAULT,
        RANK_SLOT,
        RANK_NODE,
        RANK_FILL,
        RANK_SPAN
    } rank_by;
};

/* json may be NULL.  Errors name the option. */
int map_policy_decode(struct map_policy *policy, json_t *json,
                      struct error *err);

/* Checks json, and gives it the places in the file that its map-by names, if
 * that names one. */
int map_policy_load(json_t *json, struct error *err);

/* Fails, for a policy that binds to a larger object than it maps by. */
int map_policy_refuse_larger(const struct map_policy *policy,
                             struct error *err);

/* Whether it says by itself how many tasks there are, and on which hosts. */
static inline bool map_policy_counts_tasks(const struct map_policy *policy)
{
    return policy->map_by >= BY_PPR;
}

/* As the options spell it. */
const char *level_name(enum level level);
