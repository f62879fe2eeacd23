#include "cmd/resource/resource.h"

#include "common/base/alloc.h"

enum { FLAG_SKIP = FLAG_LONG_ONLY, FLAG_NO_SKIP };

const struct flag scope_flags[] = {
    {'q', "queue", "QUEUE,...", "Only the nodes of these queues"},
    {'i', "include", "TARGETS", "Only these ranks or hosts"},
    {0},
};

const struct flag skip_flags[] = {
    {FLAG_SKIP, "skip-empty", NULL, "Leave out rows that have no node"},
    {FLAG_NO_SKIP, "no-skip-empty", NULL, "Show them"},
    {0},
};

void view_clear(struct view *view)
{
    strv_clear(&view->states);
    strv_clear(&view->queues);
}

void view_take_flag(struct view *view, const struct cli *cli, int key)
{
    if (key == 's') {
        strv_clear(&view->states);
        strv_split(&view->states, cli->value, ",");
    } else if (key == 'q') {
        strv_split(&view->queues, cli->value, ",");
    } else if (key == 'i') {
        view->include = cli->value;
    } else if (!listing_take_flag(&view->listing, cli, key)) {
        view->skip = key == FLAG_SKIP ? SKIP_EMPTY : SKIP_NOTHING;
    }
}

void view_find_ranks(const struct view *view, const json_t *config,
                     const struct rset *all, struct idset *ranks)
{
    AUTO(idset) struct idset included = {0};
    struct error err;

    if (view->queues.count == 0)
        rset_get_ranks(all, ranks);
    for (size_t i = 0; i < view->queues.count; i++) {
        AUTO(idset) struct idset members = {0};
        site_queue_ranks(config, view->queues.items[i], all, &members);
        idset_unite(ranks, &members);
    }
    if (!view->include)
        return;
    if (rset_find_targets(all, view->include, &included, &err) < 0 &&
        err.code != ENOENT)
        die("--include: %s", err.text);
    idset_intersect(ranks, &included);
}

struct grouping grouping_create(const struct table *table)
{
    return (struct grouping){table, json_object(), json_array()};
}

void grouping_clear(struct grouping *grouping)
{
    for (size_t i = 0; i < json_array_size(grouping->rows); i++)
        idset_clear(&grouping->ranks[i]);
    free(grouping->ranks);
    json_decref(grouping->index);
    json_decref(grouping->rows);
}

void grouping_add(struct grouping *grouping, json_t *labels, int rank)
{
    AUTO(json) json_t *shown = json_array();
    size_t count = json_array_size(grouping->rows);
    const char *name;
    json_t *value;

    json_object_foreach (labels, name, value)
        if (table_shows(grouping->table, name))
            json_array_append(shown, value);
    AUTO(free) char *key = json_print(shown);
    if (!json_object_get(grouping->index, key)) {
        json_object_set_new(grouping->index, key,
                            json_integer((json_int_t)count));
        json_array_append(grouping->rows, labels);
        grouping->ranks = xgrow(grouping->ranks, count, sizeof(struct idset));
        grouping->ranks[count] = (struct idset){0};
    }
    json_int_t row = json_integer_value(json_object_get(grouping->index, key));
    if (rank != IDSET_NONE)
        idset_add(&grouping->ranks[row], rank);
    json_decref(labels);
}

void row_set_nodes(json_t *row, const struct rset *nodes)
{
    AUTO(idset) struct idset ranks = {0};
    AUTO(free) char *hosts = rset_hostlist(nodes);

    rset_get_ranks(nodes, &ranks);
    json_object_update_new(
        row, xpack("{s:i s:o s:s}", "nnodes", (int)nodes->count, "ranks",
                   idset_to_json(&ranks), "nodelist", hosts));
}

const struct command resource_command = {
    "resource",
    "COMMAND",
    "List, drain and undrain the instance's nodes",
    .wraps = true,
    .subcommands =
        (const struct command *const[]){
            &resource_list_command, &resource_info_command, &resource_r_command,
            &resource_status_command, &resource_drain_command,
            &resource_undrain_command, NULL},
    .left_out = "acquire-mute eventlog reload"};
