/* inquiry.h - an errand on behalf of a request, which ends if its sender goes
 * away. */
#pragma once

#include "modules/jobs/jobs.h"

struct inquiry {
    struct errand errand;
    struct held *held;
    json_t *notes; /* optional, and freed with it */
};

/* Takes question, and inquiry, which is the start of an allocated struct. */
void inquiry_begin(struct jobs *jobs, struct inquiry *inquiry,
                   struct msg *request,
                   void (*resume)(struct errand *errand, struct msg *response),
                   struct msg *question);

/* Returns the request, which the caller owns, and may hold again. */
struct msg *inquiry_end(struct inquiry *inquiry);

/* The rows of the store's response, borrowed.  If it is an error instead, that
 * answers the request, and the result is NULL. */
json_t *inquiry_rows(struct inquiry *inquiry, struct msg *response);

/* Takes json. */
void inquiry_answer(struct inquiry *inquiry, json_t *json);
void inquiry_refuse(struct inquiry *inquiry, const struct error *err);
