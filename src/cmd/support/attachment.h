/* attachment.h - connects our streams, signals and exit code to one job's. */
#pragma once

#include "cmd/command.h"

struct attach_options {
    json_int_t id;
    bool label, show_events;
    bool read_only;         /* send it no input and no signal */
    bool debug;             /* as if a debugger had set MPIR_being_debugged */
    bool owns_job;          /* it was started for us, and ends with us */
    const char *wait_event; /* return at this one; NULL for the job's end */
};

/* Returns the exit code. */
int attach_to_job(struct cli *cli, const struct attach_options *options);
