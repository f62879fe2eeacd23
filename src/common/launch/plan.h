/* plan.h - a launch over ssh: what each broker is told, and what it answers.
 *
 * `flux start` runs rank 0, and each broker its own children, or with `flat`
 * `flux start` runs them all.  Whoever runs a broker has a line to it (line.h),
 * and passes its reports up, so that all reach `flux start`:
 *
 *     up    hello    the broker's version; this one goes no further
 *     down  plan     with the broker's rank, and the seconds that are left
 *     up    card     its host, addresses, port and public key
 *     down  cards    once all are in: those of the ranks above and below it
 *     up    joined   its parent has welcomed it
 *     up    uri      from rank 0: all are online
 *
 * At any time there may also be "said", a line of a broker's standard error,
 * and "failure".  Each report has the "rank" that it is about.
 *
 * When its line closes, a broker that has joined goes on without it, and any
 * other exits.  Rank 0 always does, so no instance outlives `flux start`. */
#pragma once

#include <stdbool.h>

#include "common/base/json.h"
#include "common/base/strv.h"

/* The strings in lists may be any bytes. */
struct launch_plan {
    struct strv hosts;     /* by rank, as ssh is to be given them */
    struct strv ssh;       /* the command, before the host */
    struct strv program;   /* the broker, after any wrapper */
    struct strv arguments; /* for each broker */
    struct strv variables; /* NAME=VALUE */
    char *cwd;
    int fanout; /* rank 0 has the configuration, so it fills this in */
    bool flat;
    bool verbose; /* pass on all that ssh prints */
};

void launch_plan_clear(struct launch_plan *plan);

json_t *launch_plan_encode(const struct launch_plan *plan);

/* Fills a zeroed plan.  On failure it must still be cleared. */
int launch_plan_decode(struct launch_plan *plan, json_t *json,
                       struct error *err);

/* In the tree of brokers, however they were started.  -1 for rank 0. */
int launch_plan_parent(const struct launch_plan *plan, int rank);

/* Who starts it: a rank, or -1 for `flux start`. */
int launch_plan_starter(const struct launch_plan *plan, int rank);

/* Whether rank is `top` or below it. */
bool launch_plan_is_under(const struct launch_plan *plan, int rank, int top);
