#include "cmd/command.h"
#include "common/base/alloc.h"
#include "common/format/hostlist.h"

struct survey {
    struct cli *cli;
    struct strv hosts;
};

static int rank_of(const json_t *node)
{
    return (int)json_integer_value(json_object_get(node, "rank"));
}

static const char *status_of(const json_t *health)
{
    const char *status = json_string_value(json_object_get(health, "status"));
    return status ? status : "unknown";
}

/* health is what is known of the node; NULL if its parent is gone too. */
static void show(struct survey *survey, const json_t *node,
                 const json_t *health, const char *indent, const char *branch)
{
    const json_t *children = json_object_get(node, "children");
    const char *status = health ? status_of(health) : "lost parent";
    bool alive = health && !streq(status, "lost") && !streq(status, "offline");
    size_t rank = rank_of(node), count = json_array_size(children);
    AUTO(msg) struct msg *report = NULL;

    printf("%s%zu %s: %s\n", branch, rank,
           rank < survey->hosts.count ? survey->hosts.items[rank] : "?",
           status);
    if (alive && count > 0)
        report = cli_call(survey->cli, rank, "overlay.health", NULL);
    json_t *known =
        report ? json_object_get(msg_json(report), "children") : NULL;
    for (size_t i = 0; i < count; i++) {
        bool last = i + 1 == count;
        AUTO(free) char *own = xasprintf("%s%s", indent, last ? "└─ " : "├─ ");
        AUTO(free)
        char *below = xasprintf("%s%s", indent, last ? "   " : "│  ");
        show(survey, json_array_get(children, i), json_array_get(known, i),
             below, own);
    }
}

static int run_status(struct cli *cli)
{
    struct survey survey = {cli};
    struct error err;
    int rank = 0;

    while (cli_next(cli))
        rank = cli_int(cli, 0, INT32_MAX);
    cli_expect(cli, 0, 0);
    AUTO(free) char *hostlist = cli_attr(cli, "hostlist");
    AUTO(msg)
    struct msg *shape = cli_call(cli, RANK_ANY, "overlay.topology",
                                 xpack("{s:i}", "rank", rank));
    AUTO(msg) struct msg *health = cli_call(cli, rank, "overlay.health", NULL);

    check(hostlist_decode(&survey.hosts, hostlist, &err), &err);
    show(&survey, msg_json(shape), msg_json(health), "", "");
    strv_clear(&survey.hosts);
    return 0;
}

static const struct command status_command = {
    "status",
    "",
    "Draw the tree of brokers, with the health of each",
    {(const struct flag[]){{'r', "rank", "RANK", "Start from this broker"},
                           {0}}},
    .run = run_status};

const struct command overlay_command = {
    "overlay", "COMMAND", "Look at the tree of brokers", .wraps = true,
    .subcommands = (const struct command *const[]){&status_command, NULL}};
