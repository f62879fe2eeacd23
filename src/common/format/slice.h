/* slice.h - a part of a list, written "[START:STOP:STEP]" as in Python. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

struct slice {
    int64_t start, stop, step;
};

int slice_decode(struct slice *slice, const char *text, struct error *err);

/* How much of the front of any list decides the slice; -1 for all of it. */
int64_t slice_reach(const struct slice *slice);

/* Sets *index to that of the slice's Nth item, if it has so many. */
bool slice_index(const struct slice *slice, int64_t length, int64_t n,
                 int64_t *index);
