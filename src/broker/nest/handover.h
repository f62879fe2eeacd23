/* handover.h - sends the parent the records of this instance's jobs, and then
 * those that its own children left with it.  modules/jobs/bequest.c has the
 * format.  A job that is still active is recorded as cancelled. */
#pragma once

#include "broker/module.h"
#include "common/message/client.h"

/* The listing asks this of the module before it goes on. */
#define HANDOVER_PACE "parent.pace"

/* Borrows the client, which must not deliver once the handover is destroyed. */
struct handover *handover_start(struct module *module, struct client *client,
                                json_int_t id);
void handover_destroy(struct handover *handover); /* accepts NULL */

/* Answers the request once the parent has room for more. */
void handover_pace(struct handover *handover, struct msg *request);

/* Whether the parent has it all, or a failure has been logged. */
bool handover_is_over(const struct handover *handover);
