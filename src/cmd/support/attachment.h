/* attachment.h - connects our streams, signals and exit code to one job's. */
#pragma once

#include "cmd/command.h"

struct attach_options {
    json_int_t id;
    bool label, show_events, show_exec;
    bool label_stream;       /* see printer.h */
    bool show_status;        /* say at once if the job is waiting */
    bool quiet;              /* print no notes of our own, but for exceptions */
    bool tail;               /* of its earlier output, show only... */
    int tail_lines;          /* ...this many lines */
    const char *stdin_ranks; /* an idset; NULL for all */
    bool read_only;          /* send it no input and no signal */
    bool debug;              /* as if a debugger had set MPIR_being_debugged */
    bool owns_job;           /* it was started for us, and ends with us */
    bool interrupt_cancels;  /* at the first Ctrl-C, not the second */
    const char *wait_event;  /* return at this one; NULL for the job's end */
};

/* For a job that we are about to submit and attach to: gives an interactive
 * one's terminal the size of ours. */
void attach_prepare(json_t *jobspec);

/* Returns the exit code, which is 0 if the user detaches. */
int attach_to_job(struct cli *cli, const struct attach_options *options);
