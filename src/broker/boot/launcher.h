/* launcher.h - what the environment says of whoever started this process. */
#pragma once

#include "common/base/env.h"

struct launcher {
    const char *name;
    /* Variables that it sets for a task: the first is PMI_FD, or its rank.
     * Some do not tell the size. */
    const char *sign, *size;
    const char *methods; /* to try, when it gave neither PMI_FD nor PMIx */
    const char *advice;  /* for when the tasks cannot meet */
};

/* The one that started us as one of several tasks, or may have; or NULL. */
const struct launcher *launcher_of_several(void);

/* For a complaint that every task would make. */
bool launcher_is_first_task(void);

/* Whether a SIGTERM is likely to have gone to every broker at once. */
bool launcher_signals_all(void);

/* Removes what would make a program take itself for a task of our launcher. */
void launcher_hide(struct env *env);

/* Removes the variables that match a pattern in the manner of ksh. */
void launcher_unset(struct env *env, const char *pattern);
