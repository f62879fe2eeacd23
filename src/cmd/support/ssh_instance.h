/* ssh_instance.h - starts an instance on a list of hosts, runs a command in
 * it, and sees that nothing is left of it. */
#pragma once

#include "common/launch/plan.h"

/* Returns the exit code.  `ssh` is the plan's command as the user wrote it. */
int ssh_instance_run(struct launch_plan *plan, const char *ssh,
                     char *const *command, double timeout_s);
