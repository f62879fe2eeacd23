#include "cmd/job/job.h"
#include "cmd/support/one_job.h"
#include "common/format/eventlog.h"
#include "common/format/jobid.h"

/* Only the current version is kept, which will do if it is the first. */
static void require_unchanged(struct cli *cli, json_int_t id, const char *key)
{
    const char *update = streq(key, "R") ? "resource-update" : "jobspec-update";
    AUTO(free) char *log = job_look_up(cli, id, "eventlog");
    struct error err;

    for (const char *next = log; *next;) {
        AUTO(event) struct event event = {0};
        check(event_decode(&event, &next, &err), &err);
        if (streq(event.name, update))
            die("--base: the %s of %s has been updated, and the first one is "
                "not kept",
                key, JOBID(id));
    }
}

static int run(struct cli *cli)
{
    bool base = false;

    while (cli_next(cli))
        base = true;
    cli_expect(cli, 2, 2);
    json_int_t id = cli_jobid(cli->argv[0]);
    const char *key = cli->argv[1];
    if (base && !streq(key, "jobspec") && !streq(key, "R"))
        die("--base is only for jobspec and R");

    AUTO(free) char *text = job_look_up(cli, id, key);
    if (base)
        require_unchanged(cli, id, key);
    printf("%s%s", text, *text == '{' && !strchr(text, '\n') ? "\n" : "");
    return 0;
}

static const struct flag flags[] = {
    {'b', "base", NULL, "Fail if the jobspec or R has been updated"},
    FLAG_LEFT_OUT('o', "original",
                  "a jobspec is kept only with its queue's defaults filled in"),
    {0},
};

const struct command job_info_command = {
    "info",
    "JOBID KEY",
    "Print a job's jobspec, R or an eventlog",
    {flags},
    .run = run};
