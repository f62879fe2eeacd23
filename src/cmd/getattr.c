#include "cmd/command.h"
#include "cmd/support/resolve.h"

static int run(struct cli *cli)
{
    cli_next(cli);
    cli_expect(cli, 1, 1);
    AUTO(free) char *value = cli_attr(cli, cli->argv[0]);
    AUTO(free) char *usable =
        streq(cli->argv[0], "parent-uri")
            ? resolve_reported(cli_client(cli), cli_uri(), value)
            : NULL;
    puts(usable ? usable : value);
    return 0;
}

const struct command getattr_command = {
    "getattr", "NAME", "Show an attribute of the broker", .run = run};
