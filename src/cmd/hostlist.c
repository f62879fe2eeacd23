/* The sources are read and combined, and then come, in this order, --union,
 * --exclude, --sort, --limit and --nth. */
#include "common/format/hostlist.h"

#include "cmd/command.h"
#include "cmd/support/nodes.h"
#include "cmd/support/one_job.h"
#include "common/base/alloc.h"
#include "common/base/env.h"
#include "common/format/jobid.h"

struct options {
    int operation; /* 'i', 'm', 'X', or 0 to join the lists */
    int output;    /* 'e', 'c', or 0 for a hostlist */
    const char *delimiter, *nth, *find, *exclude;
    int limit;
    bool sort, unique, fallback, local, quiet;
};

static void add_hosts(struct strv *hosts, const char *text)
{
    struct error err;
    check(hostlist_decode(hosts, text, &err), &err);
}

static void add_stdin(struct strv *hosts)
{
    AUTO(free) char *line = NULL;

    for (size_t size = 0; getline(&line, &size, stdin) >= 0;) {
        AUTO(strv) struct strv words = {0};
        strv_split(&words, text_skip_bom(line), " \t\r\n");
        for (size_t i = 0; i < words.count; i++)
            add_hosts(hosts, words.items[i]);
    }
    if (ferror(stdin))
        die("cannot read standard input: %m");
}

static void add_available(struct cli *cli, struct strv *hosts)
{
    AUTO(nodes) struct nodes nodes = {0};

    nodes_load(&nodes, cli);
    for (size_t i = 0; i < nodes.all.count; i++)
        if (!rset_find(&nodes.down, nodes.all.nodes[i].rank))
            strv_add(hosts, nodes.all.nodes[i].host);
}

/* Returns false if there is no such job.  One that has not run has no hosts. */
static bool add_job(struct cli *cli, struct strv *hosts, json_int_t id)
{
    struct error err;
    AUTO(json) json_t *job =
        job_fetch(cli_client(cli), id, xpack("[s]", "nodelist"), &err);

    if (!job && err.code != ENOENT)
        die("%s", err.text);
    add_hosts(hosts, json_string_at(job, "nodelist"));
    return job;
}

static void add_source(struct cli *cli, struct strv *hosts, const char *source,
                       bool fallback)
{
    uint64_t id;

    if (streq(source, "local"))
        source = getenv("FLUX_JOB_ID") ?: "instance";
    if (streq(source, "instance")) {
        AUTO(free) char *list = cli_attr(cli, "hostlist");
        add_hosts(hosts, list);
    } else if (streq(source, "avail") || streq(source, "available")) {
        add_available(cli, hosts);
    } else if (streq(source, "stdin") || streq(source, "-")) {
        add_stdin(hosts);
    } else if (jobid_decode(source, &id, NULL) < 0 ||
               (fallback && !getenv_or("FLUX_URI", NULL))) {
        add_hosts(hosts, source);
    } else if (!add_job(cli, hosts, (json_int_t)id)) {
        if (!fallback)
            die("job %s not found (if it is a host's name, give --fallback)",
                source);
        add_hosts(hosts, source);
    }
}

/* A tally is {NAME: COUNT}.  Returns the count before the change. */
static json_int_t tally_add(json_t *tally, const char *host, int change)
{
    json_int_t count = json_integer_value(json_object_get(tally, host));

    if (change)
        json_object_set_new_nocheck(tally, host, json_integer(count + change));
    return count;
}

static json_t *tally_of(const struct strv *hosts)
{
    json_t *tally = json_object();

    for (size_t i = 0; i < hosts->count; i++)
        tally_add(tally, hosts->items[i], 1);
    return tally;
}

/* Runs `test` once for each host, in order, with `index` and `host` set. */
#define KEEP_IF(hosts, test)                                                   \
    do {                                                                       \
        struct strv kept = {0};                                                \
        for (size_t index = 0; index < (hosts)->count; index++) {              \
            const char *host = (hosts)->items[index];                          \
            if (test)                                                          \
                strv_add(&kept, host);                                         \
        }                                                                      \
        strv_clear(hosts);                                                     \
        *(hosts) = kept;                                                       \
    } while (0)

static void make_unique(struct strv *hosts)
{
    AUTO(json) json_t *seen = json_object();

    KEEP_IF(hosts, tally_add(seen, host, 1) == 0);
    hostlist_sort(hosts);
}

static void combine(struct strv *hosts, struct strv *other, int operation)
{
    AUTO(json) json_t *ours = tally_of(hosts), *theirs = tally_of(other);

    if (operation == 'm') { /* each removes one of its repeats */
        KEEP_IF(hosts, tally_add(theirs, host, -1) <= 0);
    } else if (operation == 'i') {
        KEEP_IF(hosts, json_object_get(theirs, host));
    } else {
        KEEP_IF(hosts, !json_object_get(theirs, host));
        KEEP_IF(other, !json_object_get(ours, host));
        strv_extend(hosts, other->items);
    }
}

static void read_sources(struct cli *cli, struct strv *hosts,
                         const struct options *options)
{
    if (cli->argc == 0)
        add_source(cli, hosts, options->local ? "local" : "stdin", false);
    for (int i = 0; i < cli->argc; i++) {
        AUTO(strv) struct strv other = {0};
        bool apart = i > 0 && options->operation;
        add_source(cli, apart ? &other : hosts, cli->argv[i],
                   options->fallback);
        if (apart)
            combine(hosts, &other, options->operation);
    }
    if (options->unique || options->operation == 'i' ||
        options->operation == 'X')
        make_unique(hosts);
}

static void exclude(struct strv *hosts, const char *text)
{
    AUTO(idset) struct idset indices = {0};
    AUTO(strv) struct strv names = {0};

    if (idset_decode(&indices, text, NULL) < 0)
        add_hosts(&names, text);
    AUTO(json) json_t *unwanted = tally_of(&names);
    KEEP_IF(hosts, !idset_has(&indices, (int)index) &&
                       !json_object_get(unwanted, host));
}

static void pick(struct strv *hosts, const char *text)
{
    AUTO(idset) struct idset indices = {0};
    bool from_end = *text == '-';
    int count = (int)hosts->count;
    struct error err;

    if (idset_decode(&indices, text + from_end, &err) < 0)
        die("--nth: %s", err.text);
    if (idset_next(&indices, count - !from_end) != IDSET_NONE ||
        (count == 0 && !idset_empty(&indices)))
        die("--nth: '%s' is out of range: the list has %d host%s", text, count,
            plural(count));

    struct strv picked = {0};
    IDSET_FOREACH (index, &indices)
        strv_add(&picked,
                 hosts->items[from_end && index ? count - index : index]);
    strv_clear(hosts);
    *hosts = picked;
}

static void print_indices(const struct strv *hosts, const char *wanted,
                          bool quiet)
{
    AUTO(strv) struct strv names = {0}, indices = {0};
    AUTO(json) json_t *places = json_object();

    add_hosts(&names, wanted);
    for (size_t i = hosts->count; i-- > 0;)
        json_object_set_new_nocheck(places, hosts->items[i],
                                    json_integer((json_int_t)i));
    for (size_t i = 0; i < names.count; i++) {
        json_t *place = json_object_get(places, names.items[i]);
        if (!place)
            die("host '%s' not found", names.items[i]);
        strv_take(&indices, json_print(place));
    }
    AUTO(free) char *line = strv_join(&indices, " ");
    if (!quiet)
        puts(line);
}

static void print_hosts(const struct strv *hosts, const struct options *options)
{
    AUTO(free) char *delimiter = text_replace(options->delimiter, "\\n", "\n");
    AUTO(free) char *text =
        options->output == 'c'   ? xasprintf("%zu", hosts->count)
        : options->output == 'e' ? strv_join(hosts, delimiter)
                                 : hostlist_encode(hosts->items, hosts->count);

    if (*text)
        puts(text);
}

static void choose(int *choice, int key, const char *among)
{
    if (*choice && *choice != key)
        die("give only one of %s", among);
    *choice = key;
}

static struct options read_flags(struct cli *cli)
{
    struct options options = {.delimiter = " "};

    for (int key; (key = cli_next(cli));) {
        if (strchr("imX", key))
            choose(&options.operation, key, "--intersect, --minus and --xor");
        else if (strchr("ec", key))
            choose(&options.output, key, "--expand and --count");
        else if (key == 'd')
            options.delimiter = cli->value;
        else if (key == 'n')
            options.nth = cli->value;
        else if (key == 'F')
            options.find = cli->value;
        else if (key == 'x')
            options.exclude = cli->value;
        else if (key == 'L')
            options.limit = cli_int(cli, -INT32_MAX, INT32_MAX);
        options.sort = options.sort || key == 'S';
        options.unique = options.unique || key == 'u';
        options.fallback = options.fallback || key == 'f';
        options.local = options.local || key == 'l';
        options.quiet = options.quiet || key == 'q';
    }
    return options;
}

static int run(struct cli *cli)
{
    struct options options = read_flags(cli);
    AUTO(strv) struct strv hosts = {0};

    read_sources(cli, &hosts, &options);
    if (options.exclude)
        exclude(&hosts, options.exclude);
    if (options.sort)
        hostlist_sort(&hosts);
    if (options.limit > 0)
        KEEP_IF(&hosts, index < (size_t)options.limit);
    if (options.limit < 0)
        KEEP_IF(&hosts, hosts.count - index <= (size_t)-options.limit);
    if (options.nth)
        pick(&hosts, options.nth);
    if (options.find)
        print_indices(&hosts, options.find, options.quiet);
    else if (!options.quiet)
        print_hosts(&hosts, &options);
    return options.quiet && hosts.count == 0 ? EXIT_FAILURE : 0;
}

static const struct flag flags[] = {
    {'e', "expand", NULL, "Print each name"},
    {'d', "delimiter", "TEXT", "With this between them (default: a space)"},
    {'c', "count", NULL, "Print how many there are"},
    {'F', "find", "HOSTS", "Print the indices of these"},
    {'q', "quiet", NULL, "Print nothing, and fail if there are none"},
    {'u', "union", NULL, "Sort, and drop repeats"},
    {'u', "unique"},
    {'i', "intersect", NULL, "Keep those that every source has"},
    {'m', "minus", NULL, "Take the other sources from the first"},
    {'X', "xor", NULL, "Keep those that an odd number of sources have"},
    {'x', "exclude", "HOSTS|IDS", "Leave out these names or indices"},
    {'S', "sort", NULL, "Sort by name and number"},
    {'L', "limit", "N", "Keep the first N, or with -N the last"},
    {'n', "nth", "IDS", "Keep these indices; -IDS counts from the end"},
    {'l', "local", NULL, "With no source, use this job or instance"},
    {'f', "fallback", NULL, "Take an unknown job's id for a host's name"},
    {0},
};

const struct command hostlist_command = {
    "hostlist",
    "[SOURCE...]",
    "Fetch, combine and expand lists of hosts",
    {flags},
    .run = run};
