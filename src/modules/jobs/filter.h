/* filter.h - which jobs a listing wants: the constraints of RFC 43.
 * The operators are and, or, not, userid, name, states and results. */
#pragma once

#include "modules/jobs/jobs.h"

struct filter;

/* constraint may be NULL, for every job. */
struct filter *filter_create(json_t *constraint, struct error *err);
void filter_destroy(struct filter *filter); /* accepts NULL */

bool filter_matches(const struct filter *filter, const struct job *job);

/* The states that a matching job could be in, so the rest need no search. */
int filter_states(const struct filter *filter);
