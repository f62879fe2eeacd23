/* instance.h - an instance for one run: a `flux start` that is our child.
 *
 * We stay outside it, with the user's environment and terminal, and its initial
 * program only waits for a pipe from us to close.  So it ends when we do,
 * however that happens. */
#pragma once

#include "cmd/mpirun/line.h"

/* A zeroed one is not running. */
struct instance {
    pid_t pid;
    int lifeline;
    struct strv hosts; /* by rank */
};

/* Starts one on this host and those that are named, and points FLUX_URI at it.
 * If that fails, it has said why, and we exit. */
void instance_start(struct instance *instance, const struct line *line,
                    const struct strv *names);

/* Ends it, if it is running, and waits until it has gone. */
void instance_stop(struct instance *instance);
