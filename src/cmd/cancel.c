#include "cmd/command.h"
#include "cmd/support/each_job.h"
#include "common/format/jobstate.h"

enum { FLAG_ALL = FLAG_LONG_ONLY };

static void cancel_all(struct cli *cli, json_t *exception, json_int_t userid,
                       bool dry_run, bool quiet)
{
    int count = call_for_all_jobs(cli, "job-manager.raiseall",
                                  json_incref(exception), userid, dry_run);

    if (dry_run)
        complain("Would cancel %d job%s", count, plural(count));
    else if (!quiet && count == 0)
        complain("Matched 0 jobs");
    else if (!quiet)
        complain("Canceled %d job%s (0 errors)", count, plural(count));
}

static int run(struct cli *cli)
{
    AUTO(json) json_t *exception =
        xpack("{s:s s:i}", "type", "cancel", "severity", 0);
    bool dry_run = false, quiet = false;
    json_int_t userid = USERID_UNKNOWN;
    int states = 0;

    for (int key; (key = cli_next(cli));) {
        if (key == 'u')
            userid = read_job_user(cli->value);
        if (key == FLAG_ALL || key == 'u')
            states = states ? states : JOB_ACTIVE;
        else if (key == 'S')
            states = read_job_states(cli->value);
        else if (key == 'm')
            json_object_set_new(exception, "note", json_text(cli->value));
        dry_run = dry_run || key == 'n';
        quiet = quiet || key == 'q';
    }
    if (!states == (cli->argc == 0))
        die("give either job ids, or --all or --states");
    if (states) {
        json_object_set_new(exception, "states", json_integer(states));
        cancel_all(cli, exception, userid, dry_run, quiet);
    } else if (dry_run) {
        complain("Would cancel %d job%s", cli->argc, plural(cli->argc));
    } else {
        return call_for_each_job(cli, "job-manager.raise", exception);
    }
    return 0;
}

static const struct flag flags[] = {
    {FLAG_ALL, "all", NULL, "Cancel every active job"},
    {'S', "states", "STATE,...", "Cancel every job in these states"},
    {'u', "user", "USER", "Cancel this user's jobs"},
    {'m', "message", "NOTE", "Say why, in the job's eventlog"},
    {'n', "dry-run", NULL, "Only count the jobs"},
    {'q', "quiet", NULL, "Do not say how many were cancelled"},
    {0},
};

const struct command cancel_command = {
    "cancel", "[JOBID...]", "Cancel jobs", {flags}, .run = run};
