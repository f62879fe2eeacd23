/* progress.h - a bar on standard error, for --progress. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A zeroed one counts, and shows nothing. */
struct progress {
    const char *verb; /* "submitted"; NULL to show nothing */
    bool with_rate;
    bool at_end_only; /* since others write to the terminal meanwhile */
    size_t total, done, failed;
    double start, drawn; /* by clock_steady; drawn is 0 if no bar is up */
};

void progress_advance(struct progress *progress, size_t count, bool failed);

/* Makes room for other output. */
void progress_erase(struct progress *progress);

/* Leaves the last bar on a line of its own. */
void progress_finish(struct progress *progress);
