/* inventory.h - the parts of the inventory module, for each other. */
#pragma once

#include "modules/resource/drains.h"
#include "modules/resource/layout.h"

struct inventory {
    struct module *module;
    json_t *tables;       /* that we read, as they were at the start */
    struct layout layout; /* completed by what the nodes report */
    struct drains *drains;
    struct idset members; /* of the instance */
    struct idset joined; /* at any time; until then a member is only expected */
    struct idset online; /* the members that have joined, and are known */
    bool may_return;
    struct idset known; /* the ranks whose hardware has been reported */
    struct call *restoring;
    struct commit *commits;
};

/* draining.c */

/* Begins to read the drains that an earlier instance left, if any did. */
void draining_restore(struct inventory *inventory);

/* After any change to the drains. */
void draining_tell_scheduler(struct inventory *inventory);

/* Drops all that waits for the store. */
void draining_cancel(struct inventory *inventory);

extern const struct handler draining_handlers[];
