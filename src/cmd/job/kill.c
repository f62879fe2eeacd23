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

static int run_all(struct cli *cli)
{
    json_int_t userid = USERID_UNKNOWN;
    int signum = SIGTERM;
    bool force = false;
    struct error err;

    for (int key; (key = cli_next(cli));) {
        if (key == 's')
            check(text_to_signal(cli->value, &signum, &err), &err);
        else if (key == 'u')
            userid = read_job_user(cli->value);
        force = force || key == 'f';
    }
    cli_expect(cli, 0, 0);
    int count =
        call_for_all_jobs(cli, "job-manager.killall",
                          xpack("{s:i}", "signum", signum), userid, !force);
    report_all_jobs(strsignal(signum), count, force);
    return 0;
}

const struct command job_killall_command = {"killall",
                                            "",
                                            "Send a signal to all running jobs",
                                            {flags, all_jobs_flags},
                                            .run = run_all};

const struct command job_kill_command = {
    "kill",
    "JOBID...",
    "Send a signal to the tasks of running jobs",
    {flags},
    .run = run};
