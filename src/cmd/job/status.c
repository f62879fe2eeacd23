#include "cmd/job/job.h"
#include "cmd/support/await.h"
#include "cmd/support/each_job.h"
#include "cmd/support/one_job.h"

/* One that is unknown has been complained of. */
static void print_result(struct cli *cli, json_int_t id)
{
    json_t *attrs =
        xpack("[sssssssss]", "t_submit", "t_run", "t_cleanup", "waitstatus",
              "result", "exception_occurred", "exception_type",
              "exception_note", "exception_severity");
    AUTO(json) json_t *job = job_fetch(cli_client(cli), id, attrs, NULL);
    AUTO(free) char *text = job ? json_print_ascii(job) : NULL;

    if (text)
        puts(text);
}

static int run(struct cli *cli)
{
    struct await_options options = {.event = "clean", .exception_code = -1};
    bool as_json = false;

    for (int key; (key = cli_next(cli));) {
        if (key == 'e')
            options.exception_code = cli_int(cli, 0, 255);
        else if (key == 'j')
            as_json = true;
        else
            options.name_exceptions = options.name_codes = true;
    }
    cli_expect(cli, 1, -1);
    AUTO(json) json_t *ids = read_job_ids(cli);
    int code = await_jobs(cli, ids, &options);
    for (size_t i = 0; as_json && i < json_array_size(ids); i++)
        print_result(cli, json_integer_value(json_array_get(ids, i)));
    return code;
}

static const struct flag flags[] = {
    {'v', "verbose", NULL, "Say how each job ended"},
    {'j', "json", NULL, "Print each job's result as JSON"},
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
