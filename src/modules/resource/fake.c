#include "modules/resource/fake.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/format/memory.h"
#include "common/topology/graph.h"

#define TABLE "fake-resources"
#define MEMORY_A_CORE (4LL << 30)

enum { NODES_MAX = 1 << 20, CORES_MAX = 8192, CORES_DEFAULT = 64 };

struct loader {
    struct module *module;
    json_t *table;
    struct error *err;
};

void fake_clear(struct fake *fake)
{
    free(fake->prefix);
    json_decref(fake->graph);
    idset_clear(&fake->node.cores);
    idset_clear(&fake->node.gpus);
    *fake = (struct fake){0};
}

/* With the text that is in err. */
static int refuse(const struct loader *loader, const char *name)
{
    AUTO(free) char *key = xasprintf(TABLE ".%s", name);
    return module_config_fail(loader->module, loader->err, key, "%s",
                              loader->err->text);
}

/* These two leave the value as it is if the key is not there. */

static int read_count(const struct loader *loader, const char *name, int least,
                      int most, int *count)
{
    json_t *value = json_object_get(loader->table, name);

    if (!value)
        return 0;
    if (!json_is_integer(value) || json_integer_value(value) < least ||
        json_integer_value(value) > most) {
        error_set(loader->err, EINVAL, "must be a number from %d to %d", least,
                  most);
        return refuse(loader, name);
    }
    *count = (int)json_integer_value(value);
    return 0;
}

static int read_text(const struct loader *loader, const char *name,
                     const char **text)
{
    json_t *value = json_object_get(loader->table, name);

    if (!value || (*text = json_string_value(value)))
        return 0;
    error_set(loader->err, EINVAL, "must be a string");
    return refuse(loader, name);
}

static int load_prefix(struct fake *fake, const struct loader *loader)
{
    const char *prefix = "fake";

    if (read_text(loader, "host-prefix", &prefix) < 0)
        return -1;
    fake->prefix = xstrdup(prefix);
    for (; *prefix; prefix++) {
        if (!isalnum((unsigned char)*prefix) && !strchr("-_.", *prefix)) {
            error_set(loader->err, EINVAL,
                      "'%s' is not the start of a host name", fake->prefix);
            return refuse(loader, "host-prefix");
        }
    }
    return 0;
}

static json_t *make_plain_graph(int ncores)
{
    json_t *cores = json_array();

    for (int core = 0; core < ncores; core++)
        json_array_append_new(cores, json_sprintf("%d", core));
    return xpack("{s:o s:[{s:s s:o s:I}] s:[] s:b}", "cores", cores, "domains",
                 "type", "NUMANode", "cores", json_sprintf("0-%d", ncores - 1),
                 "bytes", ncores * MEMORY_A_CORE, "gpus", "simulated", true);
}

static int load_node(struct fake *fake, const struct loader *loader)
{
    const char *path = NULL, *memory = NULL;
    int ncores = CORES_DEFAULT;

    if (read_count(loader, "cores-per-node", 1, CORES_MAX, &ncores) < 0 ||
        read_text(loader, "hwloc-xml-path", &path) < 0 ||
        read_text(loader, "memory-per-node", &memory) < 0)
        return -1;
    fake->graph =
        path ? graph_imagine(path, loader->err) : make_plain_graph(ncores);
    AUTO(graph) struct graph *graph =
        fake->graph ? graph_decode(fake->graph, loader->err) : NULL;
    if (!graph)
        return refuse(loader, "hwloc-xml-path");

    int ngpus = (int)graph->ngpus;
    fake->node.memory = graph_memory(graph);
    if (memory && memory_decode(memory, &fake->node.memory, loader->err) < 0)
        return refuse(loader, "memory-per-node");
    if (read_count(loader, "gpus-per-node", 0, CORES_MAX, &ngpus) < 0)
        return -1;
    idset_add_range(&fake->node.cores, 0, (int)graph->ncores - 1);
    if (ngpus > 0)
        idset_add_range(&fake->node.gpus, 0, ngpus - 1);
    return 0;
}

int fake_load(struct fake *fake, struct module *module, struct error *err)
{
    static const char *const keys[] = {"nnodes",
                                       "cores-per-node",
                                       "gpus-per-node",
                                       "memory-per-node",
                                       "host-prefix",
                                       "hwloc-xml-path",
                                       NULL};
    const struct loader loader = {
        module, json_object_get(module_config(module), TABLE), err};

    if (!loader.table)
        return 0;
    if (json_object_get(loader.table, "amend-r"))
        return module_config_fail(module, err, TABLE ".amend-r",
                                  "is not supported ([[resource.config]] can "
                                  "give the nodes properties)");
    if (module_config_keys(module, err, TABLE, loader.table, keys) < 0 ||
        read_count(&loader, "nnodes", 1, NODES_MAX, &fake->nnodes) < 0)
        return -1;
    if (fake->nnodes == 0)
        return module_config_fail(module, err, TABLE, "needs nnodes");
    return load_prefix(fake, &loader) < 0 ? -1 : load_node(fake, &loader);
}
