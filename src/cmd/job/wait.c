#include "cmd/job/job.h"
#include "common/format/jobid.h"

enum { ANY_JOB = -1, EXIT_CANNOT_WAIT = 2 };

struct outcome {
    json_int_t id;
    int success;
    char *why;
};

static void outcome_clear(struct outcome *outcome)
{
    free(outcome->why);
}
#define auto_outcome outcome_clear

static int wait_for(struct cli *cli, json_int_t id, struct outcome *outcome,
                    struct error *err)
{
    AUTO(msg) struct msg *response = client_call(
        cli_client(cli),
        msg_request(RANK_ANY, "job-manager.wait", xpack("{s:I}", "id", id)),
        err);
    const char *why;

    if (!response ||
        msg_unpack(response, err, "{s:I s:b s:s}", "id", &outcome->id,
                   "success", &outcome->success, "errstr", &why) < 0)
        return -1;
    outcome->why = text_printable(why);
    return 0;
}

static int wait_for_all(struct cli *cli, bool verbose)
{
    for (int exit_code = 0;;) {
        AUTO(outcome) struct outcome outcome = {0};
        struct error err;

        if (wait_for(cli, ANY_JOB, &outcome, &err) < 0) {
            if (err.code == ECHILD)
                return exit_code;
            complain("%s", err.text);
            return EXIT_CANNOT_WAIT;
        }
        if (!outcome.success)
            exit_code = EXIT_FAILURE;
        if (!outcome.success || verbose)
            fprintf(stderr, "%s: %s\n", JOBID(outcome.id),
                    outcome.success ? "job completed successfully"
                                    : outcome.why);
    }
}

static int run(struct cli *cli)
{
    AUTO(outcome) struct outcome outcome = {0};
    bool all = false, verbose = false;
    uint64_t id = ANY_JOB;
    struct error err;

    for (int key; (key = cli_next(cli));) {
        all = all || key == 'a';
        verbose = verbose || key == 'v';
    }
    cli_expect(cli, 0, all ? 0 : 1);
    if (all)
        return wait_for_all(cli, verbose);
    if ((cli->argc > 0 && jobid_decode(cli->argv[0], &id, &err) < 0) ||
        wait_for(cli, (json_int_t)id, &outcome, &err) < 0) {
        complain("%s", err.text);
        return EXIT_CANNOT_WAIT;
    }
    if (cli->argc == 0)
        printf("%s\n", JOBID(outcome.id));
    if (!outcome.success)
        complain("%s", outcome.why);
    return outcome.success ? 0 : EXIT_FAILURE;
}

static const struct flag flags[] = {
    {'a', "all", NULL, "Wait for all the waitable jobs"},
    {'v', "verbose", NULL, "With --all, name those that succeed too"},
    {0},
};

const struct command job_wait_command = {
    "wait",
    "[JOBID]",
    "Wait for a job, or for the next waitable one",
    {flags},
    .run = run};
