
#include "cmd/command.h"
#include "cmd/support/console.h"
#include "cmd/support/each_job.h"
#include "cmd/support/instance.h"
#include "cmd/support/jobformat.h"
#include "cmd/support/jobquery.h"
#include "cmd/support/jobrow.h"
#include "cmd/support/jobstats.h"
#include "cmd/support/one_job.h"
#include "common/format/hostlist.h"

enum {
    FLAG_NAME = FLAG_LONG_ONLY,
    FLAG_SINCE,
    FLAG_SORT,
    FLAG_JSON,
    FLAG_COLOR,
    FLAG_STATS,
    FLAG_STATS_ONLY,
    FLAG_SUPPRESS_HEADER,
    FLAG_RECURSE_ALL,
    FLAG_THREADS,
};

enum { DEFAULT_COUNT = 1000 };

struct listing {
    struct job_query query;
    const char *format, *order;
    int count; /* -1 if it was not given */
    int width;
    bool header, as_json, coloured, stats, stats_only, recursive;
    int depth;

    struct table *table;
    json_t *kept; /* the jobs, where their text is not enough */
    int found;
    bool cut; /* the default count has left some out */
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

static int read_width(const struct cli *cli)
{
    int width = cli->value ? cli_int(cli, -INT32_MAX, INT32_MAX) : 0;
    return width ?: console_columns(STDOUT_FILENO);
}

static void read_flag(struct listing *listing, const struct cli *cli)
{
    struct job_query *query = &listing->query;

    switch (cli->flag->key) {
    case FLAG_SINCE:
        job_query_read_since(query, cli->value);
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
        listing->coloured =
            cli_wants_colour(cli->value ? cli->value : "always");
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
    case 'R':
    case FLAG_RECURSE_ALL:
        listing->recursive = true;
        break;
    case 'L':
        listing->depth = cli_int(cli, 0, INT32_MAX);
        break;
    case FLAG_THREADS:
        cli_int(cli, 1, INT32_MAX);
        break;
    default:
        listing->header = false;
    }
}

/* Listing */

static json_t *wanted_attrs(const struct listing *listing)
{
    json_t *attrs = job_attrs_for(listing->table);

    if (listing->as_json || listing->coloured)
        json_array_append_new(attrs,
                              json_string(listing->as_json ? "all" : "result"));
    if (listing->recursive)
        instance_want_attrs(attrs);
    return attrs;
}

static void add_row(struct listing *listing, json_t *job)
{
    table_add(listing->table, job, listing->coloured ? job_colour(job) : NULL);
}

/* One more than will be shown tells whether any were left out. */
static int most_to_ask(const struct listing *listing)
{
    return listing->count < 0 ? DEFAULT_COUNT + 1 : listing->count;
}

static bool take(void *arg, json_t *job)
{
    struct listing *listing = arg;

    if (listing->found++ == DEFAULT_COUNT && listing->count < 0)
        listing->cut = true;
    else if (listing->kept)
        json_array_append(listing->kept, job);
    else
        add_row(listing, job);
    return true;
}

/* Returns a new array: the jobs in order, with what their instances say. */
static json_t *arrange(struct listing *listing, struct instance *instance,
                       json_t *jobs)
{
    if (job_table_needs_instance(listing->table))
        instance_describe_children(instance, jobs);
    return table_sort(listing->table, jobs);
}

/* Returns a new array. */
static json_t *list_child(struct listing *listing, struct instance *child)
{
    AUTO(json) json_t *attrs = wanted_attrs(listing);
    AUTO(json) json_t *jobs =
        instance_list(child, &listing->query, attrs, most_to_ask(listing));

    if (listing->count < 0 && json_array_remove(jobs, DEFAULT_COUNT) == 0)
        listing->cut = true;
    return arrange(listing, child, jobs);
}

static struct instance *descend(struct listing *listing,
                                struct instance *instance, json_t *job,
                                int level)
{
    return listing->recursive && level < listing->depth
               ? instance_open(instance, job)
               : NULL;
}

static void print_table(struct listing *listing, struct instance *instance,
                        json_t *jobs, int level)
{
    size_t index;
    json_t *job;

    if (!listing->stats_only) {
        json_array_foreach (jobs, index, job)
            add_row(listing, job);
        table_flush(listing->table, listing->header && level == 0, stdout);
    }
    json_array_foreach (jobs, index, job) {
        AUTO(instance) struct instance *child =
            descend(listing, instance, job, level);
        if (!child)
            continue;
        AUTO(json) json_t *inner = list_child(listing, child);
        AUTO(json) json_t *stats =
            listing->stats ? instance_stats(child) : NULL;
        if (!stats && json_array_size(inner) == 0 &&
            !instance_is_running(child))
            continue;
        printf("\n%s:\n", instance_path(child));
        if (stats) {
            job_stats_print_counts(stats, NULL);
            putchar('\n');
        }
        print_table(listing, child, inner, level + 1);
    }
}

/* Returns a new object, in which an instance has its "jobs". */
static json_t *make_json(struct listing *listing, struct instance *instance,
                         json_t *job, int level)
{
    AUTO(instance) struct instance *child =
        descend(listing, instance, job, level);
    AUTO(json) json_t *inner = child ? list_child(listing, child) : NULL;
    json_t *row = job_row_for_json(job);

    for (size_t i = 0; i < json_array_size(inner); i++)
        json_array_set_new(
            inner, i,
            make_json(listing, child, json_array_get(inner, i), level + 1));
    if (inner)
        json_object_set(row, "jobs", inner);
    return row;
}

static void print_json(struct listing *listing, struct instance *instance,
                       json_t *jobs, bool wrapped)
{
    fputs(wrapped ? "{\"jobs\":[" : "", stdout);
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        AUTO(json) json_t *row =
            make_json(listing, instance, json_array_get(jobs, i), 0);
        AUTO(free) char *text = json_print_ascii(row);
        printf("%s%s", i ? "," : "", text);
    }
    if (wrapped || json_array_size(jobs))
        puts(wrapped ? "]}" : "");
}

/* Returns how many were not found. */
static int fetch_named(struct cli *cli, struct listing *listing)
{
    AUTO(json) json_t *ids = read_job_ids(cli);
    int missing = 0;

    for (int i = 0; i < cli->argc; i++) {
        json_int_t id = json_integer_value(json_array_get(ids, i));
        struct error err;
        json_t *job =
            job_fetch(cli_client(cli), id, wanted_attrs(listing), &err);

        if (job) {
            json_array_append_new(listing->kept, job);
        } else {
            complain("%s", err.text);
            missing++;
        }
    }
    return missing;
}

static int list(struct cli *cli, struct listing *listing)
{
    bool keeps = table_has_order(listing->table) || listing->as_json ||
                 listing->recursive || cli->argc > 0 ||
                 job_table_needs_instance(listing->table);
    AUTO(json) json_t *kept = keeps ? json_array() : NULL;
    int missing = 0;

    listing->kept = kept;
    if (cli->argc > 0)
        missing = fetch_named(cli, listing);
    else
        job_query_run(&listing->query, cli, wanted_attrs(listing),
                      most_to_ask(listing), take, listing);

    /* A child has queues of its own, or none. */
    json_object_del(listing->query.tests, "queue");
    AUTO(instance) struct instance *own = instance_own(cli);
    AUTO(json) json_t *sorted = arrange(listing, own, kept);
    if (listing->as_json)
        print_json(listing, own, sorted, cli->argc != 1);
    else
        print_table(listing, own, sorted, 0);
    if (listing->cut)
        complain("only the first %d are shown (--count=0 shows all)",
                 DEFAULT_COUNT);
    return missing || instance_failures() ? EXIT_FAILURE : 0;
}

static int report(struct cli *cli, struct listing *listing)
{
    struct error err;

    if (listing->as_json && listing->stats)
        die("--json cannot be combined with --stats or --stats-only");
    if (listing->stats_only && !listing->recursive)
        return job_stats_print(cli, &listing->query) ? 0 : EXIT_FAILURE;
    AUTO(table) struct table *table =
        job_table_create(LISTER_JOBS, listing->format);
    if (!table)
        return 0;
    if (listing->order)
        check(table_set_order(table, listing->order, &err), &err);
    table_set_width(table, listing->width);
    listing->table = table;
    bool active = listing->stats && job_stats_print(cli, &listing->query);
    int status = list(cli, listing);
    return listing->stats_only && !active ? EXIT_FAILURE : status;
}

static int run(struct cli *cli)
{
    struct listing listing = {.count = -1,
                              .depth = INT32_MAX,
                              .header = true,
                              .coloured = cli_wants_colour(NULL)};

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
    {'R', "recursive", NULL, "Also list the jobs of those that are instances"},
    {FLAG_RECURSE_ALL, "recurse-all"},
    {'L', "level", "N", "With -R, go at most N instances down"},
    {FLAG_THREADS, "threads", "N"},
    {0},
};

const struct command jobs_command = {
    "jobs",
    "[JOBID...]",
    "List jobs",
    {choice_flags, job_query_flags, output_flags},
    .run = run};
