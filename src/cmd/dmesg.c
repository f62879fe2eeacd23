#include "cmd/command.h"
#include "common/format/logline.h"

static void on_line(void *arg, struct msg *response)
{
    struct logline entry;
    struct error err;

    if (!stream_goes_on(response))
        return;
    check(logline_decode(&entry, blob_data(msg_text(response)), &err), &err);
    AUTO(free) char *line = logline_describe(&entry);
    puts(line);
    fflush(stdout);
}

static int run(struct cli *cli)
{
    bool read = true, clear = false, follow = false, only_new = false;

    for (int key; (key = cli_next(cli));) {
        read = read && key != 'C';
        clear = clear || key == 'C' || key == 'c';
        follow = follow || key == 'f' || key == 'n';
        only_new = only_new || key == 'n';
    }
    cli_expect(cli, 0, 0);
    if (read) {
        client_stream(cli_client(cli),
                      msg_request(RANK_ANY, "log.dmesg",
                                  xpack("{s:b s:b}", "follow", follow,
                                        "nobacklog", only_new)),
                      on_line, NULL);
        cli_run(cli);
    }
    if (clear)
        msg_unref(cli_call(cli, RANK_ANY, "log.clear", NULL));
    return 0;
}

static const struct flag flags[] = {
    {'f', "follow", NULL, "Go on to show new entries"},
    {'n', "new", NULL, "Show only new entries, as they come"},
    {'C', "clear", NULL, "Empty the log"},
    {'c', "read-clear", NULL, "Show the log, then empty it"},
    FLAG_LEFT_OUT('H', "human", NULL),
    FLAG_LEFT_OUT('d', "delta", NULL),
    FLAG_LEFT_OUT('L', "color", NULL),
    {0},
};

const struct command dmesg_command = {
    "dmesg", "", "Show the broker's log", {flags}, .run = run};
