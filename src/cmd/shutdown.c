#include <signal.h>
#include <syslog.h>

#include "cmd/command.h"
#include "cmd/support/resolve.h"
#include "common/format/logline.h"

enum { FLAG_BACKGROUND = FLAG_LONG_ONLY, FLAG_QUIET, FLAG_SKIP_GC };

struct watch {
    int level;
    bool accepted;
};

static void on_line(void *arg, struct msg *response)
{
    const struct watch *watch = arg;
    struct logline entry;

    if (response->errnum ||
        logline_decode(&entry, blob_data(msg_text(response)), NULL) < 0 ||
        entry.level > watch->level)
        return;
    AUTO(free) char *line = logline_describe(&entry);
    fprintf(stderr, "%s\n", line);
}

static void on_answer(void *arg, struct msg *response)
{
    struct error err;

    check(msg_check(response, &err), &err);
    ((struct watch *)arg)->accepted = true;
}

static int run(struct cli *cli)
{
    struct watch watch = {LOG_INFO};
    bool background = false;
    struct error err;

    for (int key; (key = cli_next(cli));) {
        background |= key == FLAG_BACKGROUND;
        if (key == FLAG_QUIET)
            watch.level = LOG_WARNING;
        if (key == 'v' && (!cli->value || cli_int(cli, 0, INT32_MAX) > 0))
            watch.level = LOG_DEBUG;
    }
    cli_expect(cli, 0, 1);
    if (cli->argc > 0) {
        AUTO(free) char *uri = resolve_target(cli->argv[0], false);
        setenv("FLUX_URI", uri, true);
    }
    /* A proxy hangs up on us as the instance ends.  But if we are its initial
     * program, the instance is waiting for us. */
    AUTO(free) char *broker = cli_attr(cli, "broker.pid");
    if (strtol(broker, NULL, 10) != getppid())
        signal(SIGHUP, SIG_IGN);
    if (!background)
        client_stream(
            cli_client(cli),
            msg_request(0, "log.dmesg",
                        xpack("{s:b s:b}", "follow", true, "nobacklog", true)),
            on_line, &watch);
    client_send(cli_client(cli),
                msg_request(0, "shutdown.start",
                            xpack("{s:i}", "loglevel", watch.level)),
                on_answer, &watch);
    /* The log ends only when the broker has gone. */
    if (client_run(cli_client(cli), &err) < 0 && !watch.accepted)
        die("%s", err.text);
    return 0;
}

#define NO_DUMP "the store needs no collecting, and a statedir keeps it"

static const struct flag flags[] = {
    {FLAG_BACKGROUND, "background", NULL, "Do not wait for the end"},
    {FLAG_QUIET, "quiet", NULL, "Show only warnings and errors"},
    {'v', "verbose", "[LEVEL]", "Show all of the log"},
    {FLAG_SKIP_GC, "skip-gc"},
    {'y', "yes"},
    {'n', "no"},
    FLAG_LEFT_OUT(0, "dump", NO_DUMP),
    FLAG_LEFT_OUT(0, "gc", NO_DUMP),
    {0},
};

const struct command shutdown_command = {
    "shutdown", "[TARGET]", "End an instance in order", {flags}, .run = run};
