/* search.h - which nodes a job gets.
 *
 * It fills the fullest nodes first, so that whole ones stay free, and those
 * with GPUs last.  If a node that is in use can hold all of a job, the job goes
 * there whole, by choice where its slots are as local as if it were idle. */
#pragma once

#include "modules/sched/plan.h"

/* A search that need not be thorough gives up on the nodes that are in use once
 * so many have turned it away. */
enum { SEARCH_PATIENCE = 128 };

struct terms {
    struct plan **plans; /* that it would outlast, and must not put off */
    size_t nplans;
    bool hasty;
};

/* Fills an empty rset.  Returns false, and takes nothing, if it finds too
 * little.  With no terms, that means that there is too little. */
bool search_take(struct pool *pool, const struct want *want, struct terms terms,
                 struct rset *taken);

/* What search_take would give now, or else with every node idle.  It fails as
 * pool_check does. */
int search_preview(const struct pool *pool, const struct want *want,
                   struct rset *taken, struct error *err);
