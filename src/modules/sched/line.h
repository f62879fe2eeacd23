/* line.h - jobs in order: the most urgent first, and then the oldest.
 *
 * Joining takes no search at either end of those that are as urgent, nor next
 * to the last to join.  That covers new jobs, retries, and an ensemble whose
 * dependency has been met. */
#pragma once

#include <stdbool.h>

#include "common/base/json.h"
#include "common/format/jobstate.h"

/* Part of whatever waits.  It must not change while it is in a line. */
struct place {
    json_int_t id;
    int urgency;
    struct place *prev, *next;
};

/* A zeroed one is empty and valid. */
struct line {
    struct place *first[URGENCY_MAX + 1];
    struct place *latest[URGENCY_MAX + 1]; /* to join, or a neighbour of it */
};

void line_join(struct line *line, struct place *place);
void line_leave(struct line *line, struct place *place);

/* What follows place, or the first if that is NULL.  Held jobs come last. */
struct place *line_next(const struct line *line, const struct place *place);

static inline bool place_precedes(const struct place *a, const struct place *b)
{
    return a->urgency != b->urgency ? a->urgency > b->urgency : a->id < b->id;
}
