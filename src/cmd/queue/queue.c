#include "cmd/queue/queue.h"

#include <math.h>

#include "cmd/support/deadline.h"
#include "cmd/support/site.h"
#include "common/base/alloc.h"

enum { FLAG_QUIET = FLAG_LONG_ONLY, FLAG_NOCHECKPOINT };

/* One of a queue's two switches. */
struct lever {
    const char *topic, *key, *reason_key;
    const char *subject, *on, *off;
};

static const struct lever enabling = {
    "job-manager.queue-enable", "enable",  "disable_reason",
    "Job submission",           "enabled", "disabled"};
static const struct lever starting = {"job-manager.queue-start",
                                      "start",
                                      "stop_reason",
                                      "Scheduling",
                                      "started",
                                      "stopped"};

struct options {
    struct strv names;
    const char *message;
    bool all, verbose, quiet, transient;
};

static void auto_options(struct options *options)
{
    strv_clear(&options->names);
}

static void read_options(struct options *options, struct cli *cli)
{
    for (int key; (key = cli_next(cli));) {
        if (key == 'q')
            strv_split(&options->names, cli->value, ",");
        if (key == 'm')
            options->message = cli->value;
        options->all |= key == 'a';
        options->verbose |= key == 'v';
        options->quiet |= key == FLAG_QUIET;
        options->transient |= key == FLAG_NOCHECKPOINT;
    }
    cli_expect(cli, 0, 1);
    if (cli->argc > 0)
        strv_split(&options->names, cli->argv[0], ",");
    if (options->all && options->names.count > 0)
        die("name a queue or use --all, but not both");
}

static void print_lever(const char *name, const json_t *status,
                        const struct lever *lever)
{
    const char *reason =
        json_string_value(json_object_get(status, lever->reason_key));
    AUTO(free) char *line = xasprintf(
        "%s%s%s is %s%s%s", name, *name ? ": " : "", lever->subject,
        json_is_true(json_object_get(status, lever->key)) ? lever->on
                                                          : lever->off,
        reason ? ": " : "", reason ? reason : "");
    AUTO(free) char *safe = text_printable(line);

    puts(safe);
}

static void print_counts(struct cli *cli)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, 0, "job-manager.alloc-query", NULL);
    int queued, pending, running;
    struct error err;

    check(msg_unpack(response, &err, "{s:i s:i s:i}", "queue_length", &queued,
                     "alloc_pending", &pending, "running", &running),
          &err);
    printf("%d alloc requests queued\n%d alloc requests pending to scheduler\n"
           "%d running jobs\n",
           queued, pending, running);
}

/* Of both levers if `lever` is NULL. */
static void report(struct cli *cli, struct options *options,
                   const struct lever *lever)
{
    if (options->names.count == 0)
        site_queue_names(cli, &options->names);
    for (size_t i = 0; i < options->names.count; i++) {
        const char *name = options->names.items[i];
        AUTO(json) json_t *status = site_queue_status(cli, name);
        if (lever != &starting)
            print_lever(name, status, &enabling);
        if (lever != &enabling)
            print_lever(name, status, &starting);
    }
    if (options->verbose)
        print_counts(cli);
}

static int run_status(struct cli *cli)
{
    AUTO(options) struct options options = {0};

    read_options(&options, cli);
    report(cli, &options, NULL);
    return 0;
}

static int pull(struct cli *cli, const struct lever *lever, bool on)
{
    AUTO(options) struct options options = {0};

    read_options(&options, cli);
    for (size_t i = 0; i < options.names.count; i++) /* all must exist */
        json_decref(site_queue_status(cli, options.names.items[i]));
    for (size_t i = 0; i == 0 || i < options.names.count; i++)
        msg_unref(cli_call(
            cli, 0, lever->topic,
            xpack("{s:b s:b s:b s:o* s:o*}", lever->key, on, "all", options.all,
                  "nocheckpoint", options.transient, "name",
                  options.names.count ? json_text(options.names.items[i])
                                      : NULL,
                  "reason",
                  options.message ? json_text(options.message) : NULL)));
    if (!options.quiet)
        report(cli, &options, lever);
    return 0;
}

static int run_enable(struct cli *cli)
{
    return pull(cli, &enabling, true);
}

static int run_disable(struct cli *cli)
{
    return pull(cli, &enabling, false);
}

static int run_start(struct cli *cli)
{
    return pull(cli, &starting, true);
}

static int run_stop(struct cli *cli)
{
    return pull(cli, &starting, false);
}

/* For drain and idle, whose names are their topics'. */
static int run_wait(struct cli *cli)
{
    AUTO(free) char *topic = xasprintf("job-manager.%s", cli->command->name);
    double timeout = INFINITY;
    bool quiet = false;
    AUTO(deadline) struct deadline deadline = {0};

    for (int key; (key = cli_next(cli));) {
        if (key == 't')
            timeout = cli_duration(cli);
        quiet |= key == FLAG_QUIET;
    }
    cli_expect(cli, 0, 0);
    deadline_start(&deadline, cli, timeout, "%s: timeout", cli->command->name);
    AUTO(msg) struct msg *response = cli_call(cli, 0, topic, NULL);

    json_t *pending = json_object_get(msg_json(response), "pending");
    if (pending && (!quiet || json_integer_value(pending) > 0))
        printf("%lld jobs\n", json_integer_value(pending));
    return 0;
}

static const struct flag choice_flags[] = {
    {'a', "all", NULL, "Every queue"},
    {'q', "queue", "QUEUE"},
    {'v', "verbose", NULL, "Count the waiting and running jobs too"},
    {0},
};

static const struct flag quiet_flag[] = {
    {FLAG_QUIET, "quiet", NULL, "Print only what is amiss"}, {0}};

static const struct flag off_flags[] = {
    {'m', "message", "REASON", "Tell users why"},
    {FLAG_NOCHECKPOINT, "nocheckpoint", NULL,
     "Only until the instance restarts"},
    {0},
};

static const struct flag timeout_flag[] = {
    {'t', "timeout", "DURATION", "Give up after this long"}, {0}};

static const struct command status_command = {
    "status",
    "[QUEUE]",
    "Say whether queues take jobs, and start them",
    {choice_flags},
    .run = run_status};

static const struct command enable_command = {"enable",
                                              "[QUEUE]",
                                              "Take new jobs",
                                              {choice_flags, quiet_flag},
                                              .run = run_enable};

static const struct command disable_command = {
    "disable",
    "[QUEUE]",
    "Refuse new jobs",
    {choice_flags, quiet_flag, off_flags},
    .run = run_disable};

static const struct command start_queue_command = {"start",
                                                   "[QUEUE]",
                                                   "Start waiting jobs",
                                                   {choice_flags, quiet_flag},
                                                   .run = run_start};

static const struct command stop_command = {
    "stop",
    "[QUEUE]",
    "Start no more jobs",
    {choice_flags, quiet_flag, off_flags},
    .run = run_stop};

static const struct command drain_command = {
    "drain", "", "Wait until no job is left", {timeout_flag}, .run = run_wait};

static const struct command idle_command = {"idle",
                                            "",
                                            "Wait until no job runs",
                                            {timeout_flag, quiet_flag},
                                            .run = run_wait};

const struct command queue_command = {
    "queue", "COMMAND", "List, stop and start the queues, or wait for them",
    .wraps = true,
    .subcommands = (const struct command *const[]){
        &queue_list_command, &status_command, &enable_command, &disable_command,
        &start_queue_command, &stop_command, &drain_command, &idle_command,
        NULL}};
