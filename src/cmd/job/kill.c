#include <signal.h>

#include "cmd/job/job.h"
#include "cmd/support/each_job.h"

static int run(struct cli *cli)
{
    int signum = SIGTERM;
    struct error err;

    while (cli_next(cli))
        check(text_to_signal(cli->value, &signum, &err), &err);
    cli_expect(cli, 1, -1);
    AUTO(json) json_t *json = xpack("{s:i}", "signum", signum);
    return call_for_each_job(cli, "job-manager.kill", json);
}

static const struct flag flags[] = {
    {'s', "signal", "SIGNAL", "Send this one (default: TERM)"}, {0}};

const struct command job_kill_command = {
    "kill",
    "JOBID...",
    "Send a signal to the tasks of running jobs",
    {flags},
    .run = run};
