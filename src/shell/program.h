/* program.h - the last jobspec that a shell was sent, decoded.
 * The jobs of an ensemble all send the same one. */
#pragma once

#include "common/format/apps.h"
#include "common/format/jobspec.h"

/* A zeroed one is empty and valid. */
struct program {
    struct blob *text;
    json_t *json;
    struct jobspec jobspec;
    struct invocation invocation;
    struct apps apps; /* none, unless its tasks run different programs */
};

/* Does nothing if it already holds this text. */
int program_load(struct program *program, struct blob *text, struct error *err);
