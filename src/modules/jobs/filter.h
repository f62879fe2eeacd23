/* filter.h - which jobs a listing wants: the constraints of RFC 43. */
#pragma once

#include "modules/jobs/jobs.h"

struct filter;

/* constraint may be NULL, for every job. */
struct filter *filter_create(json_t *constraint, struct error *err);
void filter_destroy(struct filter *filter); /* accepts NULL */

bool filter_matches(const struct filter *filter, const struct job *job);

/* The rest narrow a search.  Each may allow more than matches, never less. */

/* The states that a matching job could be in. */
int filter_states(const struct filter *filter);

/* Narrows the times between which a matching job could have ended. */
void filter_bound_end(const struct filter *filter, double *earliest,
                      double *latest);

/* The store's indexes, the most telling first. */
enum facet {
    FACET_NAME,
    FACET_PLACE,
    FACET_QUEUE,
    FACET_RESULT,
    FACET_USERID,
    FACET_COUNT
};

/* A new array of the values that a matching inactive job could have there, or
 * NULL for any.  Places are chosen from those in the rows of "job.places". */
json_t *filter_values(const struct filter *filter, enum facet facet,
                      json_t *places);
