#include <math.h>

#include "cmd/command.h"
#include "cmd/support/one_job.h"
#include "common/base/alloc.h"
#include "common/format/duration.h"

#define DURATION "attributes.system.duration"

enum { FLAG_WAIT = FLAG_LONG_ONLY, EXIT_USAGE = 2 };

static char *expand_key(const char *key)
{
    if (streq(key, "name"))
        return xstrdup("attributes.system.job.name");
    if (text_after(key, "attributes.") || text_after(key, "tasks.") ||
        text_after(key, "resources."))
        return xstrdup(key);
    return xasprintf("attributes.system.%s", key);
}

static double present_duration(struct cli *cli, json_int_t id)
{
    AUTO(free) char *text = job_look_up(cli, id, "jobspec");
    AUTO(json) json_t *jobspec = json_loads(text, 0, NULL);

    return json_number_at(jobspec, DURATION);
}

/* In seconds, with 0 for no limit. */
static double read_duration(struct cli *cli, json_int_t id, const char *text)
{
    bool relative = *text == '+' || *text == '-';
    struct error err;
    double seconds;

    check(strchr(text, ':')
              ? duration_decode_limit(text + relative, &seconds, &err)
              : duration_decode(text + relative, &seconds, &err),
          &err);
    if (relative) {
        double present = present_duration(cli, id);
        if (present == 0)
            die("the job has no time limit to add to or take from");
        seconds = *text == '+' ? present + seconds : present - seconds;
        if (seconds <= 0)
            die("duration '%s' would leave the job no time", text);
    }
    return isinf(seconds) ? 0 : seconds;
}

static void report(json_t *updates)
{
    const char *path;
    json_t *value;

    json_object_foreach (updates, path, value) {
        AUTO(free) char *text = json_to_plain(value);
        complain("updated %s to %s", path, text);
    }
}

static int run(struct cli *cli)
{
    AUTO(json) json_t *updates = json_object();
    bool dry_run = false, verbose = false;

    for (int key; (key = cli_next(cli));) {
        dry_run = dry_run || key == 'n';
        verbose = verbose || key == 'v';
    }
    cli_expect(cli, 2, -1);
    json_int_t id = cli_jobid(cli->argv[0]);
    for (int i = 1; i < cli->argc; i++) {
        AUTO(free) char *key = text_to_utf8(cli->argv[i]);
        char *value = strchr(key, '=');
        if (!value) {
            complain("'%s' is not KEY=VALUE", key);
            return EXIT_USAGE;
        }
        *value++ = '\0';
        AUTO(free) char *path = expand_key(key);
        json_object_set_new(updates, path,
                            streq(path, DURATION)
                                ? json_real(read_duration(cli, id, value))
                                : json_string(value));
    }
    if (dry_run) {
        AUTO(free) char *text = json_print(updates);
        puts(text);
        return 0;
    }
    msg_unref(cli_call(cli, RANK_ANY, "job-manager.update",
                       xpack("{s:I s:O}", "id", id, "updates", updates)));
    if (verbose)
        report(updates);
    return 0;
}

static const struct flag flags[] = {
    {'n', "dry-run", NULL, "Print the changes as JSON, and make none"},
    {'v', "verbose", NULL, "Say what was changed"},
    {FLAG_WAIT, "wait", NULL,
     "No effect: the changes are made when it returns"},
    {0},
};

const struct command update_command = {
    "update",
    "JOBID KEY=VALUE...",
    "Change an active job's duration, queue or name",
    {flags},
    .run = run};
