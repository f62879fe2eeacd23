#include "cmd/support/foreground.h"

#include "cmd/support/attachment.h"
#include "cmd/support/relay.h"
#include "common/format/jobid.h"

int foreground_run(struct cli *cli, const struct request *request,
                   const struct order *order, const char *stdin_ranks)
{
    int verbosity = request_count(request, 'v');

    attach_prepare(order->jobspec);
    cli_client(cli);
    relay_hold_signals(); /* or Ctrl-C could leave a job that nobody knows of */
    json_int_t id = order_submit(order, cli, true);
    if (verbosity > 0)
        fprintf(stderr, "jobid: %s\n", JOBID(id));
    return attach_to_job(
        cli, &(struct attach_options){
                 .id = id,
                 .label = request_count(request, 'l') > 0,
                 .show_events = verbosity > 1,
                 .show_exec = verbosity > 2,
                 .stdin_ranks = stdin_ranks,
                 .owns_job = true,
                 .wait_event = request_value(request, FLAG_WAIT_EVENT),
             });
}
