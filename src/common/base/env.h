/* env.h - an environment, which can record how to undo its changes.
 *
 * A job shell notes its changes in the variable FLUX_ENV_UNDO.  Whatever starts
 * more work from inside the job undoes them, so that one job's PMI and MPI
 * settings never pass for the user's own.  The note is a list of
 *
 *     HASH,LENGTH:NAME      NAME was not set, or
 *     HASH,LENGTH:NAME=OLD  it had this value,
 *
 * where HASH identifies the value that the shell left.  A variable that the
 * user has changed since is theirs, and stays. */
#pragma once

#include <stdbool.h>

#include "common/base/strv.h"

/* A zeroed one is empty and valid. */
struct env {
    struct strv vars;    /* NAME=VALUE */
    struct strv earlier; /* NAME=VALUE or NAME, before its first change */
    bool recording;
};

void env_clear(struct env *env);
#define auto_env env_clear

/* Fills an empty one, which shares any variables that were lent to `from`. */
void env_copy(struct env *to, const struct env *from);

/* Fills an empty env with this process's; the second undoes a job's changes. */
void env_load(struct env *env);
void env_load_user(struct env *env);

/* Borrowed until env changes; NULL if it is not set. */
const char *env_get(const struct env *env, const char *name);
void env_set(struct env *env, const char *name, const char *value);
void env_set_number(struct env *env, const char *name, long long value);
void env_update(struct env *env, const struct env *changes);
void env_unset(struct env *env, const char *name);

/* Ends the recording, and sets the note from the changes made during it. */
void env_write_undo(struct env *env);

/* Acts on the note, if there is one, and removes it. */
void env_undo(struct env *env);

/* This process's variable, or the fallback if that is empty or not set. */
const char *getenv_or(const char *name, const char *fallback);

/* "NAME=VALUE", which the caller frees. */
char *env_entry(const char *name, const char *value);
