#include "cmd/job/job.h"
#include "cmd/support/await.h"
#include "cmd/support/each_job.h"

static int run(struct cli *cli)
{
    struct await_options options = {.event = "clean", .exception_code = -1};

    for (int key; (key = cli_next(cli));) {
        if (key == 'e')
            options.exception_code = cli_int(cli, 0, 255);
        else
            options.name_exceptions = options.name_codes = true;
    }
    cli_expect(cli, 1, -1);
    AUTO(json) json_t *ids = read_job_ids(cli);
    return await_jobs(cli, ids, &options);
}

static const struct flag flags[] = {
    {'v', "verbose", NULL, "Say how each job ended"},
    {'e', "exception-exit-code", "N",
     "The status of a job that had an exception"},
    {0},
};

const struct command job_status_command = {
    "status",
    "JOBID...",
    "Wait for jobs, and exit with their worst status",
    {flags},
    .run = run};
