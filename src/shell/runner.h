/* runner.h - a job shell: the process that runs one job's plugins and tasks.
 *
 * It is the subreaper of its tasks, so that nothing they start outlives the
 * job. It ends each job with
 *
 *     shell.done  code; again, if it will stay for another job
 *
 * Staying saves a fork, with its page faults, which costs more than a short
 * task. Nothing of a job is kept for the next but its decoded jobspec, and a
 * shell does not stay after a job that was stopped, or that ran code of the
 * user's in it. */
#pragma once

#include "shell/shell.h"

/* Tasks get this long between being told to stop and being killed. */
#define RUNNER_KILL_DELAY_S 5.0

/* Serves the warm shell on fd, for as long as it is of use. */
_Noreturn void runner_main(const struct node *node, int fd);
