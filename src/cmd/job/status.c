#include "cmd/job/job.h"
#include "cmd/support/await.h"
#include "cmd/support/each_job.h"

/* One that is unknown has been complained of. */
static void print_result(struct cli *cli, json_t *id)
{
    struct error err;
    AUTO(msg) struct msg *response = client_call(
        cli_client(cli),
        msg_request(RANK_ANY, "job-list.list-id",
                    xpack("{s:O s:[sssssssss]}", "id", id, "attrs", "t_submit",
                          "t_run", "t_cleanup", "waitstatus", "result",
                          "exception_occurred", "exception_type",
                          "exception_note", "exception_severity")),
        &err);

    if (!response)
        return;
    AUTO(free) char *text =
        json_print_ascii(json_object_get(msg_json(response), "job"));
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
        print_result(cli, json_array_get(ids, i));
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
