/* script.h - finds what is wrong with the first line of a task's program.
 * It is for after a failure, so that a task that works pays nothing. */
#pragma once

#include "shell/shell.h"

/* Makes the error from process_spawn exact, where the script is at fault. */
void script_explain_failure(const struct task *task, struct error *err);

/* For a task that started and then failed: how an editor has spoiled its
 * script, or NULL. */
const char *script_find_flaw(const struct task *task);
