/* status.c - status, drain and undrain: the administrator's view. */
#include "cmd/resource/resource.h"

static const struct column columns[] = {{"state", "STATE"},
                                        {"statex", "STATE"},
                                        {"status", "STATUS"},
                                        {"up", "UP"},
                                        {"up.ascii", "UP"},
                                        {"nnodes", "NNODES"},
                                        {"ranks", "RANKS"},
                                        {"timestamp", "TIME"},
                                        {"nodelist", "NODELIST"},
                                        {"reason", "REASON"},
                                        {0}};

static const struct named_format status_formats[] = {
    {"default", "The nodes in each state",
     "{state:>12} {up:>2} +:{nnodes:>6} {nodelist}"},
    {"long", "With the reasons for drains",
     "{state:>12} {up:>2} +:{nnodes:>6} +:{reason:<30} {nodelist}"},
    {0},
};

static const struct named_format drain_formats[] = {
    {"default", "The time, the reason and the hosts",
     "{timestamp!d:%b%d %R::<12} +:{state:<8} +:{reason:<30} {nodelist}"},
    {"long", "With the full time, and ranks",
     "{timestamp!d:%FT%T::<20} +:{state:<8} +:{ranks:<8} +:{reason:<30} "
     "{nodelist}"},
    {0},
};

/* No node is ever torpid or in housekeeping here, but scripts ask. */
enum state {
    AVAIL,
    EXCLUDE,
    ALLOCATED,
    TORPID,
    HOUSEKEEPING,
    DRAINING,
    DRAINED,
    OFFLINE,
    ONLINE
};

static const char *const state_names[] = {
    "avail",    "exclude", "allocated", "torpid", "housekeeping",
    "draining", "drained", "offline",   "online"};

/* Adds the states that the name stands for to a mask, or dies. */
static void add_states(int *mask, const char *name)
{
    int meant = streq(name, "all")     ? (1 << OFFLINE) - 1
                : streq(name, "drain") ? 1 << DRAINING | 1 << DRAINED
                                       : 0;

    for (size_t state = 0; state < ARRAY_SIZE(state_names); state++)
        meant |= streq(name, state_names[state]) << state;
    if (!meant)
        die("'%s' is not a state (use avail, exclude, allocated, draining, "
            "drained, drain, offline, online or all)",
            name);
    *mask |= meant;
}

/* As a mask. */
static int states_of(const struct roster *roster, const struct nodes *nodes,
                     int rank)
{
    bool busy = rset_find(&nodes->allocated, rank);
    enum state main = idset_has(&roster->excluded, rank)   ? EXCLUDE
                      : !idset_has(&roster->drained, rank) ? AVAIL
                      : busy                               ? DRAINING
                                                           : DRAINED;

    return 1 << main | (busy ? 1 << ALLOCATED : 0) |
           1 << (idset_has(&roster->online, rank) ? ONLINE : OFFLINE);
}

/* drain may be NULL. */
static json_t *label(enum state state, bool up, json_t *drain)
{
    json_t *labels =
        xpack("{s:s+ s:s s:s s:s s:s s:f s:s}", "state", state_names[state],
              up || state == OFFLINE ? "" : "*", "statex", state_names[state],
              "status", up ? "online" : "offline", "up", up ? "✔" : "✗",
              "up.ascii", up ? "y" : "n", "timestamp", 0.0, "reason", "");

    json_object_update_existing(labels, drain);
    return labels;
}

static void show(struct cli *cli, const struct view *view, int wanted,
                 bool even_empty)
{
    AUTO(table) struct table *table = listing_open(&view->listing);
    if (!table)
        return;
    AUTO(grouping) struct grouping grouping = grouping_create(table);
    AUTO(json) json_t *config = view->queues.count ? site_config(cli) : NULL;
    AUTO(roster) struct roster roster = {0};
    AUTO(nodes) struct nodes nodes = {0};
    AUTO(idset) struct idset ranks = {0};
    size_t index;
    json_t *row;

    roster_load(&roster, cli);
    nodes_load(&nodes, cli);
    view_find_ranks(view, config, &roster.all, &ranks);
    for (enum state state = AVAIL; state <= ONLINE; state++) {
        bool missing = even_empty && (wanted & 1 << state);
        IDSET_FOREACH (rank, &ranks) {
            if (!(states_of(&roster, &nodes, rank) & wanted & 1 << state))
                continue;
            missing = false;
            grouping_add(&grouping,
                         label(state, idset_has(&roster.online, rank),
                               roster.drains[rank]),
                         rank);
        }
        if (missing)
            grouping_add(&grouping, label(state, state != OFFLINE, NULL),
                         IDSET_NONE);
    }
    json_array_foreach (grouping.rows, index, row) {
        AUTO(rset) struct rset part = {0};
        rset_select(&part, &roster.all, &grouping.ranks[index]);
        row_set_nodes(row, &part);
    }
    table_print(table, grouping.rows, !view->listing.no_header, stdout);
}

static int run_status(struct cli *cli)
{
    AUTO(view) struct view view = {{columns, status_formats,
                                    "FLUX_RESOURCE_STATUS_FORMAT_DEFAULT",
                                    "resource", "status"}};
    int wanted = 0;

    for (int key; (key = cli_next(cli));)
        view_take_flag(&view, cli, key);
    cli_expect(cli, 0, 0);
    for (size_t i = 0; i < view.states.count; i++)
        add_states(&wanted, view.states.items[i]);
    show(cli, &view,
         wanted ? wanted
                : 1 << AVAIL | 1 << EXCLUDE | 1 << DRAINING | 1 << DRAINED,
         view.skip ? view.skip == SKIP_NOTHING : wanted && !view.include);
    return 0;
}

/* Reads -f and -u into the request's mode, or NULL, and the rest into view. */
static const char *read_mode(struct cli *cli, struct view *view)
{
    int force = 0, update = 0;

    for (int key; (key = cli_next(cli));) {
        force += key == 'f';
        update += key == 'u';
        if (key != 'f' && key != 'u')
            view_take_flag(view, cli, key);
    }
    if (force && update)
        die("--force and --update exclude each other");
    return force > 1 ? "force-overwrite"
           : force   ? "overwrite"
           : update  ? "update"
                     : NULL;
}

static int change(struct cli *cli, const char *topic, const char *mode)
{
    struct error err;

    cli_expect(cli, 1, -1);
    AUTO(free) char *reason = strv_join_words(cli->argv + 1);
    AUTO(msg) struct msg *response = client_call(
        cli_client(cli),
        msg_request(0, topic,
                    xpack("{s:o s:o* s:s*}", "targets", json_text(cli->argv[0]),
                          "reason", *reason ? json_text(reason) : NULL, "mode",
                          mode)),
        &err);
    if (!response)
        die("%s%s", err.text,
            err.code == EEXIST ? " (--force replaces the reason)" : "");
    return 0;
}

static int run_drain(struct cli *cli)
{
    AUTO(view) struct view view = {{columns, drain_formats,
                                    "FLUX_RESOURCE_DRAIN_FORMAT_DEFAULT",
                                    "resource", "drain"}};
    const char *mode = read_mode(cli, &view);

    if (cli->argc > 0 && (view.include || view.queues.count))
        die("--include and --queue are for listing, and take no TARGETS");
    if (cli->argc > 0 || mode)
        return change(cli, "resource.drain", mode);
    show(cli, &view, 1 << DRAINING | 1 << DRAINED, false);
    return 0;
}

static int run_undrain(struct cli *cli)
{
    AUTO(view) struct view view = {0};
    return change(cli, "resource.undrain", read_mode(cli, &view));
}

static const struct flag states_flag[] = {
    {'s', "states", "STATE,...",
     "Of avail, exclude, allocated, draining, drained, offline, online"},
    FLAG_LEFT_OUT('L', "color", NULL),
    {0}};

static const struct flag drain_flags[] = {
    {'f', "force", NULL, "Replace an earlier reason; twice, its time too"},
    {'u', "update", NULL, "Leave nodes that are drained as they are"},
    FLAG_LEFT_OUT('L', "color", NULL),
    {0},
};

static const struct flag undrain_flags[] = {
    {'f', "force", NULL, "Accept nodes that are not drained"},
    {'u', "update"},
    {0},
};

const struct command resource_status_command = {
    "status",
    "",
    "Show which nodes are available, excluded and drained",
    {states_flag, scope_flags, listing_flags, skip_flags},
    .run = run_status};

const struct command resource_drain_command = {
    "drain",
    "[TARGETS [REASON...]]",
    "Give nodes no more jobs, or list those that get none",
    {drain_flags, scope_flags, listing_flags},
    .run = run_drain};

const struct command resource_undrain_command = {"undrain",
                                                 "TARGETS [REASON...]",
                                                 "Give them jobs again",
                                                 {undrain_flags},
                                                 .run = run_undrain};
