/* order.h - what a request comes to: the submission of one job, or of copies
 * of it. */
#pragma once

#include "cmd/support/request.h"

struct order {
    json_t *jobspec;
    int urgency, flags;
};

void order_clear(struct order *order);
#define auto_order order_clear

/* cc is as for request_draft.  On failure the order must still be cleared. */
int order_make(struct order *order, const struct request *request, int cc,
               struct error *err);

/* Is answered with "ids".  copies may be NULL; with watch, we promise to read
 * all of the output. */
struct msg *order_message(const struct order *order, const char *copies,
                          bool watch);

/* Sends that for one job, and returns its id; or dies. */
json_int_t order_submit(const struct order *order, struct cli *cli, bool watch);

/* For --dry-run. */
void order_print(const struct order *order, int cc);

/* With --do-not-launch, prints where the job's tasks would go, or dies; and
 * returns true. */
bool order_preview(const struct request *request, struct cli *cli);
