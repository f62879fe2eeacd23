/* With no --test-size, this process becomes a broker: one alone, or one of
 * those that a launcher has started. */
#include "cmd/command.h"
#include "cmd/support/test_instance.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/format/hostlist.h"

enum {
    FLAG_HOSTS = FLAG_LONG_ONLY,
    FLAG_EXIT_MODE,
    FLAG_EXIT_TIMEOUT,
    FLAG_WRAP,
    FLAG_CONF,
};

enum { MOST_BROKERS = 16384 };

static void auto_test_instance(struct test_instance *plan)
{
    strv_clear(&plan->program);
    strv_clear(&plan->arguments);
    strv_clear(&plan->hosts);
}

/* Returns the name of an option that only a test instance has, if one
 * is given. */
static const char *read_flags(struct cli *cli, struct test_instance *plan)
{
    const char *test_only = NULL;
    struct error err;

    for (int key; (key = cli_next(cli));) {
        if (key == 's')
            plan->size = cli_int(cli, 1, MOST_BROKERS);
        else if (key == 'S')
            strv_take(&plan->arguments, xasprintf("--setattr=%s", cli->value));
        else if (key == 'c' || key == FLAG_CONF)
            strv_take(&plan->arguments,
                      xasprintf("--%s=%s", cli->flag->name, cli->value));
        else if (key == 'o')
            strv_split(&plan->arguments, cli->value, ",");
        else if (key == FLAG_WRAP)
            strv_split(&plan->program, cli->value, ",");
        else if (key == FLAG_HOSTS)
            check(hostlist_decode(&plan->hosts, cli->value, &err), &err);
        else if (key == FLAG_EXIT_TIMEOUT)
            plan->exit_timeout = cli_duration(cli);
        else if (!(plan->leader_only = streq(cli->value, "leader")) &&
                 !streq(cli->value, "any"))
            die("--test-exit-mode: '%s' is neither any nor leader", cli->value);
        if (key >= FLAG_HOSTS && key < FLAG_WRAP)
            test_only = cli->flag->name;
    }
    return test_only;
}

static int run(struct cli *cli)
{
    AUTO(test_instance) struct test_instance plan = {.exit_timeout = 20};
    const char *test_only = read_flags(cli, &plan);

    if (test_only && !plan.size)
        die("--%s needs --test-size", test_only);
    if (plan.hosts.count && plan.hosts.count != (size_t)plan.size)
        die("--test-hosts names %zu host%s, but --test-size is %d",
            plan.hosts.count, plural((int64_t)plan.hosts.count), plan.size);
    strv_take(&plan.program, install_path(INSTALL_BROKER));
    plan.command = cli->argv;
    if (plan.size)
        return test_instance_run(&plan);

    strv_extend(&plan.program, plan.arguments.items);
    strv_add(&plan.program, "--");
    strv_extend(&plan.program, plan.command);
    execvp(plan.program.items[0], plan.program.items);
    die("cannot run %s: %m", plan.program.items[0]);
}

static const struct flag flags[] = {
    {'s', "test-size", "N", "Start N brokers on this host"},
    {'S', "setattr", "NAME=VALUE", "Set an attribute of the brokers"},
    {'c', "config-path", "PATH", "Read a configuration file or folder"},
    {FLAG_CONF, "conf", "VALUE", "Add KEY=VALUE, a file, TOML or JSON to it"},
    {'o', "broker-opts", "OPT,...", "Pass options to the brokers"},
    {FLAG_HOSTS, "test-hosts", "HOSTLIST", "Give the brokers these host names"},
    {FLAG_EXIT_MODE, "test-exit-mode", "MODE",
     "Whose exit ends it: any, or the leader's"},
    {FLAG_EXIT_TIMEOUT, "test-exit-timeout", "TIME",
     "How soon after (default: 20s)"},
    {FLAG_WRAP, "wrap", "ARG,...", "Run each broker under this command"},
    {0},
};

const struct command start_command = {
    "start",
    "[COMMAND [ARGS...]]",
    "Start an instance, and run a command or shell in it",
    {flags},
    .wraps = true,
    .run = run};
