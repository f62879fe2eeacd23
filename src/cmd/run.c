#include "cmd/support/attachment.h"
#include "cmd/support/mpir.h"
#include "cmd/support/relay.h"
#include "cmd/support/request.h"
#include "common/format/jobid.h"

/* With per-resource, only the shells will know how many tasks there are. */
static void check_input_ranks(const struct request *request, json_t *json)
{
    const char *input = request_value(request, FLAG_INPUT);
    AUTO(idset) struct idset ranks = {0};
    struct jobspec jobspec;

    if (input && idset_decode(&ranks, input, NULL) == 0 &&
        jobspec_decode(&jobspec, json, NULL) == 0 &&
        !json_path_get(jobspec.system, "shell.options.per-resource") &&
        idset_next(&ranks, jobspec.ntasks - 1) != IDSET_NONE)
        die("--input: the job has no task %d (write ./%s for a file)",
            idset_next(&ranks, jobspec.ntasks - 1), input);
}

static json_int_t submit(struct cli *cli, const struct order *order)
{
    struct client *client = cli_client(cli);
    struct error err;
    json_int_t id;

    relay_hold_signals(); /* or Ctrl-C could leave a job that nobody knows of */
    AUTO(msg) struct msg *response =
        client_call(client, order_message(order, NULL, true), &err);
    if (!response || msg_unpack(response, &err, "{s:[I]}", "ids", &id) < 0)
        die("%s", err.text);
    return id;
}

static int attach(struct cli *cli, const struct request *request, json_int_t id)
{
    const char *input = request_value(request, FLAG_INPUT);
    int verbosity = request_count(request, 'v');

    if (verbosity > 0)
        fprintf(stderr, "jobid: %s\n", JOBID(id));
    return attach_to_job(
        cli,
        &(struct attach_options){
            .id = id,
            .label = request_count(request, 'l') > 0,
            .show_events = verbosity > 1,
            .show_exec = verbosity > 2,
            .stdin_ranks = input && draft_input_is_ranks(input) ? input : NULL,
            .owns_job = true,
            .wait_event = request_value(request, FLAG_WAIT_EVENT),
        });
}

static int run(struct cli *cli)
{
    AUTO(request) struct request request = {0};
    AUTO(order) struct order order = {0};
    struct error err;

    request_read(&request, cli);
    cli_expect(cli, 1, -1);
    strv_extend(&request.argv, cli->argv);
    check(request_order(&request, JOBSPEC_NO_CC, &order, &err), &err);
    request_check_cwd(&request, JOBSPEC_NO_CC, cli);
    if (MPIR_being_debugged)
        check(json_path_set(order.jobspec,
                            "attributes.system.shell.options."
                            "stop-tasks-in-exec",
                            json_integer(1), &err),
              &err);
    if (request_value(&request, FLAG_DRY_RUN)) {
        order_print(&order, JOBSPEC_NO_CC);
        return 0;
    }
    check_input_ranks(&request, order.jobspec);
    attach_prepare(order.jobspec);
    return attach(cli, &request, submit(cli, &order));
}

const struct command run_command = {
    "run",
    "COMMAND [ARGS...]",
    "Run a job, with its input, output and exit status",
    {size_flags, draft_flags},
    .wraps = true,
    .run = run};
