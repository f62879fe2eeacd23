#include "cmd/command.h"

static int run(struct cli *cli)
{
    cli_next(cli);
    cli_expect(cli, 1, 1);
    AUTO(free) char *value = cli_attr(cli, cli->argv[0]);
    puts(value);
    return 0;
}

const struct command getattr_command = {
    "getattr", "NAME", "Show an attribute of the broker", .run = run};
