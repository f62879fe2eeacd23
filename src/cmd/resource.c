#include "cmd/command.h"
#include "cmd/support/table.h"
#include "common/base/buffer.h"
#include "common/base/strv.h"
#include "common/format/rset.h"

enum { FREE = 1, ALLOCATED = 2, DOWN = 4 };

static const struct state {
    const char *name;
    int parts;
} states[] = {{"free", FREE},
              {"allocated", ALLOCATED},
              {"down", DOWN},
              {"up", FREE | ALLOCATED},
              {"all", FREE | ALLOCATED | DOWN}};

struct inventory {
    struct rset all, allocated, down;
};

static void auto_inventory(struct inventory *inventory)
{
    rset_clear(&inventory->all);
    rset_clear(&inventory->allocated);
    rset_clear(&inventory->down);
}

static void load_inventory(struct cli *cli, struct inventory *inventory)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, 0, "resource.sched-status", NULL);
    json_t *all, *allocated, *down;
    struct error err;

    if (msg_unpack(response, &err, "{s:o s:o s:o}", "all", &all, "allocated",
                   &allocated, "down", &down) < 0 ||
        rset_decode(&inventory->all, all, &err) < 0 ||
        rset_decode(&inventory->allocated, allocated, &err) < 0 ||
        rset_decode(&inventory->down, down, &err) < 0)
        die("%s", err.text);
}

static void select_ids(struct idset *ids, const struct idset *all,
                       const struct idset *allocated, int parts)
{
    if (parts & FREE) {
        idset_assign(ids, all);
        idset_subtract(ids, allocated);
    }
    if (parts & ALLOCATED)
        idset_unite(ids, allocated);
}

static void select_parts(struct rset *chosen, const struct inventory *inventory,
                         int parts)
{
    static const struct rset_node nothing;

    for (size_t i = 0; i < inventory->all.count; i++) {
        const struct rset_node *node = &inventory->all.nodes[i];
        const struct rset_node *used =
            rset_find(&inventory->allocated, node->rank);
        AUTO(idset) struct idset cores = {0}, gpus = {0};
        int here = parts;

        if (rset_find(&inventory->down, node->rank))
            here = parts & DOWN ? FREE | ALLOCATED : 0;
        used = used ? used : &nothing;
        select_ids(&cores, &node->cores, &used->cores, here);
        select_ids(&gpus, &node->gpus, &used->gpus, here);
        if (idset_empty(&cores) && idset_empty(&gpus))
            continue;
        struct rset_node *added = rset_add(chosen, node->rank, node->host);
        idset_assign(&added->cores, &cores);
        idset_assign(&added->gpus, &gpus);
    }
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

static json_t *describe(const struct inventory *inventory, struct state state)
{
    AUTO(rset) struct rset rset = {0};
    AUTO(idset) struct idset ranks = {0};

    select_parts(&rset, inventory, state.parts);
    rset_get_ranks(&rset, &ranks);
    AUTO(free) char *hosts = rset_hostlist(&rset);
    return xpack("{s:s s:i s:i s:i s:o s:s s:o}", "state", state.name, "nnodes",
                 (int)rset.count, "ncores", rset_count_cores(&rset), "ngpus",
                 rset_count_gpus(&rset), "ranks", idset_to_json(&ranks),
                 "nodelist", hosts, "rlist", summarize(&rset));
}

static struct state find_state(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(states); i++)
        if (streq(name, states[i].name))
            return states[i];
    die("'%s' is not a state (use free, allocated, down, up or all)", name);
}

/* With no column to tell the states apart, they make one row. */
static void add_rows(struct cli *cli, json_t *rows, const char *wanted,
                     bool merge)
{
    AUTO(inventory) struct inventory inventory = {0};
    AUTO(strv) struct strv names = {0};
    struct state merged = {""};

    strv_split(&names, wanted, ",");
    for (size_t i = 0; i < names.count; i++)
        merged.parts |= find_state(names.items[i]).parts;
    load_inventory(cli, &inventory);
    if (merge)
        json_array_append_new(rows, describe(&inventory, merged));
    for (size_t i = 0; !merge && i < names.count; i++)
        json_array_append_new(rows,
                              describe(&inventory, find_state(names.items[i])));
}

static int run_list(struct cli *cli)
{
    static const struct column columns[] = {{"state", "STATE"},
                                            {"nnodes", "NNODES"},
                                            {"ncores", "NCORES"},
                                            {"ngpus", "NGPUS"},
                                            {"ranks", "RANKS"},
                                            {"nodelist", "NODELIST"},
                                            {"rlist", "LIST"},
                                            {"queue", "QUEUE"},
                                            {"properties", "PROPERTIES"},
                                            {0}};
    const char *format =
        "{state:>10} +:{nnodes:>6} +:{ncores:>6} +:{ngpus:>5} {nodelist}";
    const char *wanted = "free,allocated,down";
    AUTO(json) json_t *rows = json_array();
    bool header = true;
    struct error err;

    for (int key; (key = cli_next(cli));) {
        if (key == 's')
            wanted = cli->value;
        else if (key == 'n')
            header = false;
        else if (!streq(cli->value, "default"))
            format = cli->value;
    }
    cli_expect(cli, 0, 0);
    AUTO(table) struct table *table = table_create(format, columns, &err);
    if (!table)
        die("%s", err.text);
    add_rows(cli, rows, wanted, !table_shows(table, "state"));
    table_print(table, rows, header, stdout);
    return 0;
}

static int run_info(struct cli *cli)
{
    AUTO(json) json_t *rows = json_array();
    const char *wanted = "all";
    int nodes, cores, gpus;

    while (cli_next(cli))
        wanted = cli->value;
    cli_expect(cli, 0, 0);
    add_rows(cli, rows, wanted, true);
    json_unpack(rows, "[{s:i s:i s:i}]", "nnodes", &nodes, "ncores", &cores,
                "ngpus", &gpus);
    printf("%d Node%s, %d Core%s, %d GPU%s\n", nodes, plural(nodes), cores,
           plural(cores), gpus, plural(gpus));
    return 0;
}

static const struct flag states_flag[] = {
    {'s', "states", "STATE,...", "Of free, allocated, down, up and all"}, {0}};

static const struct flag list_flags[] = {
    {'o', "format", "FORMAT", "Such as '{state} {ncores:>6} {nodelist}'"},
    {'n', "no-header", NULL, "Leave out the header"},
    {0},
};

static const struct command list_command = {
    "list",
    "",
    "Show what is free, allocated and down",
    {states_flag, list_flags},
    .run = run_list};

static const struct command info_command = {"info",
                                            "",
                                            "Count the nodes, cores and GPUs",
                                            {states_flag},
                                            .run = run_info};

const struct command resource_command = {
    "resource", "COMMAND", "Look at the instance's nodes, cores and GPUs",
    .wraps = true,
    .subcommands =
        (const struct command *const[]){&list_command, &info_command, NULL}};
