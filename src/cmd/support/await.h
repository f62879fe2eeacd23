/* await.h - waits for many jobs, and works out one exit code for them all. */
#pragma once

#include "cmd/command.h"
#include "cmd/support/printer.h"

struct await_options {
    const char *event;
    struct printer *printer; /* for the jobs' output; may be NULL */
    bool name_exceptions;    /* on stderr */
    bool name_codes;
    int exception_code; /* for a job that had one; -1 for its tasks' code */
    /* Optional: called once for each job, with its exit code. */
    void (*on_judged)(void *arg, int code);
    void *arg;
};

/* Returns the highest exit code, where a job that merely reached an event
 * before its end counts as 0. */
int await_jobs(struct cli *cli, json_t *ids,
               const struct await_options *options);

/* Is answered when the job has the event, or has ended without it. */
struct msg *await_request(json_int_t id, const char *event);
