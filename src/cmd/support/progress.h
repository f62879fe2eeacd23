/* progress.h - a bar on standard error, for --progress, with the counts, the
 * rate and the time left. */
#pragma once

#include <ev.h>
#include <stdbool.h>
#include <stddef.h>

/* A zeroed one counts, and shows nothing. */
struct progress {
    const char *verb; /* "submitted"; NULL to show nothing */
    bool at_end_only; /* since others write to the terminal meanwhile */
    size_t total, done, failed;
    double start, drawn;  /* by clock_steady; drawn is 0 if no bar is up */
    struct ev_loop *loop; /* NULL unless it ticks */
    ev_timer tick;
};

void progress_advance(struct progress *progress, size_t count, bool failed);

/* Keeps the bar true while nothing advances, until progress_finish. */
void progress_keep_ticking(struct progress *progress, struct ev_loop *loop);

/* Makes room for other output.  A complaint does so itself. */
void progress_erase(struct progress *progress);

/* Leaves the last bar on a line of its own. */
void progress_finish(struct progress *progress);
