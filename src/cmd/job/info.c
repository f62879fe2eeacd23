#include "cmd/job/job.h"

static int run(struct cli *cli)
{
    cli_next(cli);
    cli_expect(cli, 2, 2);
    AUTO(free) char *text =
        job_look_up(cli, cli_jobid(cli->argv[0]), cli->argv[1]);
    printf("%s%s", text, *text == '{' && !strchr(text, '\n') ? "\n" : "");
    return 0;
}

const struct command job_info_command = {
    "info", "JOBID KEY", "Print a job's jobspec, R or eventlog", .run = run};
