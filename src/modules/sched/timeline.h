/* timeline.h - the running jobs that have a time limit, in order of its end. */
#pragma once

#include "common/format/rset.h"

/* What a job holds.  The expiration must not change while it is on a
 * timeline. */
struct tenure {
    json_int_t id;
    struct rset rset;
    struct tenure *prev, *next; /* NULL at the ends */
};

/* A zeroed one is empty and valid, and an emptied one holds no memory. */
struct timeline {
    struct tenure *first;
    void *tree;
};

/* Each takes logarithmic time. */
void timeline_add(struct timeline *timeline, struct tenure *tenure);
void timeline_remove(struct timeline *timeline, struct tenure *tenure);

static inline bool tenure_precedes(const struct tenure *a,
                                   const struct tenure *b)
{
    return a->rset.expiration != b->rset.expiration
               ? a->rset.expiration < b->rset.expiration
               : a->id < b->id;
}
