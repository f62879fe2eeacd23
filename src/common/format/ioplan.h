/* ioplan.h - where a job's standard streams lead: the shell options input,
 * output and pty, decoded. */
#pragma once

#include "common/format/idset.h"

/* The paths are templates, borrowed from the options. */
struct io_plan {
    const char *input_path; /* NULL: it comes from an attached client */
    struct io_stream {
        const char *path; /* NULL: it goes to rank 0 */
        bool label, unbuffered;
    } streams[2]; /* stdout and stderr */
    bool append;
    bool one_pipe; /* for both streams, which keeps their order */

    struct idset pty_tasks;
    bool interactive, capture;
    int rows, columns;
};

void io_plan_clear(struct io_plan *plan);
#define auto_io_plan io_plan_clear

/* options may be NULL.  On failure the plan must still be cleared. */
int io_plan_decode(struct io_plan *plan, const json_t *options, int ntasks,
                   struct error *err);

/* For those who need no more of it than this. */
bool io_is_interactive(const json_t *options);
