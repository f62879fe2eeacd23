#include "cmd/command.h"
#include "cmd/support/each_job.h"
#include "common/base/strv.h"
#include "common/format/jobstate.h"

enum { FLAG_ALL = FLAG_LONG_ONLY };

static int read_states(const char *list)
{
    AUTO(strv) struct strv names = {0};
    int states = 0;

    strv_split(&names, list, ",");
    for (size_t i = 0; i < names.count; i++) {
        int more = job_states_decode(names.items[i]);
        if (!(more & JOB_ACTIVE))
            die("'%s' is not a state of an active job (such as pending or "
                "running)",
                names.items[i]);
        states |= more;
    }
    return states;
}

static void cancel_all(struct cli *cli, json_t *exception, int states,
                       bool dry_run, bool quiet)
{
    json_t *json = xpack("{s:b s:I s:i}", "dry_run", dry_run, "userid",
                         (json_int_t)USERID_UNKNOWN, "states", states);
    struct error err;
    int count;

    json_object_update(json, exception);
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "job-manager.raiseall", json);
    check(msg_unpack(response, &err, "{s:i}", "count", &count), &err);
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
    int states = 0;

    for (int key; (key = cli_next(cli));) {
        if (key == FLAG_ALL)
            states = states ? states : JOB_ACTIVE;
        else if (key == 'S')
            states = read_states(cli->value);
        else if (key == 'm')
            json_object_set_new(exception, "note", json_text(cli->value));
        dry_run = dry_run || key == 'n';
        quiet = quiet || key == 'q';
    }
    if (!states == (cli->argc == 0))
        die("give either job ids, or --all or --states");
    if (states)
        cancel_all(cli, exception, states, dry_run, quiet);
    else if (dry_run)
        complain("Would cancel %d job%s", cli->argc, plural(cli->argc));
    else
        return call_for_each_job(cli, "job-manager.raise", exception);
    return 0;
}

static const struct flag flags[] = {
    {FLAG_ALL, "all", NULL, "Cancel every active job"},
    {'S', "states", "STATE,...", "Cancel every job in these states"},
    {'m', "message", "NOTE", "Say why, in the job's eventlog"},
    {'n', "dry-run", NULL, "Only count the jobs"},
    {'q', "quiet", NULL, "Do not say how many were cancelled"},
    {0},
};

const struct command cancel_command = {
    "cancel", "[JOBID...]", "Cancel jobs", {flags}, .run = run};
