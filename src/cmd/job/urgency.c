#include "cmd/job/job.h"
#include "common/format/jobstate.h"

static int run(struct cli *cli)
{
    bool verbose = false;
    struct error err;
    int old;

    while (cli_next(cli))
        verbose = true;
    cli_expect(cli, 2, 2);
    json_int_t id = cli_jobid(cli->argv[0]);
    int urgency = urgency_decode(cli->argv[1], &err);
    check(urgency, &err);
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "job-manager.urgency",
                 xpack("{s:I s:i}", "id", id, "urgency", urgency));
    check(msg_unpack(response, &err, "{s:i}", "old_urgency", &old), &err);
    if (verbose && (old == URGENCY_HOLD || old == URGENCY_MAX))
        fprintf(stderr, "old urgency: job %s\n", old ? "expedited" : "held");
    else if (verbose)
        fprintf(stderr, "old urgency: %d\n", old);
    return 0;
}

static const struct flag flags[] = {
    {'v', "verbose", NULL, "Say what it was before"}, {0}};

const struct command job_urgency_command = {
    "urgency",
    "JOBID hold|default|expedite|N",
    "Move a pending job up or down the queue",
    {flags},
    .run = run};
