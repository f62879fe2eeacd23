#include "common/message/uri.h"
#include "cmd/command.h"
#include "cmd/support/resolve.h"

enum { FLAG_REMOTE = FLAG_LONG_ONLY, FLAG_LOCAL, FLAG_WAIT };

static int run(struct cli *cli)
{
    bool remote = false, local = false, wait = false;

    for (int key; (key = cli_next(cli));) {
        remote |= key == FLAG_REMOTE;
        local |= key == FLAG_LOCAL;
        wait |= key == FLAG_WAIT;
    }
    cli_expect(cli, 1, 1);
    if (remote && local)
        die("--local and --remote cannot be combined");
    AUTO(free) char *uri = resolve_target(cli->argv[0], wait);
    AUTO(free) char *formed = remote  ? uri_to_remote(uri, NULL)
                              : local ? uri_to_local(uri)
                                      : STEAL(uri);
    AUTO(free) char *line = text_printable(formed);
    puts(line);
    return 0;
}

static const struct flag flags[] = {
    {FLAG_REMOTE, "remote", NULL, "Print it as ssh://"},
    {FLAG_LOCAL, "local", NULL, "Print it as local://"},
    {FLAG_WAIT, "wait", NULL, "Wait until a job's instance is ready"},
    {0},
};

const struct command uri_command = {
    "uri",
    "JOBID[/JOBID...] | .. | / | pid:PID | slurm:JOBID",
    "Show the address of an instance",
    {flags},
    .run = run};
