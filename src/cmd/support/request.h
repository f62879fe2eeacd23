/* request.h - turns the options that run and submit share into a jobspec. */
#pragma once

#include "cmd/command.h"
#include "common/format/jobspec.h"

/* The command's own keys start at FLAG_OWN. */
enum {
    FLAG_CWD = FLAG_LONG_ONLY,
    FLAG_TASKMAP,
    FLAG_JOB_NAME,
    FLAG_DRY_RUN,
    FLAG_QUIET,
    FLAG_WAIT_EVENT,
    FLAG_OWN
};

extern const struct flag request_flags[];

/* A zeroed one is empty and valid. */
struct request {
    /* Kept as given, since "{cc}" in one is read anew for each copy. */
    struct given {
        const struct flag *flag;
        const char *value;
    } * given;
    size_t count;
    bool label, quiet, dry_run;
    bool watch; /* we will read all of the output */
    const char *wait_event;
};

void request_clear(struct request *request);
#define auto_request request_clear

/* Takes the option that cli_next has just returned, one of request_flags. */
void request_add(struct request *request, const struct cli *cli);

/* Whether any option has "{cc}" in it, so that copies need their
 * own jobspecs. */
bool request_varies(const struct request *request);

/* For the operands, with this cc in the options; or dies. */
json_t *request_jobspec(const struct request *request, struct cli *cli, int cc);

/* Takes jobspec, and returns the list of ids.  copies may be NULL. */
json_t *request_submit(const struct request *request, struct cli *cli,
                       json_t *jobspec, const char *copies, struct error *err);

/* For --dry-run. */
void request_print(json_t *jobspec, int cc);
