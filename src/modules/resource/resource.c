/* resource.c - finds this node's hardware, and reports it to rank 0.
 *
 * Discovery is slow, so a broker on its parent's host asks the parent.
 *
 *     resource.graph  ->  graph, once it is known */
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
    json_t *graph;
    struct asker *askers; /* at most the children, and our own exec module */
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

static int adopt(struct resource *resource, json_t *json, struct error *err)
{
    struct module *module = resource->module;
    AUTO(graph) struct graph *graph = graph_decode(json, err);
    AUTO(idset) struct idset cores = {0}, gpus = {0};

    if (!graph || graph_find_usable(graph, &cores, &gpus, err) < 0)
        return -1;
    resource->graph = json_incref(json);
    module_send(
        module,
        msg_notice(0, "resource.add-node",
                   xpack("{s:i s:o s:O s:o s:o}", "rank", module_rank(module),
                         "host", json_text(module_attr(module, "hostname")),
                         "graph", json, "cores", idset_to_json(&cores), "gpus",
                         idset_to_json(&gpus))));
    answer_askers(resource);
    return 0;
}

static void on_parents_graph(void *arg, struct msg *response)
{
    struct resource *resource = arg;
    struct error err;
    json_t *graph;

    if (response->errnum == EHOSTUNREACH) /* the overlay will say so */
        return;
    if (msg_unpack(response, &err, "{s:o}", "graph", &graph) < 0 ||
        adopt(resource, graph, &err) < 0)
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

static bool ready(void *self)
{
    return ((struct resource *)self)->graph != NULL;
}

static void *load(struct module *module, struct error *err)
{
    AUTO(free) struct resource *resource = xcalloc(1, sizeof(*resource));
    const char *shared = module_attr(module, "tbon.parent-is-local");

    resource->module = module;
    if (shared && streq(shared, "1")) {
        struct msg *request =
            msg_request(module_rank(module), "resource.graph", NULL);
        request->flags = MSG_UPSTREAM;
        module_call(module, request, on_parents_graph, resource);
        return STEAL(resource);
    }
    AUTO(json) json_t *graph = graph_discover(err);
    return graph && adopt(resource, graph, err) == 0 ? STEAL(resource) : NULL;
}

static void unload(void *self)
{
    struct resource *resource = self;

    answer_askers(resource);
    json_decref(resource->graph);
    free(resource);
}

const struct module_type resource_module = {
    .name = "resource",
    .load = load,
    .unload = unload,
    .ready = ready,
    .handlers =
        (const struct handler[]){
            {"resource.graph", on_graph, HANDLER_INTERNAL},
            {0},
        },
};
