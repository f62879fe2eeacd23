#include "cmd/command.h"

static int run(struct cli *cli)
{
    bool force = false;

    while (cli_next(cli))
        force = true;
    cli_expect(cli, 2, 2);
    for (int i = 0; i < cli->argc; i++)
        if (!text_is_utf8(cli->argv[i], strlen(cli->argv[i])))
            die("'%s' is not UTF-8", cli->argv[i]);
    msg_unref(cli_call(cli, RANK_ANY, "attr.set",
                       xpack("{s:s s:s s:b}", "name", cli->argv[0], "value",
                             cli->argv[1], "force", force)));
    return 0;
}

static const struct flag flags[] = {
    {'f', "force", NULL, "Even one that is read only at start-up"},
    {0},
};

const struct command setattr_command = {
    "setattr", "NAME VALUE",  "Set an attribute of the broker",
    {flags},   .wraps = true, .run = run};
