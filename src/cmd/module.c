#include <math.h>

#include "cmd/command.h"
#include "common/base/alloc.h"
#include "common/base/strv.h"

static void print_module(json_t *module, bool with_path)
{
    AUTO(strv) struct strv others = {0};
    const char *name, *path;
    int idle, unsent, unread;
    json_t *services, *service;
    struct error err;
    size_t index;

    check(json_take_apart(module, "module", &err, "{s:s s:s s:i s:i s:i s:o}",
                          "name", &name, "path", &path, "idle", &idle,
                          "sendqueue", &unsent, "recvqueue", &unread,
                          "services", &services),
          &err);
    json_array_foreach (services, index, service)
        if (json_is_string(service) && !streq(json_string_value(service), name))
            strv_add(&others, json_string_value(service));
    AUTO(free) char *list = strv_join(&others, ",");
    printf("%-24s %5d  R %5d %5d ", name, idle, unsent, unread);
    if (with_path)
        printf("%-8s %s\n", list, path);
    else
        puts(list);
}

static int run_list(struct cli *cli)
{
    json_t *modules, *module;
    bool with_path = false;
    struct error err;
    size_t index;

    while (cli_next(cli))
        with_path = true;
    cli_expect(cli, 0, 0);
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "module.list", NULL);
    check(msg_unpack(response, &err, "{s:o}", "mods", &modules), &err);
    printf("%-24s %5s  S Sendq Recvq Service%s\n", "Module", "Idle",
           with_path ? "  Path" : "");
    json_array_foreach (modules, index, module)
        print_module(module, with_path);
    return 0;
}

/* Returns whether --force was given. */
static bool read_name(struct cli *cli)
{
    bool force = false;

    while (cli_next(cli))
        force = true;
    cli_expect(cli, 1, -1);
    if (cli->argc > 1)
        die("a built-in module takes no arguments, such as '%s' (see "
            "flux-config(5))",
            cli->argv[1]);
    return force;
}

static void remove_module(struct cli *cli, bool force)
{
    struct error err;
    AUTO(msg) struct msg *response = client_call(
        cli_client(cli),
        msg_request(RANK_ANY, "module.remove",
                    xpack("{s:o s:b}", "name", json_text(cli->argv[0]),
                          "cancel", false)),
        &err);

    if (!response && !(force && err.code == ENOENT))
        die("%s", err.text);
}

static void load_module(struct cli *cli)
{
    msg_unref(cli_call(cli, RANK_ANY, "module.load",
                       xpack("{s:o s:[] s:b}", "path", json_text(cli->argv[0]),
                             "args", "exec", false)));
}

static int run_load(struct cli *cli)
{
    read_name(cli);
    load_module(cli);
    return 0;
}

static int run_remove(struct cli *cli)
{
    remove_module(cli, read_name(cli));
    return 0;
}

static int run_reload(struct cli *cli)
{
    remove_module(cli, read_name(cli));
    load_module(cli);
    return 0;
}

struct stats_options {
    const char *method, *key, *type, *who;
    double scale; /* NAN if it is not given */
    bool everywhere;
};

static struct stats_options read_stats_flags(struct cli *cli)
{
    struct stats_options options = {"stats-get", .scale = NAN};
    char *rest;

    for (int key; (key = cli_next(cli));) {
        if (key == 'p') {
            options.key = cli->value;
        } else if (key == 't') {
            options.type = cli->value;
            if (!streq(cli->value, "int") && !streq(cli->value, "double"))
                die("--type: '%s' is neither int nor double", cli->value);
        } else if (key == 's') {
            options.scale = strtod(cli->value, &rest);
            if (*rest || rest == cli->value || !isfinite(options.scale))
                die("--scale: '%s' is not a number", cli->value);
        } else if (key == 'R') {
            options.method = "rusage";
            options.who = cli->value;
        } else {
            options.method = "stats-clear";
            options.everywhere = key == 'C';
        }
    }
    cli_expect(cli, 1, 1);
    return options;
}

static void print_stats(json_t *stats, const struct stats_options *options)
{
    json_t *value = options->key ? json_path_get(stats, options->key) : stats;

    if (!value)
        die("the statistics have no '%s'", options->key);
    if (!options->type && isnan(options->scale)) {
        json_dumpf(value, stdout,
                   JSON_INDENT(1) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(16));
        putchar('\n');
        return;
    }
    if (!json_is_number(value))
        die("--type and --scale need a number: pick one with --parse");
    double number =
        json_number_value(value) * (isnan(options->scale) ? 1 : options->scale);
    if (options->type && streq(options->type, "int"))
        printf("%.0f\n", trunc(number));
    else
        printf("%.16g\n", number);
}

static void ignore_response(void *arg, struct msg *response)
{
}

/* A rank that is lost, or lacks the module, has nothing to clear. */
static void clear_everywhere(struct cli *cli, const char *topic)
{
    AUTO(free) char *size = cli_attr(cli, "size");

    for (uint32_t rank = strtoul(size, NULL, 10); rank-- > 0;)
        client_send(cli_client(cli), msg_request(rank, topic, NULL),
                    ignore_response, NULL);
    cli_run(cli);
}

static int run_stats(struct cli *cli)
{
    struct stats_options options = read_stats_flags(cli);
    AUTO(free) char *topic =
        xasprintf("%.200s.%s", cli->argv[0], options.method);
    struct error err;
    AUTO(msg) struct msg *response = client_call(
        cli_client(cli),
        msg_request(RANK_ANY, topic,
                    options.who ? xpack("{s:o}", "who", json_text(options.who))
                                : NULL),
        &err);

    if (!response && err.code == ENOSYS)
        die("there is no module '%s' (see 'flux module list')", cli->argv[0]);
    if (!response)
        die("%s", err.text);
    if (options.everywhere)
        clear_everywhere(cli, topic);
    else if (msg_json(response))
        print_stats(msg_json(response), &options);
    return 0;
}

#define BUILT_IN "modules are built in"

static const struct flag list_flags[] = {
    {'l', "long", NULL, "Show where each comes from"},
    {0},
};

static const struct flag load_flags[] = {
    FLAG_LEFT_OUT('n', "name", BUILT_IN),
    FLAG_LEFT_OUT(0, "exec", BUILT_IN),
    FLAG_LEFT_OUT(0, "loader", BUILT_IN),
    {0},
};

static const struct flag remove_flags[] = {
    {'f', "force", NULL, "Do not mind if it is not loaded"},
    FLAG_LEFT_OUT(0, "cancel", "a module has no thread of its own"),
    {0},
};

static const struct flag stats_flags[] = {
    {'p', "parse", "KEY", "Print one value, such as rx.request"},
    {'t', "type", "int|double", "Print it as this kind of number"},
    {'s', "scale", "N", "Multiply it by N"},
    {'R', "rusage", "[WHO]", "The broker's usage: self, children or thread"},
    {'c', "clear", NULL, "Set the counts to zero"},
    {'C', "clear-all", NULL, "The same on every rank"},
    {0},
};

static const struct command list_command = {
    "list", "", "List the broker's modules", {list_flags}, .run = run_list};
static const struct command stats_command = {"stats",
                                             "NAME",
                                             "Count a module's messages",
                                             {stats_flags},
                                             .run = run_stats};
static const struct command remove_command = {
    "remove", "NAME", "Stop sched or kvs", {remove_flags}, .run = run_remove};
static const struct command load_command = {
    "load", "NAME", "Start it again", {load_flags}, .run = run_load};
static const struct command reload_command = {
    "reload", "NAME", "Do both", {remove_flags, load_flags}, .run = run_reload};

const struct command module_command = {
    "module",
    "COMMAND [ARGS...]",
    "Look at the broker's modules",
    .wraps = true,
    .left_out = "debug trace",
    .subcommands = (const struct command *const[]){
        &list_command, &stats_command, &remove_command, &load_command,
        &reload_command, NULL}};
