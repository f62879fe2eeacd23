/* list.c - each queue's switches, defaults, limits and nodes. */
#include <math.h>
#include <sys/param.h>

#include "cmd/queue/queue.h"
#include "cmd/support/listing.h"
#include "cmd/support/nodes.h"
#include "cmd/support/site.h"
#include "common/base/alloc.h"
#include "common/format/duration.h"

#define SIZES(prefix, heading)                                                 \
    {prefix ".nnodes", heading "NODES"}, {prefix ".ncores", heading "CORES"},  \
    {                                                                          \
        prefix ".ngpus", heading "GPUS"                                        \
    }

static const struct column columns[] = {{"queue", "QUEUE"},
                                        {"queuem", "QUEUE"},
                                        {"submission", "SUBMIT"},
                                        {"scheduling", "SCHED"},
                                        {"enabled", "EN"},
                                        {"enabled.ascii", "EN"},
                                        {"started", "ST"},
                                        {"started.ascii", "ST"},
                                        {"defaults.timelimit", "TDEFAULT"},
                                        {"limits.timelimit", "TLIMIT"},
                                        SIZES("limits.range", "N"),
                                        SIZES("limits.range.effective", "N"),
                                        SIZES("limits.min", "MIN"),
                                        SIZES("limits.max", "MAX"),
                                        SIZES("resources.all", "N"),
                                        SIZES("resources.free", "FREE"),
                                        SIZES("resources.allocated", "ALLOC"),
                                        SIZES("resources.up", "UP"),
                                        SIZES("resources.down", "DOWN"),
                                        {0}};

#define SWITCHES "?+:{queuem:<8} {enabled:>2} {started:>2} "
#define TIMES "{defaults.timelimit!F:>8} {limits.timelimit!F:>8} "
#define RANGES(prefix)                                                         \
    "+:{" prefix ".nnodes:>10} +:{" prefix ".ncores:>10} +:{" prefix           \
    ".ngpus:>10}"

static const struct named_format formats[] = {
    {"default", "Switches, times, and the sizes that a job can have",
     SWITCHES TIMES RANGES("limits.range.effective")},
    {"policy", "The same, with the limits as they are configured",
     SWITCHES TIMES RANGES("limits.range")},
    {"nodes", "Switches, and the nodes in each state",
     SWITCHES "{resources.all.nnodes:>10} {resources.up.nnodes:>10} "
              "{resources.allocated.nnodes:>10} {resources.free.nnodes:>10}"},
    {0},
};

static const char *const sizes[] = {"nnodes", "ncores", "ngpus"};

/* What the queue's own policy has at the path, or else the general one. */
static json_t *policy_value(const json_t *config, const char *name,
                            const char *path)
{
    json_t *queue = json_object_get(json_object_get(config, "queues"), name);
    json_t *own = json_path_get(json_object_get(queue, "policy"), path);

    return own ? own : json_path_get(json_object_get(config, "policy"), path);
}

static json_t *policy_time(const json_t *config, const char *name,
                           const char *path)
{
    const char *text = json_string_value(policy_value(config, name, path));
    double seconds = 0;

    if (text)
        duration_decode(text, &seconds, NULL);
    return seconds > 0 && isfinite(seconds) ? json_real(seconds)
                                            : json_string("inf");
}

/* -1 if there is none. */
static json_int_t policy_size(const json_t *config, const char *name,
                              const char *end, const char *size)
{
    AUTO(free) char *path = xasprintf("limits.job-size.%s.%s", end, size);
    json_t *value = policy_value(config, name, path);

    return value ? json_integer_value(value) : -1;
}

/* Takes value. */
static void set_size(json_t *row, const char *prefix, const char *size,
                     json_t *value)
{
    AUTO(free) char *column = xasprintf("%s.%s", prefix, size);
    json_object_set_new(row, column, value);
}

/* The row must have its counts. */
static void add_limits(json_t *row, const json_t *config, const char *name,
                       const char *size)
{
    AUTO(free) char *column = xasprintf("resources.all.%s", size);
    json_int_t there = json_integer_value(json_object_get(row, column));
    json_int_t least = policy_size(config, name, "min", size);
    json_int_t most = policy_size(config, name, "max", size);

    least = MAX(least, 0);
    set_size(row, "limits.min", size, json_integer(least));
    set_size(row, "limits.max", size,
             most < 0 ? json_string("inf") : json_integer(most));
    set_size(row, "limits.range", size,
             most < 0 ? json_sprintf("%lld-inf", least)
                      : json_sprintf("%lld-%lld", least, most));
    set_size(
        row, "limits.range.effective", size,
        json_sprintf("%lld-%lld", least, most < 0 ? there : MIN(most, there)));
}

static json_t *describe(struct cli *cli, const char *name, const json_t *config,
                        const struct nodes *nodes)
{
    AUTO(json) json_t *status = site_queue_status(cli, name);
    bool enabled = json_is_true(json_object_get(status, "enable"));
    bool started = json_is_true(json_object_get(status, "start"));
    const char *fallback = json_string_value(
        policy_value(config, name, "jobspec.defaults.system.queue"));
    AUTO(idset) struct idset ranks = {0};
    json_t *row = xpack(
        "{s:s s:s+ s:s s:s s:s s:s s:s s:s s:o s:o}", "queue", name, "queuem",
        name, fallback && streq(fallback, name) ? "*" : "", "submission",
        enabled ? "enabled" : "disabled", "scheduling",
        started ? "started" : "stopped", "enabled", enabled ? "✔" : "✗",
        "enabled.ascii", enabled ? "y" : "n", "started", started ? "✔" : "✗",
        "started.ascii", started ? "y" : "n", "defaults.timelimit",
        policy_time(config, name, "jobspec.defaults.system.duration"),
        "limits.timelimit", policy_time(config, name, "limits.duration"));

    site_queue_ranks(config, name, &nodes->all, &ranks);
    nodes_count(nodes, &ranks, row);
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
        add_limits(row, config, name, sizes[i]);
    return row;
}

static int run(struct cli *cli)
{
    struct listing listing = {
        columns, formats, "FLUX_QUEUE_LIST_FORMAT_DEFAULT", "queue", "list"};
    AUTO(json) json_t *rows = json_array();
    AUTO(nodes) struct nodes nodes = {0};
    AUTO(strv) struct strv names = {0};

    for (int key; (key = cli_next(cli));)
        if (!listing_take_flag(&listing, cli, key))
            strv_split(&names, cli->value, ",");
    cli_expect(cli, 0, 0);
    AUTO(table) struct table *table = listing_open(&listing);
    if (!table)
        return 0;
    AUTO(json) json_t *config = site_config(cli);
    nodes_load(&nodes, cli);
    if (names.count == 0)
        site_queue_names(cli, &names);
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(rows,
                              describe(cli, names.items[i], config, &nodes));
    table_print(table, rows, !listing.no_header, stdout);
    return 0;
}

static const struct flag flags[] = {
    {'q', "queue", "QUEUE,...", "Only these queues"}, {0}};

const struct command queue_list_command = {
    "list",
    "",
    "Show each queue's state, defaults and limits",
    {flags, listing_flags},
    .run = run};
