#include "cmd/command.h"
#include "common/base/alloc.h"
#include "common/format/hostlist.h"

enum {
    FLAG_SUMMARY = FLAG_LONG_ONLY,
    FLAG_DOWN,
    FLAG_NO_PRETTY,
    FLAG_NO_GHOST
};

struct survey {
    struct cli *cli;
    struct strv hosts;
    int rank;
    const char *awaited;
    bool summary, only_down, plain, no_ghosts;
    ev_timer timeout;
};

static const char *status_of(const json_t *health)
{
    const char *status = json_string_value(json_object_get(health, "status"));
    return status ? status : "lost parent";
}

static bool is_alive(const json_t *health)
{
    return health && !streq(status_of(health), "lost") &&
           !streq(status_of(health), "offline");
}

/* health is what is known of the node; NULL if its parent is gone too. */
static void show(struct survey *survey, const json_t *node,
                 const json_t *health, const char *indent, const char *branch)
{
    const json_t *children = json_object_get(node, "children");
    size_t rank = json_integer_at(node, "rank");
    size_t count = json_array_size(children);
    AUTO(msg) struct msg *report = NULL;

    /* One that its first parent has lost may have attached elsewhere. */
    if (count > 0 || !is_alive(health))
        report = client_call(survey->cli->client,
                             msg_request(rank, "overlay.health", NULL),
                             &(struct error){0});
    if (report && !is_alive(health))
        health = msg_json(report);
    const char *status = status_of(health);
    if ((survey->only_down && streq(status, "full")) ||
        (survey->no_ghosts && !health))
        return;
    printf("%s%zu %s: %s\n", survey->plain ? "" : branch, rank,
           rank < survey->hosts.count ? survey->hosts.items[rank] : "?",
           status);
    json_t *known =
        report ? json_object_get(msg_json(report), "children") : NULL;
    for (size_t i = 0; i < count; i++) {
        bool last = i + 1 == count;
        AUTO(free) char *own = xasprintf("%s%s", indent, last ? "└─ " : "├─ ");
        AUTO(free) char *below =
            xasprintf("%s%s", indent, last ? "   " : "│  ");
        show(survey, json_array_get(children, i), json_array_get(known, i),
             below, own);
    }
}

static void on_health(void *arg, struct msg *response)
{
    struct survey *survey = arg;

    if (stream_goes_on(response) &&
        streq(status_of(msg_json(response)), survey->awaited))
        client_send(survey->cli->client,
                    msg_request(survey->rank, "overlay.health-cancel",
                                xpack("{s:I}", "matchtag",
                                      (json_int_t)response->matchtag)),
                    NULL, NULL);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    const struct survey *survey = timer->data;

    if (survey->awaited)
        die("timed out waiting for the status '%s'", survey->awaited);
    die("timed out waiting for a broker to answer");
}

static void read_flags(struct cli *cli, struct survey *survey)
{
    for (int key; (key = cli_next(cli));) {
        if (key == 'r')
            survey->rank = cli_int(cli, 0, INT32_MAX);
        else if (key == 't')
            survey->timeout.repeat = cli_duration(cli);
        else if (key == 'w')
            survey->awaited = cli->value;
        survey->summary = survey->summary || key == FLAG_SUMMARY;
        survey->only_down = survey->only_down || key == FLAG_DOWN;
        survey->plain = survey->plain || key == FLAG_NO_PRETTY;
        survey->no_ghosts = survey->no_ghosts || key == FLAG_NO_GHOST;
    }
    cli_expect(cli, 0, 0);
    if (survey->awaited && !streq(survey->awaited, "full") &&
        !streq(survey->awaited, "partial") &&
        !streq(survey->awaited, "degraded"))
        die("--wait: '%s' is not one of full, partial and degraded",
            survey->awaited);
}

static int run_status(struct cli *cli)
{
    struct survey survey = {cli};
    struct error err;

    ev_timer_init(&survey.timeout, on_timeout, 0, 0);
    survey.timeout.data = &survey;
    read_flags(cli, &survey);
    ev_timer_again(client_loop(cli_client(cli)), &survey.timeout);
    AUTO(free) char *hostlist = cli_attr(cli, "hostlist");
    AUTO(msg) struct msg *shape = cli_call(cli, RANK_ANY, "overlay.topology",
                                           xpack("{s:i}", "rank", survey.rank));
    if (survey.awaited) {
        client_stream(cli->client,
                      msg_request(survey.rank, "overlay.health", NULL),
                      on_health, &survey);
        cli_run(cli);
        survey.awaited = NULL;
    }
    AUTO(msg) struct msg *health =
        cli_call(cli, survey.rank, "overlay.health", NULL);

    check(hostlist_decode(&survey.hosts, hostlist, &err), &err);
    if (survey.summary)
        puts(status_of(msg_json(health)));
    else
        show(&survey, msg_json(shape), msg_json(health), "", "");
    ev_timer_stop(client_loop(cli->client), &survey.timeout);
    strv_clear(&survey.hosts);
    return 0;
}

static const struct flag flags[] = {
    {'r', "rank", "RANK", "Start from this broker"},
    {'w', "wait", "STATUS", "First wait until it has this status"},
    {'t', "timeout", "DURATION", "Give up after this long"},
    {FLAG_SUMMARY, "summary", NULL, "Print only its status"},
    {FLAG_DOWN, "down", NULL, "Leave out subtrees that are full"},
    {FLAG_NO_GHOST, "no-ghost", NULL, "Leave out brokers below a lost one"},
    {FLAG_NO_PRETTY, "no-pretty", NULL, "Draw no lines"},
    FLAG_LEFT_OUT('v', "verbose", NULL),
    FLAG_LEFT_OUT('L', "color", NULL),
    FLAG_LEFT_OUT('H', "highlight", NULL),
    {0},
};

static const struct command status_command = {
    "status",
    "",
    "Draw the tree of brokers, with the health of each",
    {flags},
    .run = run_status};

const struct command overlay_command = {
    "overlay",
    "COMMAND",
    "Look at the tree of brokers",
    .wraps = true,
    .left_out = "disconnect errors lookup parentof trace",
    .subcommands = (const struct command *const[]){&status_command, NULL}};
