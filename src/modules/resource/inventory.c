/* inventory.c - rank 0's account of the nodes: it sets what they report against
 * what is configured, keeps the drains, and tells the scheduler of both.
 *
 *     resource.add-node  rank, host, graph, cores, gpus, memory; properties, if
 *                        it is a share of an enclosing instance's node
 *     resource.drain     targets, reason, mode
 *     resource.undrain   targets, mode
 *     resource.status    ->  R, drain, online, offline, exclude, torpid
 *
 * With a statedir, a change to the drains is answered after its commit. */
#include <utlist.h>

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "modules/resource/drains.h"
#include "modules/resource/layout.h"

#define STATE_KEY "resource.drains"

/* A request that waits for the store. */
struct commit {
    struct inventory *inventory;
    struct msg *request;
    struct call *call;
    struct commit *prev, *next;
};

struct inventory {
    struct module *module;
    json_t *tables;       /* that we read, as they were at the start */
    struct layout layout; /* completed by what the nodes report */
    struct drains *drains;
    struct idset members; /* of the instance */
    struct idset online;  /* those of them that are known */
    bool may_return;
    struct idset known; /* the ranks whose hardware has been reported */
    struct call *restoring;
    struct commit *commits;
};

static void tell_scheduler(struct inventory *inventory)
{
    module_send(
        inventory->module,
        msg_notice(0, "sched.drained",
                   xpack("{s:o}", "ranks",
                         idset_to_json(drains_ranks(inventory->drains)))));
}

static void verify(struct inventory *inventory, const struct rset_node *found)
{
    AUTO(idset) struct idset ranks = {0};
    struct error why;

    if (layout_verify(&inventory->layout, found, &why) == 0)
        return;
    module_log(inventory->module, LOG_WARNING, "draining %s (rank %d): %s",
               found->host, found->rank, why.text);
    idset_add(&ranks, found->rank);
    drains_add(inventory->drains, &ranks, why.text, clock_wall(),
               DRAIN_FINDING);
    tell_scheduler(inventory);
}

static void offer(struct inventory *inventory, const struct rset_node *node,
                  json_t *graph)
{
    const struct rset *nodes = &inventory->layout.nodes;
    json_t *properties = json_array();

    for (size_t i = 0; i < nodes->nproperties; i++)
        if (idset_has(&nodes->properties[i].ranks, node->rank))
            json_array_append_new(properties,
                                  json_string(nodes->properties[i].name));
    module_send(inventory->module,
                msg_notice(0, "sched.add-node",
                           xpack("{s:i s:s s:O s:o s:o s:I s:b s:o}", "rank",
                                 node->rank, "host", node->host, "graph", graph,
                                 "cores", idset_to_json(&node->cores), "gpus",
                                 idset_to_json(&node->gpus), "memory",
                                 (json_int_t)node->memory, "others-gpus",
                                 node->others_gpus, "properties", properties)));
}

static void inherit(struct layout *layout, int rank, json_t *properties)
{
    AUTO(idset) struct idset ranks = {0};
    size_t index;
    json_t *name;

    idset_add(&ranks, rank);
    json_array_foreach (properties, index, name)
        rset_add_property(&layout->nodes, json_string_value(name), &ranks);
}

/* What is not configured is as it was found. */
static void add_node(struct inventory *inventory, const struct rset_node *found,
                     json_t *graph)
{
    struct rset_node *node = &inventory->layout.nodes.nodes[found->rank];

    if (idset_empty(&node->cores) && idset_empty(&node->gpus))
        idset_assign(&node->gpus, &found->gpus);
    if (idset_empty(&node->cores))
        idset_assign(&node->cores, &found->cores);
    if (node->memory == 0)
        node->memory = found->memory;
    /* One that is back counts as what it was; verify has drained it if it is
     * less. */
    if (!idset_has(&inventory->layout.excluded, found->rank) &&
        !idset_has(&inventory->known, found->rank))
        offer(inventory, node, graph);
    idset_add(&inventory->known, found->rank);
}

static void tell_of_online(struct inventory *inventory)
{
    AUTO(idset) struct idset absent = {0};

    if (inventory->may_return) {
        rset_get_ranks(&inventory->layout.nodes, &absent);
        idset_subtract(&absent, &inventory->online);
        idset_subtract(&absent, &inventory->layout.excluded);
    }
    module_send(inventory->module,
                msg_notice(0, "sched.up",
                           xpack("{s:o s:o}", "ranks",
                                 idset_to_json(&inventory->online), "absent",
                                 idset_to_json(&absent))));
}

static int on_add_node(void *self, struct msg *msg, struct error *err)
{
    struct inventory *inventory = self;
    struct layout *layout = &inventory->layout;
    AUTO(rset) struct rset report = {0};
    const char *host;
    json_int_t memory;
    json_t *graph;
    int rank;

    if (layout->fake.nnodes > 0)
        return 0;
    if (msg_unpack(msg, err, "{s:i s:s s:o s:I}", "rank", &rank, "host", &host,
                   "graph", &graph, "memory", &memory) < 0)
        return -1;
    struct rset_node *found = rset_add(&report, rank, host);
    struct rset_node *node = rset_find(&layout->nodes, rank);
    if (!node)
        return fail(err, "there is no rank %d", rank);
    found->memory = memory;
    node->others_gpus =
        json_is_true(json_object_get(msg_json(msg), "others-gpus"));
    if (msg_unpack_idset(msg, "cores", &found->cores, err) < 0 ||
        msg_unpack_idset(msg, "gpus", &found->gpus, err) < 0)
        return -1;
    json_t *inherited = json_object_get(msg_json(msg), "properties");
    inherit(layout, rank, inherited);
    if (layout->unrestricted && !inherited)
        idset_add_range(&found->cores, 0,
                        (int)json_array_size(json_object_get(graph, "cores")) -
                            1);
    if (!idset_has(&layout->excluded, rank))
        verify(inventory, found);
    if (!layout->renamed) {
        free(node->host);
        node->host = xstrdup(host);
    }
    add_node(inventory, found, graph);
    if (idset_has(&inventory->members, rank) &&
        !idset_has(&inventory->online, rank)) {
        idset_add(&inventory->online, rank);
        tell_of_online(inventory);
    }
    return 0;
}

static void add_fake_nodes(struct inventory *inventory)
{
    const struct fake *fake = &inventory->layout.fake;
    struct rset_node found = fake->node;

    module_send(
        inventory->module,
        msg_notice(0, "sched.expect", xpack("{s:i}", "size", fake->nnodes)));
    for (found.rank = 0; found.rank < fake->nnodes; found.rank++)
        add_node(inventory, &found, fake->graph);
    idset_add_range(&inventory->online, 0, fake->nnodes - 1);
    tell_of_online(inventory);
}

static void commit_destroy(struct commit *commit)
{
    DL_DELETE(commit->inventory->commits, commit);
    call_cancel(commit->call);
    msg_unref(commit->request);
    free(commit);
}

static void on_committed(void *arg, struct msg *response)
{
    struct commit *commit = arg;
    struct module *module = commit->inventory->module;
    struct error err;

    commit->call = NULL;
    if (msg_check(response, &err) == 0) {
        module_respond(module, commit->request, NULL);
    } else {
        error_set(
            &err, err.code,
            "it is done, but will not survive a restart until it is stored: %s",
            err.text);
        module_respond_error(module, commit->request, &err);
    }
    commit_destroy(commit);
}

/* Takes args. */
static struct msg *store_request(const char *statement, json_t *args)
{
    return msg_request(
        0, "store.query",
        xpack("{s:s s:o}", "statement", statement, "args", args));
}

static int finish_change(struct inventory *inventory, struct msg *request)
{
    tell_scheduler(inventory);
    if (!module_attr(inventory->module, "statedir"))
        return module_respond(inventory->module, request, NULL);

    struct commit *commit = xmalloc(sizeof(*commit));
    *commit = (struct commit){inventory, msg_ref(request)};
    struct msg *put = store_request(
        "state.put", xpack("[s o]", STATE_KEY, drains_save(inventory->drains)));
    json_object_set_new(put->json, "keep", json_true());
    put->flags |= MSG_NORESPONSE;
    module_send(inventory->module, put);
    commit->call =
        module_call(inventory->module, msg_request(0, "store.sync", NULL),
                    on_committed, commit);
    DL_APPEND(inventory->commits, commit);
    return 0;
}

/* What a request to drain or undrain says. */
struct change {
    struct idset ranks;
    const char *reason, *mode; /* mode is NULL unless it is forced */
};

static void auto_change(struct change *change)
{
    idset_clear(&change->ranks);
}

static int unpack_change(struct inventory *inventory, struct msg *request,
                         struct change *change, struct error *err)
{
    const char *targets;

    change->reason = "";
    if (msg_unpack(request, err, "{s:s s?s s?s}", "targets", &targets, "reason",
                   &change->reason, "mode", &change->mode) < 0)
        return -1;
    if (rset_find_targets(&inventory->layout.nodes, targets, &change->ranks,
                          err) < 0)
        return fail(err, "invalid targets: %s", err->text);
    return idset_empty(&change->ranks) ? fail(err, "no target is named") : 0;
}

/* Fails if `keep` leaves any of the ranks, which are then in that state. */
static int refuse_any(const struct idset *ranks,
                      void (*keep)(struct idset *, const struct idset *),
                      const struct idset *others, int code, const char *state,
                      struct error *err)
{
    AUTO(idset) struct idset left = {0};

    idset_assign(&left, ranks);
    keep(&left, others);
    if (idset_empty(&left))
        return 0;
    AUTO(free) char *list = idset_encode(&left);
    return fail_code(err, code, "rank%s %s %s", plural(idset_count(&left)),
                     list, state);
}

static int decode_mode(const char *name, struct error *err)
{
    if (!name || streq(name, "update"))
        return DRAIN_UPDATE;
    if (streq(name, "overwrite"))
        return DRAIN_OVERWRITE;
    if (streq(name, "force-overwrite"))
        return DRAIN_AFRESH;
    return fail(err,
                "'%s' is not a mode (use update, overwrite or force-overwrite)",
                name);
}

static int on_drain(void *self, struct msg *request, struct error *err)
{
    struct inventory *inventory = self;
    AUTO(change) struct change change = {0};

    if (unpack_change(inventory, request, &change, err) < 0)
        return -1;
    int mode = decode_mode(change.mode, err);
    if (mode < 0 ||
        refuse_any(&change.ranks, idset_intersect, &inventory->layout.excluded,
                   EINVAL, "excluded", err) < 0 ||
        (!change.mode && refuse_any(&change.ranks, idset_intersect,
                                    drains_ranks(inventory->drains), EEXIST,
                                    "already drained", err) < 0))
        return -1;
    AUTO(free) char *list = idset_encode(&change.ranks);
    module_log(inventory->module, LOG_INFO, "draining rank %s: %s", list,
               change.reason);
    drains_add(inventory->drains, &change.ranks, change.reason, clock_wall(),
               mode);
    return finish_change(inventory, request);
}

static int on_undrain(void *self, struct msg *request, struct error *err)
{
    struct inventory *inventory = self;
    AUTO(change) struct change change = {0};

    if (unpack_change(inventory, request, &change, err) < 0 ||
        (!change.mode && refuse_any(&change.ranks, idset_subtract,
                                    drains_ranks(inventory->drains), EINVAL,
                                    "not drained", err) < 0))
        return -1;
    AUTO(free) char *list = idset_encode(&change.ranks);
    module_log(inventory->module, LOG_INFO, "undraining rank %s: %s", list,
               change.reason);
    drains_remove(inventory->drains, &change.ranks);
    return finish_change(inventory, request);
}

static int on_status(void *self, struct msg *request, struct error *err)
{
    struct inventory *inventory = self;
    const struct layout *layout = &inventory->layout;
    AUTO(idset) struct idset offline = {0};

    rset_get_ranks(&layout->nodes, &offline);
    idset_subtract(&offline, &inventory->online);
    return module_respond(
        inventory->module, request,
        xpack("{s:o s:o s:o s:o s:o s:s}", "R", rset_encode(&layout->nodes),
              "drain", drains_describe(inventory->drains), "online",
              idset_to_json(&inventory->online), "offline",
              idset_to_json(&offline), "exclude",
              idset_to_json(&layout->excluded), "torpid", ""));
}

static int on_online(void *self, struct msg *event, struct error *err)
{
    struct inventory *inventory = self;
    AUTO(idset) struct idset joined = {0};

    if (inventory->layout.fake.nnodes > 0)
        return 0;
    if (msg_unpack_idset(event, "ranks", &inventory->members, err) < 0 ||
        msg_unpack_idset(event, "joined", &joined, err) < 0)
        return -1;
    inventory->may_return =
        json_is_true(json_object_get(msg_json(event), "may-return"));
    idset_assign(&inventory->online, &inventory->members);
    idset_intersect(&inventory->online, &inventory->known);
    tell_of_online(inventory);
    /* A report goes ahead of its broker's joining, unless it was lost. */
    idset_subtract(&joined, &inventory->known);
    IDSET_FOREACH (rank, &joined)
        module_send(inventory->module,
                    msg_notice(rank, "resource.report", NULL));
    return 0;
}

static void on_restored(void *arg, struct msg *response)
{
    struct inventory *inventory = arg;
    struct error err;
    json_t *rows;

    inventory->restoring = NULL;
    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) < 0 ||
        drains_restore(inventory->drains,
                       json_object_get(json_array_get(rows, 0), "value"),
                       &err) < 0) {
        error_set(&err, err.code, "cannot restore the drained nodes: %s",
                  err.text);
        module_fail(inventory->module, &err);
        return;
    }
    drains_remove(inventory->drains, &inventory->layout.excluded);
    tell_scheduler(inventory);
}

/* A later table is checked, so that the next start will not refuse it. */
static int reconfigure(struct inventory *inventory, json_t *tables,
                       struct error *err)
{
    AUTO(layout) struct layout layout = {0};

    if (json_equal(tables, inventory->tables))
        return 0;
    if (layout_load(&layout, inventory->module, err) < 0)
        return -1;
    module_log(inventory->module, LOG_WARNING,
               "a change to [%s] takes effect only at a restart",
               json_equal(json_array_get(tables, 0),
                          json_array_get(inventory->tables, 0))
                   ? "fake-resources"
                   : "resource");
    return 0;
}

static int configure(void *self, struct error *err)
{
    struct inventory *inventory = self;
    struct module *module = inventory->module;
    json_t *config = module_config(module);
    AUTO(json) json_t *tables =
        xpack("[O? O?]", json_object_get(config, "resource"),
              json_object_get(config, "fake-resources"));

    if (inventory->drains)
        return reconfigure(inventory, tables, err);
    if (layout_load(&inventory->layout, module, err) < 0)
        return -1;
    inventory->tables = STEAL(tables);
    inventory->drains = drains_create(&inventory->layout.nodes);
    if (inventory->layout.fake.nnodes > 0)
        add_fake_nodes(inventory);
    if (module_attr(module, "statedir"))
        inventory->restoring = module_call(
            module, store_request("state.get", xpack("[s]", STATE_KEY)),
            on_restored, inventory);
    return 0;
}

static bool ready(void *self)
{
    return !((struct inventory *)self)->restoring;
}

static void *load(struct module *module, struct error *err)
{
    struct inventory *inventory = xcalloc(1, sizeof(*inventory));

    inventory->module = module;
    return inventory;
}

static void unload(void *self)
{
    struct inventory *inventory = self;

    while (inventory->commits)
        commit_destroy(inventory->commits);
    call_cancel(inventory->restoring);
    drains_destroy(inventory->drains);
    layout_clear(&inventory->layout);
    idset_clear(&inventory->members);
    idset_clear(&inventory->online);
    idset_clear(&inventory->known);
    json_decref(inventory->tables);
    free(inventory);
}

const struct module_type inventory_module = {
    .name = "inventory",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .configure = configure,
    .ready = ready,
    .handlers =
        (const struct handler[]){
            {"resource.add-node", on_add_node, HANDLER_INTERNAL},
            {"resource.drain", on_drain},
            {"resource.undrain", on_undrain},
            {"resource.status", on_status},
            {EVENT_ONLINE, on_online, HANDLER_EVENT | HANDLER_INTERNAL},
            {0},
        },
};
