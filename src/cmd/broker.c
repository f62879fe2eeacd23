/* The command of the jobs that flux-core's clients submit for an instance. */
#include "cmd/command.h"
#include "common/base/install.h"

static int run(struct cli *cli)
{
    const char *first = cli->argv[1];

    /* All other options are for the broker to read. */
    if (first && (streq(first, "--help") || streq(first, "-h")))
        cli_next(cli);
    cli->argv[0] = install_path(INSTALL_BROKER);
    execv(cli->argv[0], cli->argv);
    die("cannot run %s: %m", cli->argv[0]);
}

const struct command broker_command = {
    "broker",
    "[COMMAND [ARGS...]]",
    "Run one broker; 'flux start' is the usual way",
    {(const struct flag[]){
        {'S', "setattr", "NAME=VALUE", "Set an attribute"},
        {'c', "config-path", "PATH", "Read a configuration file or folder"},
        {FLAG_LONG_ONLY, "conf", "VALUE",
         "Add KEY=VALUE, a file, TOML or JSON to it"},
        {'v', "verbose", NULL, "Show more of its log on standard error"},
        {0}}},
    .wraps = true,
    .run = run};
