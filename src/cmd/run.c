#include "cmd/support/attachment.h"
#include "cmd/support/mpir.h"
#include "cmd/support/relay.h"
#include "cmd/support/request.h"

static int run(struct cli *cli)
{
    AUTO(request) struct request request = {.watch = true};
    struct error err;

    while (cli_next(cli))
        request_add(&request, cli);
    cli_expect(cli, 1, -1);
    AUTO(json) json_t *jobspec = request_jobspec(&request, cli, JOBSPEC_NO_CC);
    if (MPIR_being_debugged)
        check(json_path_set(jobspec,
                            "attributes.system.shell.options."
                            "stop-tasks-in-exec",
                            json_integer(1), &err),
              &err);
    if (request.dry_run) {
        request_print(jobspec, JOBSPEC_NO_CC);
        return 0;
    }
    cli_client(cli);
    relay_hold_signals(); /* or Ctrl-C could leave a job that nobody knows of */
    AUTO(json) json_t *ids =
        request_submit(&request, cli, STEAL(jobspec), NULL, &err);
    if (!ids)
        die("%s", err.text);
    return attach_to_job(cli,
                         &(struct attach_options){
                             .id = json_integer_value(json_array_get(ids, 0)),
                             .label = request.label,
                             .owns_job = true,
                             .wait_event = request.wait_event,
                         });
}

const struct command run_command = {
    "run",
    "COMMAND [ARGS...]",
    "Run a job, with its input, output and exit status",
    {request_flags},
    .wraps = true,
    .run = run};
