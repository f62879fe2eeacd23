/* template.h - fills in {{tags}} from the job that a shell is running. */
#pragma once

#include "shell/shell.h"

/* With no task, the tasks' tags stay as they are, like any unknown one.  The
 * caller frees the result. */
char *shell_render(const struct shell *shell, const struct task *task,
                   const char *text);
