/* foreground.h - a job that stays attached to the command, and ends with it. */
#pragma once

#include "cmd/support/order.h"

/* Submits it, and returns its exit code.  stdin_ranks is the idset of the tasks
 * that get our input, or NULL for all. */
int foreground_run(struct cli *cli, const struct request *request,
                   const struct order *order, const char *stdin_ranks);
