/* list.c - list, info and R: the scheduler's view. */
#include "cmd/resource/resource.h"
#include "common/base/buffer.h"

static const struct column columns[] = {{"state", "STATE"},
                                        {"queue", "QUEUE"},
                                        {"properties", "PROPERTIES"},
                                        {"propertiesx", "PROPERTIES"},
                                        {"nnodes", "NNODES"},
                                        {"ncores", "NCORES"},
                                        {"ngpus", "NGPUS"},
                                        {"ranks", "RANKS"},
                                        {"nodelist", "NODELIST"},
                                        {"rlist", "LIST"},
                                        {0}};

#define COUNTS                                                                 \
    "{state:>10} ?+:{queue:<5} ?+:{propertiesx:<10} +:{nnodes:>6} "            \
    "+:{ncores:>6} +:{ngpus:>5} "

static const struct named_format formats[] = {
    {"default", "Counts and hosts", COUNTS "{nodelist}"},
    {"rlist", "Counts, and each core and GPU", COUNTS "{rlist}"},
    {0},
};

/* What the options leave of the instance. */
struct survey {
    struct nodes nodes;
    json_t *config;
    struct idset ranks;
    struct rset queues; /* has no nodes, and a property for each queue */
};

static void auto_survey(struct survey *survey)
{
    nodes_clear(&survey->nodes);
    json_decref(survey->config);
    idset_clear(&survey->ranks);
    rset_clear(&survey->queues);
}

static bool is_chosen(const struct strv *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (streq(names->items[i], name))
            return true;
    return names->count == 0;
}

static void survey_load(struct survey *survey, const struct view *view,
                        struct cli *cli)
{
    const char *name;
    json_t *queue;

    nodes_load(&survey->nodes, cli);
    survey->config = site_config(cli);
    view_find_ranks(view, survey->config, &survey->nodes.all, &survey->ranks);
    json_object_foreach (json_object_get(survey->config, "queues"), name,
                         queue) {
        AUTO(idset) struct idset ranks = {0};
        site_queue_ranks(survey->config, name, &survey->nodes.all, &ranks);
        if (is_chosen(&view->queues, name))
            rset_add_property(&survey->queues, name, &ranks);
    }
}

/* Reads the options, and returns the mask of all the states that they name. */
static int read_flags(struct view *view, struct cli *cli, const char *states)
{
    int mask = 0;

    for (int key; (key = cli_next(cli));)
        view_take_flag(view, cli, key);
    cli_expect(cli, 0, 0);
    if (view->states.count == 0)
        strv_split(&view->states, states, ",");
    for (size_t i = 0; i < view->states.count; i++)
        mask |= nodes_state(view->states.items[i]);
    return mask;
}

static void append_ids(struct buffer *text, const char *name, const json_t *ids)
{
    const char *list = json_string_value(ids);

    if (list)
        buffer_printf(text, strpbrk(list, ",-") ? "%s[%s]" : "%s%s", name,
                      list);
}

/* "rank[0-1]/core[0-3],gpu0" */
static json_t *summarize(const struct rset *rset)
{
    AUTO(json) json_t *R = rset_encode(rset);
    AUTO(buffer) struct buffer text = {0};
    size_t index;
    json_t *entry;

    json_array_foreach (json_path_get(R, "execution.R_lite"), index, entry) {
        append_ids(&text, index ? " rank" : "rank",
                   json_object_get(entry, "rank"));
        append_ids(&text, "/core", json_path_get(entry, "children.core"));
        append_ids(&text, ",gpu", json_path_get(entry, "children.gpu"));
    }
    return json_string(buffer_string(&text));
}

/* The rank's properties, other than the keys of `except`, between commas. */
static json_t *join_properties(const struct rset *rset, int rank,
                               const json_t *except)
{
    AUTO(buffer) struct buffer text = {0};

    for (size_t i = 0; i < rset->nproperties; i++) {
        const struct rset_property *property = &rset->properties[i];
        if (idset_has(&property->ranks, rank) &&
            !json_object_get(except, property->name))
            buffer_printf(&text, "%s%s", text.size ? "," : "", property->name);
    }
    return json_string(buffer_string(&text));
}

static void add_rows(json_t *rows, const struct table *table,
                     const struct survey *survey, const char *state, int mask,
                     bool even_empty)
{
    AUTO(grouping) struct grouping grouping = grouping_create(table);
    const json_t *queues = json_object_get(survey->config, "queues");
    AUTO(rset) struct rset chosen = {0};
    size_t index;
    json_t *row;

    nodes_select(&chosen, &survey->nodes, mask, &survey->ranks);
    for (size_t i = 0; i < chosen.count; i++) {
        int rank = chosen.nodes[i].rank;
        grouping_add(&grouping,
                     xpack("{s:o s:o s:o}", "queue",
                           join_properties(&survey->queues, rank, NULL),
                           "properties", join_properties(&chosen, rank, NULL),
                           "propertiesx",
                           join_properties(&chosen, rank, queues)),
                     rank);
    }
    if (chosen.count == 0 && even_empty)
        grouping_add(&grouping, json_object(), IDSET_NONE);
    json_array_foreach (grouping.rows, index, row) {
        AUTO(rset) struct rset part = {0};
        rset_select(&part, &chosen, &grouping.ranks[index]);
        row_set_nodes(row, &part);
        json_object_update_new(row, xpack("{s:s s:i s:i s:o}", "state", state,
                                          "ncores", rset_count_cores(&part),
                                          "ngpus", rset_count_gpus(&part),
                                          "rlist", summarize(&part)));
    }
    json_array_extend(rows, grouping.rows);
}

static int run_list(struct cli *cli)
{
    AUTO(view) struct view view = {{columns, formats,
                                    "FLUX_RESOURCE_LIST_FORMAT_DEFAULT",
                                    "resource", "list"}};
    int mask = read_flags(&view, cli, "free,allocated,down");
    AUTO(table) struct table *table = listing_open(&view.listing);
    if (!table)
        return 0;
    bool even_empty = view.skip ? view.skip == SKIP_NOTHING : !view.include;
    bool apart = table_shows(table, "state");
    AUTO(survey) struct survey survey = {0};
    AUTO(json) json_t *rows = json_array();

    survey_load(&survey, &view, cli);
    if (!apart)
        add_rows(rows, table, &survey, "", mask, even_empty);
    for (size_t i = 0; apart && i < view.states.count; i++)
        add_rows(rows, table, &survey, view.states.items[i],
                 nodes_state(view.states.items[i]), even_empty);
    table_print(table, rows, !view.listing.no_header, stdout);
    return 0;
}

static void choose(struct rset *chosen, struct cli *cli)
{
    AUTO(survey) struct survey survey = {0};
    AUTO(view) struct view view = {0};
    int mask = read_flags(&view, cli, "all");

    survey_load(&survey, &view, cli);
    nodes_select(chosen, &survey.nodes, mask, &survey.ranks);
}

static int run_info(struct cli *cli)
{
    AUTO(rset) struct rset chosen = {0};

    choose(&chosen, cli);
    int nodes = (int)chosen.count, cores = rset_count_cores(&chosen),
        gpus = rset_count_gpus(&chosen);
    printf("%d Node%s, %d Core%s, %d GPU%s\n", nodes, plural(nodes), cores,
           plural(cores), gpus, plural(gpus));
    return 0;
}

static int run_r(struct cli *cli)
{
    AUTO(rset) struct rset chosen = {0};

    choose(&chosen, cli);
    AUTO(json) json_t *R = rset_encode(&chosen);
    AUTO(free) char *text = json_print(R);
    puts(text);
    return 0;
}

static const struct flag states_flag[] = {
    {'s', "states", "STATE,...", "Of free, allocated, down, up and all"}, {0}};

const struct command resource_list_command = {
    "list",
    "",
    "Show what is free, allocated and down",
    {states_flag, scope_flags, listing_flags, skip_flags},
    .run = run_list};

const struct command resource_info_command = {"info",
                                              "",
                                              "Count the nodes, cores and GPUs",
                                              {states_flag, scope_flags},
                                              .run = run_info};

const struct command resource_r_command = {"R",
                                           "",
                                           "Print them as a resource set",
                                           {states_flag, scope_flags},
                                           .run = run_r};
