#include <sys/ioctl.h>

#include "cmd/command.h"
#include "cmd/support/each_job.h"
#include "cmd/support/jobformat.h"
#include "cmd/support/jobquery.h"
#include "cmd/support/jobrow.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/hostlist.h"
#include "common/format/past.h"

enum {
    FLAG_NAME = FLAG_LONG_ONLY,
    FLAG_SINCE,
    FLAG_SORT,
    FLAG_JSON,
    FLAG_COLOR,
    FLAG_STATS,
    FLAG_STATS_ONLY,
    FLAG_SUPPRESS_HEADER,
};

enum { DEFAULT_COUNT = 1000 };

struct listing {
    struct job_query query;
    const char *format, *order;
    int count; /* -1 if it was not given */
    int width;
    bool header, as_json, coloured, stats, stats_only;

    struct table *table;
    json_t *kept; /* the jobs, where their text is not enough */
    int found, shown;
};

/* Options */

static void include(struct job_query *query, const char *text)
{
    AUTO(idset) struct idset ranks = {0};
    AUTO(strv) struct strv hosts = {0};
    bool by_rank = idset_decode(&ranks, text, NULL) == 0;
    struct error err;

    if (!by_rank && hostlist_decode(&hosts, text, &err) < 0)
        die("--include: %s", err.text);
    job_query_allow(
        query, "or",
        xpack("{s:[o]}", by_rank ? "ranks" : "hostlist", json_text(text)));
}

static bool wants_colour(const char *when)
{
    const char *refusal = getenv("NO_COLOR");

    if (!when)
        return !(refusal && *refusal) && isatty(STDOUT_FILENO);
    if (streq(when, "auto"))
        return isatty(STDOUT_FILENO);
    if (!streq(when, "always") && !streq(when, "never"))
        die("--color: '%s' is not always, never or auto", when);
    return streq(when, "always");
}

static int read_width(const struct cli *cli)
{
    int width = cli->value ? cli_int(cli, -INT32_MAX, INT32_MAX) : 0;
    struct winsize size = {0};

    if (width == 0)
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return width ? width : size.ws_col;
}

static void read_flag(struct listing *listing, const struct cli *cli)
{
    struct job_query *query = &listing->query;
    struct error err;

    switch (cli->flag->key) {
    case FLAG_SINCE:
        if (past_decode(cli->value, clock_wall(), &query->since, &err) < 0)
            die("--since: %s", err.text);
        query->inactive_too = true;
        break;
    case 'a':
        query->inactive_too = true;
        break;
    case FLAG_NAME:
        job_query_allow(query, "name", json_text(cli->value));
        break;
    case 'i':
        include(query, cli->value);
        break;
    case 'c':
        listing->count = cli_int(cli, 0, INT32_MAX - 1);
        break;
    case 'o':
        listing->format = cli->value;
        break;
    case FLAG_SORT:
        listing->order = cli->value;
        break;
    case 'w':
        listing->width = read_width(cli);
        break;
    case FLAG_COLOR:
        listing->coloured = wants_colour(cli->value ? cli->value : "always");
        break;
    case FLAG_JSON:
        listing->as_json = true;
        break;
    case FLAG_STATS:
        listing->stats = true;
        break;
    case FLAG_STATS_ONLY:
        listing->stats = listing->stats_only = true;
        break;
    default:
        listing->header = false;
    }
}

/* Statistics */

/* The sum of the counts with these keys, in the queues or else in all. */
static json_int_t add_up(json_t *stats, json_t *queues, const char *keys)
{
    AUTO(strv) struct strv paths = {0};
    json_int_t sum = 0;

    strv_split(&paths, keys, " ");
    for (size_t i = 0; i < paths.count; i++) {
        const char *name;
        json_t *part;
        if (!queues)
            sum += json_integer_value(json_path_get(stats, paths.items[i]));
        json_object_foreach (queues, name, part)
            sum += json_integer_value(json_path_get(part, paths.items[i]));
    }
    return sum;
}

/* A new object of their statistics, by name; NULL if none is named. */
static json_t *choose_queues(json_t *stats, json_t *names)
{
    json_t *chosen = names ? json_object() : NULL, *name, *queue;
    size_t i, j;

    json_array_foreach (names, i, name) {
        json_array_foreach (json_object_get(stats, "queues"), j, queue)
            if (json_equal(json_object_get(queue, "name"), name))
                json_object_set(chosen, json_string_value(name), queue);
        if (!json_object_get(chosen, json_string_value(name)))
            die("there is no queue '%s'", json_string_value(name));
    }
    return chosen;
}

/* Returns whether any job is active. */
static bool print_stats(struct cli *cli, const struct job_query *query)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "job-list.job-stats", json_object());
    json_t *stats = msg_json(response);
    AUTO(json) json_t *queues =
        choose_queues(stats, json_object_get(query->tests, "queue"));
    json_int_t running =
        add_up(stats, queues, "job_states.run job_states.cleanup");
    json_int_t pending =
        add_up(stats, queues,
               "job_states.depend job_states.priority job_states.sched");

    printf("%lld running, %lld completed, %lld failed, %lld pending, "
           "%lld inactive purged\n",
           running, add_up(stats, queues, "successful"),
           add_up(stats, queues, "failed canceled timeout"), pending,
           add_up(stats, queues, "inactive_purged"));
    return running + pending > 0;
}

/* Listing */

static json_t *wanted_attrs(const struct listing *listing)
{
    json_t *attrs = job_attrs_for(listing->table);

    if (listing->as_json || listing->coloured)
        json_array_append_new(attrs,
                              json_string(listing->as_json ? "all" : "result"));
    return attrs;
}

static void show(struct listing *listing, json_t *job)
{
    if (!listing->as_json) {
        table_add(listing->table, job,
                  listing->coloured ? job_colour(job) : NULL);
        return;
    }
    AUTO(json) json_t *row = job_row_for_json(job);
    /* In ASCII, since a terminal may obey the controls that lie beyond it. */
    AUTO(free) char *text = json_dumps(row, JSON_COMPACT | JSON_ENSURE_ASCII |
                                                JSON_REAL_PRECISION(16));
    printf("%s%s", listing->shown++ ? "," : "", text);
}

static bool take(void *arg, json_t *job)
{
    struct listing *listing = arg;

    if (listing->found++ == DEFAULT_COUNT && listing->count < 0)
        return true;
    if (listing->kept)
        json_array_append(listing->kept, job);
    else
        show(listing, job);
    return true;
}

/* Returns how many were not found. */
static int fetch_named(struct cli *cli, struct listing *listing)
{
    AUTO(json) json_t *ids = read_job_ids(cli);
    int missing = 0;

    listing->count = 0;
    for (int i = 0; i < cli->argc; i++) {
        json_t *json = xpack("{s:O s:o}", "id", json_array_get(ids, i), "attrs",
                             wanted_attrs(listing));
        struct error err;
        AUTO(msg) struct msg *response =
            client_call(cli_client(cli),
                        msg_request(RANK_ANY, "job-list.list-id", json), &err);
        if (response) {
            take(listing, json_object_get(msg_json(response), "job"));
        } else {
            complain("%s", err.text);
            missing++;
        }
    }
    return missing;
}

static int list(struct cli *cli, struct listing *listing)
{
    bool wrapped = listing->as_json && cli->argc != 1;
    bool keeps = table_has_order(listing->table) || listing->as_json;
    AUTO(json) json_t *kept = keeps ? json_array() : NULL;
    int missing = 0;

    listing->kept = kept;
    if (cli->argc > 0)
        missing = fetch_named(cli, listing);
    else /* One more than will be shown tells whether any were left out. */
        job_query_run(&listing->query, cli, wanted_attrs(listing),
                      listing->count < 0 ? DEFAULT_COUNT + 1 : listing->count,
                      take, listing);

    AUTO(json) json_t *sorted = table_sort(listing->table, kept);
    fputs(wrapped ? "{\"jobs\":[" : "", stdout);
    for (size_t i = 0; i < json_array_size(sorted); i++)
        show(listing, json_array_get(sorted, i));
    if (!listing->as_json)
        table_flush(listing->table, listing->header, stdout);
    else if (wrapped || listing->found)
        puts(wrapped ? "]}" : "");
    if (listing->count < 0 && listing->found > DEFAULT_COUNT) {
        fflush(stdout);
        complain("only the first %d are shown (--count=0 shows all)",
                 DEFAULT_COUNT);
    }
    return missing ? EXIT_FAILURE : 0;
}

static int report(struct cli *cli, struct listing *listing)
{
    struct error err;

    if (listing->as_json && listing->stats)
        die("--json cannot be combined with --stats or --stats-only");
    if (listing->stats_only)
        return print_stats(cli, &listing->query) ? 0 : EXIT_FAILURE;
    AUTO(table) struct table *table =
        job_table_create(LISTER_JOBS, listing->format);
    if (!table)
        return 0;
    if (listing->order)
        check(table_set_order(table, listing->order, &err), &err);
    table_set_width(table, listing->width);
    listing->table = table;
    if (listing->stats)
        print_stats(cli, &listing->query);
    return list(cli, listing);
}

static int run(struct cli *cli)
{
    struct listing listing = {
        .count = -1, .header = true, .coloured = wants_colour(NULL)};

    while (cli_next(cli))
        if (!job_query_add(&listing.query, cli))
            read_flag(&listing, cli);
    int code = report(cli, &listing);
    job_query_clear(&listing.query);
    return code;
}

static const struct flag choice_flags[] = {
    {'a', "all", NULL, "Include inactive jobs"},
    {FLAG_SINCE, "since", "WHEN", "Include those that ended since, like -1h"},
    {FLAG_NAME, "name", "NAME", "Only those with this name"},
    {'i', "include", "HOSTS|RANKS", "Only those that have had one of these"},
    {0},
};

static const struct flag output_flags[] = {
    {'c', "count", "N", "At most N (default: 1000; 0 for all)"},
    {'o', "format", "FORMAT", "Like '{id} {runtime!F:>8}', or a name ('help')"},
    {FLAG_SORT, "sort", "FIELD,...", "In this order; -FIELD reverses one"},
    {'n', "no-header", NULL, "Leave out the header"},
    {FLAG_SUPPRESS_HEADER, "suppress-header"},
    {'w', "width", "[N]", "Cut lines at this width, or the terminal's"},
    {FLAG_COLOR, "color", "[WHEN]", "always, never or auto (the default)"},
    {FLAG_JSON, "json", NULL, "Print JSON"},
    {FLAG_STATS, "stats", NULL, "Count the jobs first"},
    {FLAG_STATS_ONLY, "stats-only", NULL,
     "Only count, and fail if none is active"},
    FLAG_LEFT_OUT('R', "recursive", NULL),
    FLAG_LEFT_OUT(0, "recurse-all", NULL),
    FLAG_LEFT_OUT('L', "level", NULL),
    FLAG_LEFT_OUT(0, "threads", NULL),
    {0},
};

const struct command jobs_command = {
    "jobs",
    "[JOBID...]",
    "List jobs",
    {choice_flags, job_query_flags, output_flags},
    .run = run};
