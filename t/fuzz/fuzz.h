/* fuzz.h - a target for each parser that we wrote.
 *
 * A target takes any bytes, and aborts if its parser breaks a promise.
 * libfuzzer.c drives one for `make fuzz`; replay.c runs each on its corpus. */
#pragma once

#include <assert.h>

#include "common/base/alloc.h"
#include "common/base/json.h"
#include "common/base/text.h"

struct fuzz_target {
    const char *name; /* that of its corpus too */
    /* One of these.  Text ends at the first NUL, and JSON has been parsed. */
    void (*text)(const char *text);
    void (*bytes)(const struct blob *bytes);
    void (*json)(json_t *json);
    void (*file)(const char *path);
};

/* Each ends with a zeroed one. */
extern const struct fuzz_target protocol_targets[], resource_targets[],
    job_targets[], template_targets[];

/* Of all the tables; NULL after the last. */
const struct fuzz_target *fuzz_target(size_t index);

void fuzz_run(const struct fuzz_target *target, const void *data, size_t size);
