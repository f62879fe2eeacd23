/* drains.h - which nodes are drained, since when, and why.  It has no clock and
 * no I/O. */
#pragma once

#include "common/format/rset.h"

struct drains;

/* Borrows nodes, which has every rank. */
struct drains *drains_create(const struct rset *nodes);
void drains_destroy(struct drains *drains); /* accepts NULL */

const struct idset *drains_ranks(const struct drains *drains);

/* What becomes of a node that is drained already. */
enum drain_mode {
    DRAIN_UPDATE,    /* it gets the reason only if it has none */
    DRAIN_OVERWRITE, /* it gets the reason */
    DRAIN_AFRESH,    /* and the time */
    DRAIN_FINDING,   /* as the first; and it is not saved, but found again */
};

void drains_add(struct drains *drains, const struct idset *ranks,
                const char *reason, double now, enum drain_mode mode);
void drains_remove(struct drains *drains, const struct idset *ranks);

/* {IDSET: {timestamp, reason}}, with an entry for all that are alike. */
json_t *drains_describe(const struct drains *drains);

/* For the store: [{rank, host, shared, timestamp, reason}].  A drain follows
 * its host to another rank, unless brokers shared that host, and is kept while
 * its node is not in the instance. */
json_t *drains_save(const struct drains *drains);
int drains_restore(struct drains *drains, json_t *saved, struct error *err);
