/* invocation.h - a program's arguments, environment and folder, as JSON.
 *
 * They are bytes, and JSON holds only UTF-8.  So the standard fields get U+FFFD
 * for any other byte, and the originals go in base64 into a fourth, "raw":
 *
 *     {"command": {"INDEX": ARGUMENT}, "environment": [ENTRY], "cwd": PATH}
 *
 * where an ENTRY is NAME=VALUE, and each key is there only if it is needed. */
#pragma once

#include "common/base/env.h"
#include "common/base/json.h"

/* A zeroed one is empty and valid. */
struct invocation {
    struct strv argv;
    struct env env;
    char *cwd; /* may be NULL */
};

void invocation_clear(struct invocation *invocation);
#define auto_invocation invocation_clear

/* All but the command may be NULL. */
struct invocation_json {
    json_t *command, *environment, *cwd, *raw;
};

/* The caller owns the four references. */
struct invocation_json invocation_encode(const struct invocation *invocation);

/* Fills an empty invocation.  On failure it must still be cleared. */
int invocation_decode(struct invocation *invocation,
                      struct invocation_json json, struct error *err);

/* Sets cwd to dir, taken from the current folder, or to that if dir is NULL. */
int invocation_set_cwd(struct invocation *invocation, const char *dir,
                       struct error *err);
