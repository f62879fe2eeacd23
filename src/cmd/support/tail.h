/* tail.h - keeps the output records that hold the last lines of a job. */
#pragma once

#include "common/format/output.h"

/* One that is zeroed, but for `wanted`, is empty and valid. */
struct tail {
    size_t wanted, lines;
    struct buffer records;
};

void tail_add(struct tail *tail, const struct output_record *record);

/* Hands on the last lines, and leaves the tail empty. */
void tail_flush(struct tail *tail,
                void (*take)(void *arg, const struct output_record *record),
                void *arg);
