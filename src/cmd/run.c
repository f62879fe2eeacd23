#include "cmd/support/foreground.h"
#include "cmd/support/mpir.h"
#include "cmd/support/placing.h"
#include "common/message/dial.h"
#include "common/topology/mapper.h"

static void check_input_ranks(const struct request *request, json_t *json)
{
    const char *input = request_value(request, FLAG_INPUT);
    AUTO(idset) struct idset ranks = {0};
    struct jobspec jobspec;

    if (input && idset_decode(&ranks, input, NULL) == 0 &&
        jobspec_decode(&jobspec, json, NULL) == 0 &&
        !mapper_counts_late(&jobspec) &&
        idset_next(&ranks, jobspec.ntasks - 1) != IDSET_NONE)
        die("--input: the job has no task %d (write ./%s for a file)",
            idset_next(&ranks, jobspec.ntasks - 1), input);
}

static int run(struct cli *cli)
{
    AUTO(request) struct request request = {0};
    AUTO(order) struct order order = {0};
    struct error err;

    request_read(&request, cli);
    cli_expect(cli, 1, -1);
    dial_ahead(getenv_or("FLUX_URI", ""));
    strv_extend(&request.argv, cli->argv);
    if (order_preview(&request, cli))
        return 0;
    check(order_make(&order, &request, JOBSPEC_NO_CC, &err), &err);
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
    const char *input = request_value(&request, FLAG_INPUT);
    return foreground_run(cli, &request, &order,
                          input && draft_input_is_ranks(input) ? input : NULL);
}

const struct command run_command = {
    "run",
    "COMMAND [ARGS...]",
    "Run a job, with its input, output and exit status",
    {size_flags, placing_flags, draft_flags},
    .wraps = true,
    .run = run};
