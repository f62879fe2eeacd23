#include "cmd/command.h"
#include "cmd/env.h"
#include "common/base/install.h"

/* The arguments are Python's, so none but the first is looked at. */
static int run(struct cli *cli)
{
    if (cli->argv[1] && streq(cli->argv[1], "--help"))
        cli_next(cli);
    if (cli->argv[1] && streq(cli->argv[1], "--get-path")) {
        AUTO(free) char *ours = install_path(INSTALL_PYTHON);
        puts(ours);
        return 0;
    }
    cli->argv[0] = "python3";
    return become_with_our_paths(cli->argv);
}

static const struct flag flags[] = {
    {FLAG_LONG_ONLY, "get-path", NULL, "Print the folder that has the package"},
    {0},
};

const struct command python_command = {
    "python", "[ARGS...]",   "Run python3, with the flux package importable",
    {flags},  .wraps = true, .run = run};
