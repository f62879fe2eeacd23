/* fake.h - the imaginary nodes of [fake-resources], which stand in for the
 * brokers' own. */
#pragma once

#include "broker/module.h"
#include "common/format/rset.h"

/* A zeroed one is valid, and says that the nodes are real. */
struct fake {
    int nnodes;
    char *prefix;          /* of their names */
    json_t *graph;         /* of each */
    struct rset_node node; /* what each has, with no rank or host */
};

void fake_clear(struct fake *fake);

/* Fills a zeroed one.  On failure it must still be cleared. */
int fake_load(struct fake *fake, struct module *module, struct error *err);
