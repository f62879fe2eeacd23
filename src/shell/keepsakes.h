/* keepsakes.h - what a job's shell has sent that may have to be sent again.
 *
 * Streams are kept until they are acknowledged, which credit keeps in bounds.
 * Of any other news, only as much is kept as says where the job stands. */
#pragma once

#include "common/message/msg.h"

/* A zeroed one is empty and valid. */
struct keepsakes {
    struct keepsake *news;            /* in the order of sending */
    struct keepsake *output, *writes; /* the same, of each stream */
};

void keepsakes_clear(struct keepsakes *kept);

/* Keeps a reference to msg, if it is of a kind that matters. */
void keepsakes_add(struct keepsakes *kept, struct msg *msg);

/* Each drops what lies before the offset in that stream. */
void keepsakes_trim_output(struct keepsakes *kept, json_int_t offset);
void keepsakes_trim_writes(struct keepsakes *kept, json_int_t offset);

/* Where the output that is kept begins; `otherwise` if there is none. */
json_int_t keepsakes_output_start(const struct keepsakes *kept,
                                  json_int_t otherwise);

void keepsakes_visit(const struct keepsakes *kept,
                     void (*visit)(void *arg, struct msg *msg), void *arg);
