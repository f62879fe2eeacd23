#include "cmd/command.h"

static int run(struct cli *cli)
{
    struct cli topic = {&flux_command, "flux"};

    cli_next(cli);
    for (int i = 0; i < cli->argc; i++)
        cli_descend(&topic, cli->argv[i]);
    cli_print_help(&topic);
    return 0;
}

const struct command help_command = {
    "help", "[COMMAND...]", "List the commands, or one command's options",
    .run = run};
