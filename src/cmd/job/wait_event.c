#include <math.h>

#include "cmd/job/job.h"
#include "cmd/support/deadline.h"
#include "cmd/support/events.h"

struct search {
    struct client *client;
    const char *name, *match;
    int count;
    bool quiet, verbose;
    struct event_style style;
};

/* match is KEY=VALUE, where a string's quotes may be left out. */
static bool context_matches(json_t *context, const char *match)
{
    size_t size = strcspn(match, "=");
    json_t *value = json_object_getn(context, match, size);

    if (!value)
        return false;
    AUTO(free) char *plain = json_to_plain(value), *quoted = NULL;
    return streq(match + size + 1, plain) ||
           streq(match + size + 1, quoted = json_print(value));
}

static void on_event(void *arg, struct msg *response)
{
    struct search *search = arg;
    AUTO(event) struct event event = {0};

    if (!events_next(response, &event))
        die("event '%s' never received", search->name);
    if (search->style.origin == 0)
        search->style.origin = event.timestamp;
    bool found =
        streq(event.name, search->name) &&
        (!search->match || context_matches(event.context, search->match)) &&
        --search->count == 0;
    if (found ? !search->quiet : search->verbose)
        event_print(&search->style, &event, stdout);
    if (found)
        client_stop(search->client);
}

static int run(struct cli *cli)
{
    struct search search = {.count = 1};
    double timeout = INFINITY;
    AUTO(deadline) struct deadline deadline = {0};

    for (int key; (key = cli_next(cli));) {
        if (key == 't')
            timeout = cli_duration(cli);
        else if (key == 'c')
            search.count = cli_int(cli, 1, INT32_MAX);
        else if (key == 'm')
            search.match = cli->value;
        else if (key == 'q')
            search.quiet = true;
        else if (key == 'v')
            search.verbose = true;
        else if (key != 'W')
            event_style_add(&search.style, cli);
    }
    cli_expect(cli, 2, 2);
    if (search.match && !strchr(search.match, '='))
        die("--match-context: '%s' must be KEY=VALUE", search.match);
    json_int_t id = cli_jobid(cli->argv[0]);
    search.name = cli->argv[1];
    search.client = cli_client(cli);

    deadline_start(&deadline, cli, timeout, "wait-event timeout on event '%s'",
                   search.name);
    events_watch(search.client, id, event_style_path(&search.style), on_event,
                 &search);
    cli_run(cli);
    return 0;
}

static const struct flag flags[] = {
    {'t', "timeout", "DURATION", "Give up after this long"},
    {'m', "match-context", "KEY=VALUE",
     "The event must have this in its context"},
    {'c', "count", "N", "Wait for the Nth such event"},
    {'q', "quiet", NULL, "Do not print the event"},
    {'v', "verbose", NULL, "Print the events before it too"},
    {'W', "waitcreate", NULL, "No effect: an eventlog is always waited for"},
    {0},
};

const struct command job_wait_event_command = {"wait-event",
                                               "JOBID EVENT",
                                               "Wait until a job has an event",
                                               {flags, event_flags},
                                               .run = run};
