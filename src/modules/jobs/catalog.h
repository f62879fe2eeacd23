/* catalog.h - the queues that [queues] and [policy] describe (RFC 33). */
#pragma once

#include "modules/jobs/policy.h"

struct queue {
    char *name;         /* "" for the only one, if none is configured */
    json_t *constraint; /* on its nodes; may be NULL */
    struct policy policy;
};

/* A zeroed one is empty and valid. */
struct catalog {
    struct queue *queues;
    size_t count;
    const struct queue *fallback; /* for a job that names none; may be NULL */
};

void catalog_clear(struct catalog *catalog);
#define auto_catalog catalog_clear

/* Fills an empty catalog.  On failure it must still be cleared. */
int catalog_load(struct catalog *catalog, struct module *module,
                 struct error *err);

/* A NULL or empty name means the fallback.  The error lists the queues. */
const struct queue *catalog_find(const struct catalog *catalog,
                                 const char *name, struct error *err);

static inline bool catalog_has_names(const struct catalog *catalog)
{
    return *catalog->queues[0].name;
}
