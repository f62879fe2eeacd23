/* resource.c - finds this node's hardware, and reports it to rank 0.
 *
 * Discovery is slow, so a broker on its parent's host asks the parent.  A
 * nested broker is told by the enclosing instance, which also says what it may
 * use.
 *
 *     resource.graph  ->  graph, once it is known
 *     resource.report     rank 0 has missed the report, and wants it again */
#include <utlist.h>

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/topology/graph.h"

struct asker {
    struct msg *request;
    struct asker *next;
};

struct resource {
    struct module *module;
    json_t *node, *graph; /* the report, and that part of it */
    struct asker *askers; /* few: clients are seldom this early */
};

static void answer_askers(struct resource *resource)
{
    struct asker *asker, *next;

    LL_FOREACH_SAFE (resource->askers, asker, next) {
        if (resource->graph)
            module_respond(resource->module, asker->request,
                           xpack("{s:O}", "graph", resource->graph));
        msg_unref(asker->request);
        free(asker);
    }
    resource->askers = NULL;
}

/* Adds what this process may use, where the node does not say that already. */
static int complete(json_t *node, struct error *err)
{
    AUTO(graph) struct graph *graph =
        graph_decode(json_object_get(node, "graph"), err);
    AUTO(idset) struct idset cores = {0}, gpus = {0};

    if (!graph)
        return -1;
    if (!json_object_get(node, "memory"))
        json_object_set_new(node, "memory", json_integer(graph_memory(graph)));
    if (json_object_get(node, "cores"))
        return 0;
    if (graph_find_usable(graph, &cores, &gpus, err) < 0)
        return -1;
    json_object_set_new(node, "cores", idset_to_json(&cores));
    json_object_set_new(node, "gpus", idset_to_json(&gpus));
    return 0;
}

static void report(struct resource *resource)
{
    if (resource->node)
        module_send(resource->module, msg_notice(0, "resource.add-node",
                                                 json_incref(resource->node)));
}

/* `known` has the graph, and may have the rest of a parent.share. */
static int adopt(struct resource *resource, json_t *known, struct error *err)
{
    struct module *module = resource->module;
    AUTO(json) json_t *node =
        xpack("{s:i s:o}", "rank", module_rank(module), "host",
              json_text(module_attr(module, "hostname")));

    json_object_update(node, known);
    if (complete(node, err) < 0)
        return -1;
    resource->graph = json_object_get(node, "graph");
    resource->node = STEAL(node);
    report(resource);
    answer_askers(resource);
    return 0;
}

static int discover(struct resource *resource, struct error *err)
{
    json_t *graph = graph_discover(err);
    AUTO(json) json_t *known = graph ? xpack("{s:o}", "graph", graph) : NULL;

    return known ? adopt(resource, known, err) : -1;
}

static void on_told(void *arg, struct msg *response)
{
    struct resource *resource = arg;
    json_t *known = msg_json(response);
    struct error err;

    if (response->errnum == EHOSTUNREACH) /* the overlay will say so */
        return;
    if (msg_check(response, &err) < 0 ||
        (json_object_get(known, "graph") ? adopt(resource, known, &err)
                                         : discover(resource, &err)) < 0)
        module_fail(resource->module, &err);
}

static int on_graph(void *self, struct msg *request, struct error *err)
{
    struct resource *resource = self;
    struct asker *asker = xmalloc(sizeof(*asker));

    asker->request = msg_ref(request);
    LL_PREPEND(resource->askers, asker);
    if (resource->graph)
        answer_askers(resource);
    return 0;
}

static int on_report(void *self, struct msg *msg, struct error *err)
{
    report(self);
    return 0;
}

static bool ready(void *self)
{
    return ((struct resource *)self)->graph != NULL;
}

static void *load(struct module *module, struct error *err)
{
    AUTO(free) struct resource *resource = xcalloc(1, sizeof(*resource));
    const char *shared = module_attr(module, "tbon.parent-is-local");

    resource->module = module;
    if (module_attr(module, "jobid")) {
        module_call(module,
                    msg_request(module_rank(module), "parent.share", NULL),
                    on_told, resource);
    } else if (shared && streq(shared, "1")) {
        struct msg *request =
            msg_request(module_rank(module), "resource.graph", NULL);
        request->flags = MSG_UPSTREAM;
        module_call(module, request, on_told, resource);
    } else if (discover(resource, err) < 0) {
        return NULL;
    }
    return STEAL(resource);
}

static void unload(void *self)
{
    struct resource *resource = self;

    answer_askers(resource);
    json_decref(resource->node);
    free(resource);
}

const struct module_type resource_module = {
    .name = "resource",
    .load = load,
    .unload = unload,
    .ready = ready,
    .handlers =
        (const struct handler[]){
            {"resource.graph", on_graph},
            {"resource.report", on_report, HANDLER_INTERNAL},
            {0},
        },
};
