#include <pwd.h>

#include "cmd/command.h"
#include "cmd/support/site.h"
#include "common/base/clock.h"

static double attr_number(struct cli *cli, const char *name)
{
    AUTO(free) char *value = cli_attr(cli, name);
    return strtod(value, NULL);
}

/* Two digits are enough, but never as a power of ten. */
static void print_duration(double seconds)
{
    static const struct {
        char suffix;
        double seconds;
    } units[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};
    size_t i = 0;

    while (i + 1 < ARRAY_SIZE(units) && seconds < units[i].seconds)
        i++;
    double count = seconds / units[i].seconds;
    printf(count < 10 ? "%.2g%c" : "%.0f%c", count, units[i].suffix);
}

static void print_phase(struct cli *cli)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "state-machine.get", NULL);
    time_t now = time(NULL);
    char clock[16];
    const char *phase;
    struct error err;
    double seconds;

    check(msg_unpack(response, &err, "{s:s s:F}", "state", &phase, "duration",
                     &seconds),
          &err);
    if (streq(phase, "run"))
        seconds = clock_wall() - attr_number(cli, "broker.starttime");
    strftime(clock, sizeof(clock), "%T", localtime(&now));
    printf(" %s %s ", clock, phase);
    print_duration(seconds > 0 ? seconds : 0);
}

static void print_owner(struct cli *cli)
{
    uid_t owner = (uid_t)attr_number(cli, "security.owner");
    const struct passwd *user = getpwuid(owner);

    if (user)
        printf(",  owner %s", user->pw_name);
    else
        printf(",  owner %u", owner);
}

static void print_nodes(struct cli *cli)
{
    AUTO(msg) struct msg *response = cli_call(cli, 0, "resource.status", NULL);
    AUTO(idset) struct idset offline = {0}, ranks = {0};
    json_t *drains, *drain;
    struct error err;
    const char *text;
    int drained = 0;

    check(msg_unpack(response, &err, "{s:o}", "drain", &drains), &err);
    check(msg_unpack_idset(response, "offline", &offline, &err), &err);
    json_object_foreach (drains, text, drain) {
        check(idset_decode(&ranks, text, &err), &err);
        drained += idset_count(&ranks);
    }
    if (drained > 0)
        printf(",  %d drained", drained);
    if (!idset_empty(&offline))
        printf(",  %d offline", idset_count(&offline));
}

static void print_queues(struct cli *cli)
{
    AUTO(strv) struct strv names = {0};
    bool enabled = false, started = false;

    site_queue_names(cli, &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO(json) json_t *status = site_queue_status(cli, names.items[i]);

        enabled |= json_is_true(json_object_get(status, "enable"));
        started |= json_is_true(json_object_get(status, "start"));
    }
    if (!enabled)
        printf("  submit disabled%s", started ? "\n" : ",");
    if (!started)
        puts("  scheduler stopped");
}

static int run(struct cli *cli)
{
    cli_next(cli);
    cli_expect(cli, 0, 0);
    print_phase(cli);
    print_owner(cli);
    printf(",  depth %.0f", attr_number(cli, "instance-level"));
    printf(",  size %.0f", attr_number(cli, "size"));
    print_nodes(cli);
    putchar('\n');
    print_queues(cli);
    return 0;
}

const struct command uptime_command = {
    "uptime", "", "Say how long the instance has been up, and how it is",
    .run = run};
