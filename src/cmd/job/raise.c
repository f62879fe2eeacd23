#include "cmd/job/job.h"
#include "cmd/support/each_job.h"
#include "common/base/strv.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

enum { SEVERITY_MAX = 7 };

/* Makes the operands from this one on the exception's note. */
static void take_note(struct cli *cli, json_t *exception, int first)
{
    cli->argc = first;
    if (!cli->argv[first])
        return;
    if (json_object_get(exception, "note"))
        die("'%s' is not a job id, and there is a --message already",
            cli->argv[first]);
    AUTO(free) char *note = strv_join_words(cli->argv + first);
    json_object_set_new(exception, "note", json_text(note));
}

/* How many arguments follow a "--", which cli_next is about to remove. */
static int count_after_dashes(const struct cli *cli)
{
    for (int i = 0; i < cli->argc; i++)
        if (streq(cli->argv[i], "--"))
            return cli->argc - 1 - i;
    return 0;
}

static int run(struct cli *cli)
{
    AUTO(json) json_t *exception =
        xpack("{s:s s:i}", "type", "cancel", "severity", 0);
    int words = count_after_dashes(cli), ids = 1;

    for (int key; (key = cli_next(cli));) {
        if (key == 's')
            json_object_set_new(exception, "severity",
                                json_integer(cli_int(cli, 0, SEVERITY_MAX)));
        else
            json_object_set_new(exception, key == 't' ? "type" : "note",
                                json_text(cli->value));
    }
    cli_expect(cli, 1, -1);
    while (ids < cli->argc - words &&
           jobid_decode(cli->argv[ids], &(uint64_t){0}, NULL) == 0)
        ids++;
    take_note(cli, exception, ids);
    return call_for_each_job(cli, "job-manager.raise", exception);
}

static const struct flag flags[] = {
    {'t', "type", "TYPE", "Its type (default: cancel)"},
    {'s', "severity", "N", "From 0, which is fatal and the default, to 7"},
    {'m', "message", "NOTE", "Say why"},
    {0},
};

const struct command job_raise_command = {"raise",
                                          "JOBID... [--] [NOTE...]",
                                          "Raise an exception on jobs",
                                          {flags},
                                          .run = run};

static int run_all(struct cli *cli)
{
    int severity = SEVERITY_MAX, states = JOB_ACTIVE;
    json_int_t userid = USERID_UNKNOWN;
    bool force = false;

    for (int key; (key = cli_next(cli));) {
        if (key == 's')
            severity = cli_int(cli, 0, SEVERITY_MAX);
        else if (key == 'S')
            states = read_job_states(cli->value);
        else if (key == 'u')
            userid = read_job_user(cli->value);
        force = force || key == 'f';
    }
    cli_expect(cli, 1, -1);
    json_t *exception = xpack("{s:o s:i s:i}", "type", json_text(cli->argv[0]),
                              "severity", severity, "states", states);
    take_note(cli, exception, 1);
    int count = call_for_all_jobs(cli, "job-manager.raiseall", exception,
                                  userid, !force);
    report_all_jobs("Raised exception on", count, force);
    return 0;
}

static const struct flag all_flags[] = {
    {'s', "severity", "N", "From 0, which is fatal, to 7, the default"},
    {'S', "states", "STATE,...", "Only the jobs in these states"},
    {0},
};

const struct command job_raiseall_command = {
    "raiseall",
    "TYPE [NOTE...]",
    "Raise an exception on all active jobs",
    {all_flags, all_jobs_flags},
    .run = run_all};
