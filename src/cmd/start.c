/* With neither --test-size nor hosts, this process becomes a broker: one alone,
 * or one of those that a launcher has started or a configuration lists. */
#include "cmd/command.h"
#include "cmd/support/ssh_flags.h"
#include "cmd/support/ssh_instance.h"
#include "cmd/support/test_instance.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/format/hostlist.h"

enum {
    FLAG_WRAP = FLAG_LONG_ONLY,
    FLAG_CONF,
    FLAG_SYSCONFIG,
    FLAG_RUNDIR,
    FLAG_VERBOSE,
    /* From here on they need --test-size. */
    FLAG_HOSTS,
    FLAG_EXIT_MODE,
    FLAG_EXIT_TIMEOUT,
    FLAG_START_MODE,
    FLAG_TEST_RUNDIR,
    FLAG_RUNDIR_CLEANUP,
};

enum { MOST_BROKERS = 16384 };

static void auto_test_instance(struct test_instance *plan)
{
    strv_clear(&plan->program);
    strv_clear(&plan->arguments);
    strv_clear(&plan->hosts);
}

static void pass_on(struct test_instance *plan, const char *option,
                    const char *value)
{
    strv_take(&plan->arguments, xasprintf("%s=%s", option, value));
}

static void read_test_flag(struct cli *cli, int key, struct test_instance *plan)
{
    struct error err;

    if (key == FLAG_HOSTS) {
        check(hostlist_decode(&plan->hosts, cli->value, &err), &err);
    } else if (key == FLAG_EXIT_TIMEOUT) {
        plan->exit_timeout = cli_duration(cli);
    } else if (key == FLAG_EXIT_MODE) {
        plan->leader_only = streq(cli->value, "leader");
        if (!plan->leader_only && !streq(cli->value, "any"))
            die("--test-exit-mode: '%s' is neither any nor leader", cli->value);
    } else if (key == FLAG_START_MODE) {
        if (!streq(cli->value, "all"))
            die("--test-start-mode: '%s' is not supported (only 'all' is)",
                cli->value);
    } else if (key == FLAG_TEST_RUNDIR) {
        if (access(cli->value, W_OK) < 0)
            die("--test-rundir: %s: %m", cli->value);
        pass_on(plan, "--setattr=rundir", cli->value);
    } else {
        pass_on(plan, "--setattr=rundir-cleanup", "1");
    }
}

static void read_flag(struct cli *cli, int key, struct test_instance *plan)
{
    if (key == 's') {
        plan->size = cli_int(cli, 1, MOST_BROKERS);
    } else if (key == 'S') {
        pass_on(plan, "--setattr", cli->value);
    } else if (key == 'c') {
        pass_on(plan, "--config-path", cli->value);
    } else if (key == FLAG_CONF) {
        pass_on(plan, "--conf", cli->value);
    } else if (key == FLAG_SYSCONFIG) {
        AUTO(free) char *path = install_path(INSTALL_SYSTEM_CONFIG);
        pass_on(plan, "--config-path", path);
    } else if (key == FLAG_RUNDIR) {
        pass_on(plan, "--setattr=rundir", cli->value);
        if (access(cli->value, F_OK) < 0) /* whichever broker makes it */
            pass_on(plan, "--setattr=rundir-cleanup", "1");
    } else if (key == 'o') {
        strv_split(&plan->arguments, cli->value, ",");
    } else if (key == FLAG_WRAP) {
        strv_split(&plan->program, cli->value, ",");
    } else if (key == 'v' || key == FLAG_VERBOSE) {
        plan->verbose = !cli->value || cli_int(cli, 0, 2) > 0;
    } else {
        plan->no_exec = true;
    }
}

/* Returns the name of any option given that only a test instance has. */
static const char *read_flags(struct cli *cli, struct test_instance *plan,
                              struct ssh_request *ssh)
{
    const char *test_only = NULL;

    for (int key; (key = cli_next(cli));) {
        if (key == 'x' || key >= FLAG_SSH_FIRST) {
            ssh_request_read(ssh, cli, key);
            continue;
        }
        if (key >= FLAG_HOSTS)
            test_only = cli->flag->name;
        (key >= FLAG_HOSTS ? read_test_flag : read_flag)(cli, key, plan);
    }
    return test_only;
}

static int run_over_ssh(struct ssh_request *ssh,
                        const struct test_instance *plan)
{
    if (plan->size)
        die("give either --%s or --test-size, not both", ssh->named_by);
    ssh_request_finish(ssh, &plan->program, &plan->arguments);

    AUTO(free) char *program = strv_join(&ssh->plan.program, " ");
    AUTO(free) char *arguments = strv_join(&plan->arguments, " ");
    for (size_t i = 0; plan->verbose && i < ssh->plan.hosts.count; i++)
        complain("%zu: %s: %s%s%s", i, ssh->plan.hosts.items[i], program,
                 *arguments ? " " : "", arguments);
    if (plan->no_exec)
        return 0;
    return ssh_instance_run(&ssh->plan, ssh->ssh, plan->command,
                            ssh->timeout_s);
}

static int run(struct cli *cli)
{
    AUTO(test_instance) struct test_instance plan = {.exit_timeout = 20};
    AUTO(ssh_request) struct ssh_request ssh = {0};
    const char *test_only = read_flags(cli, &plan, &ssh);

    if (ssh.other && !ssh.named_by)
        die("--%s needs --hostfile or --hosts", ssh.other);
    if (test_only && !plan.size)
        die("--%s needs --test-size", test_only);
    if (plan.hosts.count && plan.hosts.count != (size_t)plan.size)
        die("--test-hosts names %zu host%s, but --test-size is %d",
            plan.hosts.count, plural((int64_t)plan.hosts.count), plan.size);
    strv_take(&plan.program, install_path(INSTALL_BROKER));
    plan.command = cli->argv;
    if (ssh.named_by)
        return run_over_ssh(&ssh, &plan);
    if (plan.size)
        return test_instance_run(&plan);

    strv_extend(&plan.program, plan.arguments.items);
    strv_add(&plan.program, "--");
    strv_extend(&plan.program, plan.command);
    AUTO(free) char *line = strv_join(&plan.program, " ");
    if (plan.verbose)
        complain("%s", line);
    if (plan.no_exec)
        return 0;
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
    {FLAG_SYSCONFIG, "sysconfig", NULL,
     "Read the installation's configuration"},
    {FLAG_RUNDIR, "rundir", "DIR", "Keep sockets and scratch files here"},
    {FLAG_TEST_RUNDIR, "test-rundir", "DIR",
     "The same, in a folder that exists"},
    {FLAG_RUNDIR_CLEANUP, "test-rundir-cleanup", NULL,
     "Remove that folder at exit"},
    {FLAG_START_MODE, "test-start-mode", "MODE", NULL},
    /* Apart from its letter, so that -vX and -vv are each two options. */
    {FLAG_VERBOSE, "verbose", "[LEVEL]",
     "Print each broker's command line (or -v)"},
    {'v', "v", NULL, NULL},
    {'X', "noexec", NULL, "Start nothing"},
    FLAG_LEFT_OUT('r', "recovery",
                  "-Sstatedir=DIR opens an instance's old state"),
    FLAG_LEFT_OUT(0, "test-pmi-clique",
                  "-Stbon.prefertcp=1 makes the brokers use TCP"),
    {0},
};

const struct command start_command = {
    "start",
    "[COMMAND [ARGS...]]",
    "Start an instance, and run a command or shell in it",
    {flags, ssh_flags},
    .wraps = true,
    .run = run};
