/* error.h - what failed, on which input, and what to do about it. */
#pragma once

#include "common/base/auto.h"

struct error {
    int code; /* an errno value, for callers and for RPC responses */
    char text[1024];
};

/* Fills err, unless it is NULL.  The format may use %m, and the arguments may
 * include err->text, which adds context to an earlier error. */
void error_set(struct error *err, int code, const char *format, ...) PRINTF(3);

/* Each sets err and yields -1 or NULL.  The code is EINVAL unless given. */
#define fail(err, ...) (error_set(err, EINVAL, __VA_ARGS__), -1)
#define fail_null(err, ...) (error_set(err, EINVAL, __VA_ARGS__), NULL)
#define fail_code(err, code, ...) (error_set(err, code, __VA_ARGS__), -1)
