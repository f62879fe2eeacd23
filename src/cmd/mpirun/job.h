/* job.h - runs the programs of a line as one job of the instance. */
#pragma once

#include "cmd/mpirun/claim.h"

/* Connects our streams and signals to the job, and returns the exit code that
 * it ends with; or -1 if it could not be submitted. */
int job_run(struct cli *cli, const struct line *line,
            const struct layout *layout, const struct claim *claim,
            struct error *err);
