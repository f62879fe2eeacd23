/* runner.h - a job shell: the process that runs one job's plugins and tasks.
 *
 * It is the subreaper of its tasks, so nothing that they start outlives the
 * job.  Its last message for each job is
 *
 *     shell.done  an exec_result; again, if it will stay for another job
 *
 * Staying saves a fork, with its page faults, which costs more than a short
 * task.  It keeps nothing of a job but the decoded jobspec, and does not stay
 * after one that was stopped, or that ran the user's own code in it. */
#pragma once

#include "shell/shell.h"

/* Tasks get this long between being told to stop and being killed. */
#define RUNNER_KILL_DELAY_S 5.0

/* Serves the warm shell on fd, for as long as it is of use. */
_Noreturn void runner_main(const struct node *node, int fd);
