
#include "cmd/command.h"
#include "cmd/support/console.h"
#include "cmd/support/each_job.h"
#include "cmd/support/instance.h"
#include "cmd/support/jobrow.h"
#include "cmd/support/one_job.h"
#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

enum {
    FLAG_PARENT_LABEL = FLAG_LONG_ONLY,
    FLAG_DETAIL_FORMAT,
    FLAG_SKIP_ROOT,
    FLAG_ASCII,
};

/* Each is for a node with siblings still to come, and then for the last. */
struct connectors {
    const char *branch[2], *stem[2];
};

static const struct connectors wide = {{"├── ", "└── "}, {"│   ", "    "}},
                               compact = {{"├─", "└─"}, {"│ ", "  "}},
                               ascii = {{"|-- ", "`-- "}, {"|   ", "    "}};

static const char *const named_details[][2] = {
    {"default", "{id.f58:>12} {username:<8.8} {status_abbrev:>2.2} "
                "{ntasks:>6} {nnodes:>6h} {runtime!F:>8h}"},
    {"progress", "{id.f58:>12} {ntasks:>6} {instance.stats.total:>6} "
                 "{instance.progress!P:>5} {instance.utilization!P:>5} "
                 "{instance.gpu_utilization!P:>5} {runtime!H:>10}"},
    {"resources", "{id.f58:>12} {instance.resources.all.nnodes:>5} "
                  "{instance.resources.allocated.nnodes:>5} "
                  "{instance.resources.all.ncores:>5} "
                  "{instance.resources.allocated.ncores:>5} "
                  "{instance.resources.all.ngpus:>5} "
                  "{instance.resources.allocated.ngpus:>5}"},
    {"stats", "{id.f58:>12} {instance.stats:^25} {runtime!H:>10}"},
};

enum { LEAF, PARENT, DETAILS, FORMATS };

struct pstree {
    struct job_query query;
    int count, depth;
    bool header, combines, cuts, parent_ids;
    int skips_root; /* -1 unless it was given */
    const struct connectors *connectors;
    const char *formats[FORMATS];

    struct table *tables[FORMATS]; /* that of the details may be NULL */
    json_t *attrs;
    bool describes;
    struct table *lines; /* of the output */
};

/* The text of a row, or with NULL the header.  The caller frees it. */
static char *render(struct table *table, json_t *row)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (row)
        table_add(table, row, NULL);
    table_flush(table, !row, out);
    fclose(out);
    text[size - 1] = '\0';
    return text;
}

/* A node of the tree is {"label", "details", "count", "children"}. */

static json_t *make_nodes(struct pstree *tree, struct instance *instance,
                          json_t *jobs, int level);

/* instance is what the job is, or NULL. */
static json_t *make_node(struct pstree *tree, struct instance *instance,
                         json_t *job, int level)
{
    bool running = instance && instance_is_running(instance);

    if (instance && tree->describes)
        instance_describe(instance, job);
    AUTO(json) json_t *jobs =
        instance && level <= tree->depth
            ? instance_list(instance, &tree->query, tree->attrs, tree->count)
            : NULL;
    AUTO(free) char *text = render(tree->tables[running ? PARENT : LEAF], job);
    json_t *id =
        running && tree->parent_ids ? json_object_get(job, "id") : NULL;
    AUTO(free) char *label =
        id ? xasprintf("%s %s", JOBID(json_integer_value(id)), text)
           : STEAL(text);
    AUTO(free) char *details =
        tree->tables[DETAILS] ? render(tree->tables[DETAILS], job) : NULL;
    return xpack("{s:o s:o* s:i s:o}", "label", json_text(label), "details",
                 details ? json_text(details) : NULL, "count", 1, "children",
                 make_nodes(tree, instance, jobs, level));
}

static json_t *make_nodes(struct pstree *tree, struct instance *instance,
                          json_t *jobs, int level)
{
    AUTO(json) json_t *counts = json_object(); /* of leaves, by label */
    json_t *nodes = json_array(), *job;
    size_t index;

    json_array_foreach (jobs, index, job) {
        AUTO(instance) struct instance *child = instance_open(instance, job);
        AUTO(json) json_t *node = make_node(tree, child, job, level + 1);
        const char *label = json_string_value(json_object_get(node, "label"));
        bool combines = tree->combines &&
                        json_array_size(json_object_get(node, "children")) == 0;
        json_t *count = combines ? json_object_get(counts, label) : NULL;
        if (count)
            json_integer_set(count, json_integer_value(count) + 1);
        else
            json_array_append(nodes, node);
        if (combines && !count)
            json_object_set(counts, label, json_object_get(node, "count"));
    }
    return nodes;
}

/* Takes line. */
static void add_line(struct pstree *tree, char *line)
{
    AUTO(json) json_t *row = xpack("{s:o}", "line", json_text(line));

    table_add(tree->lines, row, NULL);
    free(line);
}

/* stems is NULL at the top, which has no connectors. */
static void draw(struct pstree *tree, json_t *nodes, const char *stems)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        bool last = i + 1 == json_array_size(nodes);
        const char *label, *details = NULL;
        json_t *children;
        int count;

        json_unpack(json_array_get(nodes, i), "{s:s s?s s:i s:o}", "label",
                    &label, "details", &details, "count", &count, "children",
                    &children);
        AUTO(free) char *shown =
            count > 1 ? xasprintf("%d*[%s]", count, label) : xstrdup(label);
        AUTO(free) char *deeper = xasprintf(
            "%s%s", stems ?: "", stems ? tree->connectors->stem[last] : "");
        add_line(tree,
                 xasprintf("%s%s%s%s%s", details ?: "", details ? " " : "",
                           stems ?: "",
                           stems ? tree->connectors->branch[last] : "", shown));
        draw(tree, children, deeper);
    }
}

/* The instance as if it were a job. */
static json_t *root_job(struct cli *cli)
{
    AUTO(free) char *size = cli_attr(cli, "size");
    AUTO(free) char *start = cli_attr(cli, "broker.starttime");
    AUTO(free) char *hosts = cli_attr(cli, "hostlist");
    json_int_t count = strtol(size, NULL, 10);

    return xpack("{s:s s:i s:I s:I s:I s:f s:o}", "name", ".", "state", JOB_RUN,
                 "userid", (json_int_t)getuid(), "ntasks", count, "nnodes",
                 count, "t_run", strtod(start, NULL), "nodelist",
                 json_text(hosts));
}

static json_t *named_jobs(struct pstree *tree, struct cli *cli)
{
    AUTO(json) json_t *ids = read_job_ids(cli);
    json_t *jobs = json_array(), *id;
    size_t index;

    json_array_foreach (ids, index, id)
        json_array_append_new(jobs, job_require(cli_client(cli),
                                                json_integer_value(id),
                                                json_incref(tree->attrs)));
    return jobs;
}

static json_t *grow(struct pstree *tree, struct cli *cli)
{
    AUTO(instance) struct instance *own = instance_own(cli);
    AUTO(json) json_t *jobs =
        cli->argc ? named_jobs(tree, cli)
                  : instance_list(own, &tree->query, tree->attrs, tree->count);
    json_t *nodes = make_nodes(tree, own, jobs, 0);

    if (tree->skips_root < 0 ? cli->argc || tree->tables[DETAILS]
                             : tree->skips_root)
        return nodes;
    AUTO(json) json_t *job = root_job(cli);
    json_t *root = make_node(tree, own, job, INT32_MAX); /* without its jobs */
    json_object_set_new(root, "children", nodes);
    return xpack("[o]", root);
}

static int line_width(void)
{
    const char *columns = getenv("COLUMNS");
    int64_t width;

    if (columns && text_to_int(columns, 1, INT32_MAX, &width, NULL) == 0)
        return (int)width;
    return console_columns(STDOUT_FILENO);
}

static void prepare(struct pstree *tree)
{
    static const struct column line[] = {{"line", ""}, {0}};
    const char **formats = tree->formats;
    const char *chosen[] = {formats[LEAF]
                                ?: tree->query.inactive_too
                                   ? "{name}:{status_abbrev}"
                                   : "{name}",
                            formats[PARENT] ?: formats[LEAF] ?: "{name}",
 formats[DETAILS]};
    struct error err;

    instance_want_attrs(tree->attrs = json_array());
    for (int i = 0; i < FORMATS && chosen[i]; i++) {
        if (!(tree->tables[i] = table_create(chosen[i], job_columns, &err)))
            die("%s", err.text);
        AUTO(json) json_t *attrs = job_attrs_for(tree->tables[i]);
        json_array_extend(tree->attrs, attrs);
        tree->describes |= job_table_needs_instance(tree->tables[i]);
    }
    tree->combines &= !formats[DETAILS];
    tree->lines = table_create("{line}", line, &err);
    table_set_width(tree->lines, tree->cuts ? line_width() : 0);
    if (!tree->query.inactive_too && !tree->query.states &&
        !tree->query.results)
        tree->query.states = JOB_RUNNING;
}

static const char *find_details(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(named_details); i++)
        if (streq(name, named_details[i][0]))
            return named_details[i][1];
    die("--details: '%s' is not default, progress, resources or stats", name);
}

static void read_flag(struct pstree *tree, const struct cli *cli, int key)
{
    tree->query.inactive_too |= key == 'a';
    tree->cuts &= key != 'l';
    tree->parent_ids |= key == 'p';
    tree->header &= key != 'n';
    tree->combines &= key != 'X';
    if (key == 'c')
        tree->count = cli_int(cli, 0, INT32_MAX);
    else if (key == 'L')
        tree->depth = cli_int(cli, 0, INT32_MAX - 1);
    else if (key == 'x' || key == 'd')
        tree->formats[DETAILS] =
            find_details(key == 'x' ? "default" : cli->value);
    else if (key == FLAG_DETAIL_FORMAT)
        tree->formats[DETAILS] = cli->value;
    else if (key == 'o' || key == FLAG_PARENT_LABEL)
        tree->formats[key == 'o' ? LEAF : PARENT] = cli->value;
    else if (key == 'C' || key == FLAG_ASCII)
        tree->connectors = key == 'C' ? &compact : &ascii;
    else if (key == FLAG_SKIP_ROOT &&
             !(tree->skips_root = streq(cli->value, "yes")) &&
             !streq(cli->value, "no"))
        die("--skip-root: '%s' is neither yes nor no", cli->value);
}

static int run(struct cli *cli)
{
    struct pstree tree = {.count = 1000,
                          .depth = INT32_MAX - 1,
                          .header = true,
                          .combines = true,
                          .cuts = true,
                          .skips_root = -1,
                          .connectors = &wide};

    for (int key; (key = cli_next(cli));)
        if (!job_query_add(&tree.query, cli))
            read_flag(&tree, cli, key);
    prepare(&tree);
    AUTO(json) json_t *nodes = grow(&tree, cli);
    if (tree.header && tree.tables[DETAILS])
        add_line(&tree, render(tree.tables[DETAILS], NULL));
    draw(&tree, nodes, NULL);
    table_flush(tree.lines, false, stdout);

    for (int i = 0; i < FORMATS; i++)
        table_destroy(tree.tables[i]);
    table_destroy(tree.lines);
    json_decref(tree.attrs);
    job_query_clear(&tree.query);
    return instance_failures() ? EXIT_FAILURE : 0;
}

static const struct flag flags[] = {
    {'a', "all", NULL, "Include pending and inactive jobs"},
    {'f', "filter", "STATE,...", "Only these states or results"},
    {'c', "count", "N", "At most N jobs of each instance (default: 1000)"},
    {'L', "level", "N", "Go at most N instances down"},
    {'o', "label", "FORMAT", "Label jobs so (default: '{name}')"},
    {FLAG_PARENT_LABEL, "parent-label", "FORMAT", "Label running instances so"},
    {'p', "parent-ids", NULL, "Put their ids before that"},
    {'x', "extended", NULL, "Show details before the tree"},
    {'d', "details", "NAME", "Show default, progress, resources or stats"},
    {'d', "detail", "NAME"},
    {FLAG_DETAIL_FORMAT, "detail-format", "FORMAT", "Show these details"},
    {'n', "no-header", NULL, "Leave out the header of the details"},
    {'X', "no-combine", NULL, "Do not join equal leaves as N*[LABEL]"},
    {FLAG_SKIP_ROOT, "skip-root", "yes|no", "Leave out this instance, or not"},
    {'l', "long", NULL, "Do not cut lines at the terminal's width"},
    {'C', "compact", NULL, "Draw narrow connectors"},
    {FLAG_ASCII, "ascii", NULL, "Draw them in ASCII"},
    {0},
};

const struct command pstree_command = {
    "pstree",
    "[JOBID...]",
    "Show jobs and nested instances as a tree",
    {flags},
    .run = run};
