/* logs.h - where our own streams go, for --log and --log-stderr. */
#pragma once

#include <stdbool.h>

/* The files for one job.  Standard error follows out unless it has its own;
 * NULL leaves a stream alone.  A zeroed one is valid. */
struct logs {
    char *out, *error;
};

void logs_clear(struct logs *logs);
#define auto_logs logs_clear

/* A copy's own, with its number for "{cc}". */
struct logs logs_for_cc(const char *out, const char *error, int cc);

bool logs_equal(const struct logs *a, const struct logs *b);

/* Empties the files, or dies. */
void logs_create(const struct logs *logs);

/* What we print from now on is added to them; or dies. */
void logs_use(const struct logs *logs);
