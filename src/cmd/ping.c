#include <poll.h>
#include <sys/param.h>

#include "cmd/command.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/hostlist.h"

/* target is a rank, a host's name, or "broker" for the nearest one. */
static uint32_t find_rank(struct cli *cli, const char *target)
{
    AUTO(strv) struct strv hosts = {0};
    struct error err;
    int64_t rank;

    if (streq(target, "broker") || streq(target, "any"))
        return RANK_ANY;
    if (text_to_int(target, 0, INT32_MAX, &rank, NULL) == 0)
        return rank;
    AUTO(free) char *hostlist = cli_attr(cli, "hostlist");
    check(hostlist_decode(&hosts, hostlist, &err), &err);
    for (size_t i = 0; i < hosts.count; i++)
        if (streq(hosts.items[i], target))
            return i;
    die("'%s' is neither a rank nor a host of this instance", target);
}

static void ping(struct cli *cli, uint32_t rank, int sequence, const char *pad)
{
    struct client *client = cli_client(cli);
    double start = clock_steady();
    struct error err;
    const char *route;
    int answerer;
    AUTO(msg) struct msg *response = client_call(
        client,
        msg_request(rank, "broker.ping",
                    xpack("{s:i s:s}", "seq", sequence, "pad", pad)),
        &err);

    if (!response || msg_unpack(response, &err, "{s:i s:s}", "rank", &answerer,
                                "route", &route) < 0)
        die("%s: %s", cli->argv[0], err.text);
    printf("%d!broker.ping pad=%zu seq=%d time=%.3f ms (%s)\n", answerer,
           strlen(pad), sequence, (clock_steady() - start) * 1e3, route);
    fflush(stdout);
}

static int run(struct cli *cli)
{
    int count = 0, pad_bytes = 0;
    double interval = 1;
    const char *target = NULL;

    for (int key; (key = cli_next(cli));) {
        if (key == 'c')
            count = cli_int(cli, 0, INT32_MAX);
        else if (key == 'r')
            target = cli->value;
        else if (key == 'i')
            interval = cli_duration(cli);
        else
            pad_bytes = cli_int(cli, 0, 16 << 20);
    }
    cli_expect(cli, 1, 1);
    if (target && !streq(cli->argv[0], "broker"))
        die("with --rank, the service to ping must be 'broker'");
    cli->argv[0] = target ? (char *)target : cli->argv[0];
    AUTO(free) char *where = text_replace(cli->argv[0], "!broker", "");
    uint32_t rank = find_rank(cli, where);
    AUTO(free) char *pad = xasprintf("%*s", pad_bytes, "");
    for (int sequence = 0; count == 0 || sequence < count; sequence++) {
        if (sequence > 0)
            poll(NULL, 0, (int)MIN(interval * 1e3, INT32_MAX));
        ping(cli, rank, sequence, pad);
    }
    return 0;
}

static const struct flag flags[] = {
    {'c', "count", "N", "Stop after N pings (default: never)"},
    {'i', "interval", "DURATION", "Wait this long between them (default: 1s)"},
    {'r', "rank", "RANK", "Ping this rank's service 'broker'"},
    {'p', "pad", "BYTES", "Add this much to each"},
    FLAG_LEFT_OUT('b', "batch", NULL),
    FLAG_LEFT_OUT('u', "userid", NULL),
    {0},
};

const struct command ping_command = {"ping",
                                     "RANK|HOST",
                                     "Time the round trip to a broker",
                                     {flags},
                                     .run = run};
