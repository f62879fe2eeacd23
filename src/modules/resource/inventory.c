/* inventory.c - rank 0's account of the nodes: it sets what they report against
 * what is configured, and tells the scheduler what there is.
 *
 *     resource.add-node  rank, host, graph, cores, gpus, memory; properties, if
 *                        it is a share of an enclosing instance's node
 *     resource.status    ->  R, drain, online, offline, exclude, torpid */
#include "modules/resource/inventory.h"

#include "common/base/alloc.h"
#include "common/base/clock.h"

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
    draining_tell_scheduler(inventory);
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

static void derive_online(struct inventory *inventory)
{
    idset_assign(&inventory->online, &inventory->members);
    idset_intersect(&inventory->online, &inventory->joined);
    idset_intersect(&inventory->online, &inventory->known);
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
    if (idset_has(&inventory->online, rank))
        return 0;
    derive_online(inventory);
    if (idset_has(&inventory->online, rank))
        tell_of_online(inventory);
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
    idset_unite(&inventory->joined, &joined);
    derive_online(inventory);
    tell_of_online(inventory);
    /* A report goes ahead of its broker's joining, unless it was lost. */
    idset_subtract(&joined, &inventory->known);
    IDSET_FOREACH (rank, &joined)
        module_send(inventory->module,
                    msg_notice(rank, "resource.report", NULL));
    return 0;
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
    draining_restore(inventory);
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

    draining_cancel(inventory);
    drains_destroy(inventory->drains);
    layout_clear(&inventory->layout);
    idset_clear(&inventory->members);
    idset_clear(&inventory->joined);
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
            {"resource.status", on_status},
            {EVENT_ONLINE, on_online, HANDLER_EVENT | HANDLER_INTERNAL},
            {0},
        },
    .parts = {draining_handlers},
};
