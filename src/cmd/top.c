/* top.c - reads the options, and becomes the display in src/top. */
#include "cmd/command.h"
#include "cmd/support/resolve.h"
#include "common/base/alloc.h"
#include "common/base/install.h"

enum { FLAG_COLOR = FLAG_LONG_ONLY };

static int run(struct cli *cli)
{
    bool coloured = cli_wants_colour(NULL);
    const char *queue = "";

    for (int key; (key = cli_next(cli));) {
        if (key == 'q')
            queue = cli->value;
        else
            coloured = cli_wants_colour(cli->value ?: "always");
    }
    cli_expect(cli, 0, 1);
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        die("standard %s is not a terminal ('flux jobs' needs none)",
            isatty(STDIN_FILENO) ? "output" : "input");
    const char *target = cli->argc ? cli->argv[0] : "";
    AUTO(free) char *uri =
        cli->argc ? resolve_target(target, false) : xstrdup(cli_uri());
    AUTO(free) char *helper = install_path(INSTALL_TOP);

    execl(helper, helper, uri, target, queue, coloured ? "colour" : "plain",
          NULL);
    die("cannot run %s: %m", helper);
}

static const struct flag flags[] = {
    {'q', "queue", "NAME", "Show only that queue's jobs and nodes"},
    {FLAG_COLOR, "color", "[WHEN]", "always, never or auto (the default)"},
    {0},
};

const struct command top_command = {
    "top",
    "[TARGET]",
    "Watch the resources, the jobs and the queue, live",
    {flags},
    .run = run};
