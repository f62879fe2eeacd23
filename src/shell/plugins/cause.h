/* cause.h - how a task ended, and what can be found out of why. */
#pragma once

#include "shell/shell.h"

/* How many processes this node's out-of-memory killer has ended, or -1. */
int64_t cause_count_oom_kills(void);

/* The limit that the task ran into, the flaw in its script or the like; NULL if
 * nothing is known.  oom_kills is the count from while it ran, or -1.  The
 * caller frees the result. */
char *cause_find(const struct task *task, int64_t oom_kills);
