#include "modules/resource/layout.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"
#include "common/format/memory.h"

struct loader {
    struct layout *layout;
    struct module *module;
    struct error *err;
    int verify_hosts;
    struct idset listed;
    bool has_cores; /* so that the list is meant to be complete */
};

#define REFUSE(loader, key, ...)                                               \
    module_config_fail((loader)->module, (loader)->err, key, __VA_ARGS__)

void layout_clear(struct layout *layout)
{
    rset_clear(&layout->nodes);
    fake_clear(&layout->fake);
    idset_clear(&layout->excluded);
    *layout = (struct layout){0};
}

static int load_mode(struct loader *loader, json_t *table, const char *name,
                     int *mode)
{
    static const char *const modes[] = {[0] = "ignore",
                                        [VERIFY_MISSING] = "allow-extra",
                                        [VERIFY_EXTRA] = "allow-missing",
                                        [VERIFY_MISSING | VERIFY_EXTRA] =
                                            "strict"};
    json_t *value = json_object_get(table, name);
    AUTO(free) char *key = xasprintf("resource.verify.%s", name);

    if (!value)
        return 0;
    for (*mode = 0; *mode < (int)ARRAY_SIZE(modes); ++*mode)
        if (json_is_string(value) &&
            streq(json_string_value(value), modes[*mode]))
            return 0;
    return REFUSE(loader, key,
                  "must be strict, allow-extra, allow-missing or ignore");
}

static int load_verify(struct loader *loader, json_t *table)
{
    static const char *const keys[] = {"default", "hostname", "core", "gpu",
                                       NULL};
    struct layout *layout = loader->layout;
    json_t *verify = json_object_get(table, "verify");
    int mode = !verify                 ? VERIFY_MISSING
               : json_is_false(verify) ? 0
                                       : VERIFY_MISSING | VERIFY_EXTRA;

    if (!json_is_boolean(verify) &&
        (module_config_keys(loader->module, loader->err, "resource.verify",
                            verify, keys) < 0 ||
         load_mode(loader, verify, "default", &mode) < 0))
        return -1;
    loader->verify_hosts = layout->verify_cores = mode;
    layout->verify_gpus = verify ? mode : 0; /* hwloc may not see them */
    if (load_mode(loader, verify, "hostname", &loader->verify_hosts) < 0 ||
        load_mode(loader, verify, "core", &layout->verify_cores) < 0 ||
        load_mode(loader, verify, "gpu", &layout->verify_gpus) < 0)
        return -1;
    if (json_is_true(json_object_get(table, "noverify")))
        loader->verify_hosts = layout->verify_cores = layout->verify_gpus = 0;
    return 0;
}

/* Unverified hosts, of which none is a broker's, name the ranks in turn. */
static void adopt_names(struct loader *loader, const struct strv *hosts)
{
    struct rset *nodes = &loader->layout->nodes;
    AUTO(idset) struct idset matches = {0};
    AUTO(json) json_t *seen = json_object();
    size_t rank = 0;

    rset_find_hosts(nodes, hosts, &matches);
    if (loader->verify_hosts || !idset_empty(&matches))
        return;
    for (size_t i = 0; i < hosts->count && rank < nodes->count; i++) {
        if (json_object_get(seen, hosts->items[i]))
            continue;
        json_object_set_nocheck(seen, hosts->items[i], json_true());
        free(nodes->nodes[rank].host);
        nodes->nodes[rank++].host = xstrdup(hosts->items[i]);
        loader->layout->renamed = true;
    }
}

static int refuse_host(struct loader *loader, const char *key, const char *host)
{
    AUTO(free) char *hosts = rset_hostlist(&loader->layout->nodes);
    return REFUSE(loader, key, "no broker is on host '%s' (they are on %s)",
                  host, hosts);
}

/* An entry of resource.config. */
struct entry {
    struct strv hosts;
    struct rset_node node;
    json_t *properties;
};

static void auto_entry(struct entry *entry)
{
    strv_clear(&entry->hosts);
    idset_clear(&entry->node.cores);
    idset_clear(&entry->node.gpus);
}

/* Reads one of the entry's keys, whose value is NULL if it is not there. */
static int read_value(struct entry *entry, const char *name, json_t *value,
                      struct error *err)
{
    const char *text = json_string_value(value);
    size_t index;
    json_t *item;

    if (streq(name, "hosts"))
        return text ? hostlist_decode(&entry->hosts, text, err)
                    : fail(err, "must be a hostlist, like \"node[0-3]\"");
    if (!value)
        return 0;
    if (streq(name, "memory"))
        return text ? memory_decode(text, &entry->node.memory, err)
                    : fail(err, "must be an amount in quotes, like \"64G\"");
    if (!streq(name, "properties"))
        return text ? idset_decode(streq(name, "cores") ? &entry->node.cores
                                                        : &entry->node.gpus,
                                   text, err)
                    : fail(err, "must be an idset in quotes, like \"0-3\"");
    if (!json_is_array(entry->properties = value))
        return fail(err, "must be an array of strings");
    json_array_foreach (value, index, item) {
        if (!json_is_string(item))
            return fail(err, "must be an array of strings");
        if (rset_check_property(json_string_value(item), err) < 0)
            return -1;
    }
    return 0;
}

static int read_entry(struct loader *loader, json_t *entries, size_t index,
                      struct entry *entry)
{
    static const char *const keys[] = {"hosts",  "cores",      "gpus",
                                       "memory", "properties", NULL};
    AUTO(free) char *place = xasprintf("resource.config[%zu]", index);
    json_t *table = json_array_get(entries, index);

    if (module_config_keys(loader->module, loader->err, place, table, keys) < 0)
        return -1;
    for (const char *const *name = keys; *name; name++) {
        AUTO(free) char *key = xasprintf("%s.%s", place, *name);
        if (read_value(entry, *name, json_object_get(table, *name),
                       loader->err) < 0)
            return REFUSE(loader, key, "%s", loader->err->text);
    }
    return 0;
}

static void grant(struct loader *loader, int rank, const struct rset_node *more)
{
    struct rset_node *node = &loader->layout->nodes.nodes[rank];

    idset_add(&loader->listed, rank);
    idset_unite(&node->cores, &more->cores);
    idset_unite(&node->gpus, &more->gpus);
    if (more->memory)
        node->memory = more->memory;
    loader->has_cores |= !idset_empty(&more->cores);
}

static int load_entries(struct loader *loader, json_t *entries)
{
    struct rset *nodes = &loader->layout->nodes;
    AUTO(entry) struct entry all = {0};
    size_t index;
    json_t *name;

    if (!json_is_array(entries))
        return REFUSE(loader, "resource.config",
                      "must be an array of tables (write [[resource.config]])");
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (read_entry(loader, entries, i, &all) < 0)
            return -1;
    adopt_names(loader, &all.hosts);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        AUTO(free) char *key = xasprintf("resource.config[%zu].hosts", i);
        AUTO(entry) struct entry entry = {0};
        AUTO(idset) struct idset ranks = {0};

        read_entry(loader, entries, i, &entry);
        const char *stranger = rset_find_hosts(nodes, &entry.hosts, &ranks);
        if (stranger)
            return refuse_host(loader, key, stranger);
        IDSET_FOREACH (rank, &ranks)
            grant(loader, rank, &entry.node);
        json_array_foreach (entry.properties, index, name)
            rset_add_property(nodes, json_string_value(name), &ranks);
    }
    return 0;
}

/* A node of the file is the broker of its rank if that is on its host, and
 * otherwise every broker that is. */
static int adopt_node(struct loader *loader, const struct rset *file,
                      const struct rset_node *node)
{
    struct rset *nodes = &loader->layout->nodes;
    const struct rset_node *same = rset_find(nodes, node->rank);
    const struct strv host = {(char *[]){node->host, NULL}, 1};
    AUTO(idset) struct idset ranks = {0};

    if (same && streq(same->host, node->host))
        idset_add(&ranks, node->rank);
    else if (rset_find_hosts(nodes, &host, &ranks))
        return refuse_host(loader, "resource.path", node->host);
    IDSET_FOREACH (rank, &ranks)
        grant(loader, rank, node);
    for (size_t i = 0; i < file->nproperties; i++)
        if (idset_has(&file->properties[i].ranks, node->rank))
            rset_add_property(nodes, file->properties[i].name, &ranks);
    return 0;
}

static int load_file(struct loader *loader, const char *path)
{
    AUTO(strv) struct strv hosts = {0};
    AUTO(rset) struct rset file = {0};
    json_error_t why;
    AUTO(json) json_t *R = json_load_file(path, 0, &why);

    if (!R && why.line < 0)
        return REFUSE(loader, "resource.path", "%s", why.text);
    if (!R)
        return REFUSE(loader, "resource.path", "%s:%d: %s", path, why.line,
                      why.text);
    if (rset_decode(&file, R, loader->err) < 0)
        return REFUSE(loader, "resource.path", "%s: %s", path,
                      loader->err->text);
    for (size_t i = 0; i < file.count; i++)
        strv_add(&hosts, file.nodes[i].host);
    adopt_names(loader, &hosts);
    for (size_t i = 0; i < file.count; i++)
        if (adopt_node(loader, &file, &file.nodes[i]) < 0)
            return -1;
    return 0;
}

static int check_table(struct loader *loader, json_t *table)
{
    static const char *const keys[] = {"path",       "config",   "exclude",
                                       "verify",     "noverify", "norestrict",
                                       "rediscover", NULL};
    const char *name;
    json_t *value;

    json_object_foreach (table, name, value) {
        AUTO(free) char *key = xasprintf("resource.%s", name);
        if (streq(name, "scheduling") || streq(name, "journal-max") ||
            streq(name, "history"))
            return REFUSE(loader, key, "is not supported");
        if ((streq(name, "path") || streq(name, "exclude")) &&
            !json_is_string(value))
            return REFUSE(loader, key, "must be a string");
        if ((streq(name, "noverify") || streq(name, "norestrict") ||
             streq(name, "rediscover")) &&
            !json_is_boolean(value))
            return REFUSE(loader, key, "must be true or false");
    }
    return module_config_keys(loader->module, loader->err, "resource", table,
                              keys);
}

static int load_table(struct loader *loader, json_t *table)
{
    struct layout *layout = loader->layout;
    json_t *entries = json_object_get(table, "config");
    const char *path = json_string_value(json_object_get(table, "path"));
    const char *exclude = json_string_value(json_object_get(table, "exclude"));

    if (check_table(loader, table) < 0 || load_verify(loader, table) < 0 ||
        (entries && load_entries(loader, entries) < 0) ||
        (path && !entries && load_file(loader, path) < 0))
        return -1;
    if (exclude && rset_find_targets(&layout->nodes, exclude, &layout->excluded,
                                     loader->err) < 0)
        return REFUSE(loader, "resource.exclude", "%s", loader->err->text);
    for (int rank = 0; rank < (int)layout->nodes.count; rank++)
        if (loader->has_cores && !idset_has(&loader->listed, rank))
            idset_add(&layout->excluded, rank);
    layout->unrestricted = json_is_true(json_object_get(table, "norestrict"));
    return 0;
}

static void list_nodes(struct layout *layout, struct module *module)
{
    AUTO(strv) struct strv hosts = {0};

    for (int rank = 0; rank < layout->fake.nnodes; rank++) {
        AUTO(free) char *host = xasprintf("%s%d", layout->fake.prefix, rank);
        rset_add(&layout->nodes, rank, host);
    }
    if (layout->fake.nnodes > 0)
        return;
    hostlist_decode(&hosts, module_attr(module, "hostlist"), NULL);
    for (uint32_t rank = 0; rank < module_size(module); rank++)
        rset_add(&layout->nodes, (int)rank,
                 rank < hosts.count ? hosts.items[rank] : "");
}

int layout_load(struct layout *layout, struct module *module, struct error *err)
{
    struct loader loader = {layout, module, err};

    if (fake_load(&layout->fake, module, err) < 0)
        return -1;
    list_nodes(layout, module);
    int result =
        load_table(&loader, json_object_get(module_config(module), "resource"));
    idset_clear(&loader.listed);
    return result;
}

static int compare(const char *kind, const struct idset *configured,
                   const struct idset *found, int mode, struct error *err)
{
    AUTO(idset) struct idset missing = {0}, extra = {0};

    idset_assign(&missing, configured);
    idset_subtract(&missing, found);
    idset_assign(&extra, found);
    idset_subtract(&extra, configured);

    bool lacks = (mode & VERIFY_MISSING) && !idset_empty(&missing);
    if (!lacks && !((mode & VERIFY_EXTRA) && !idset_empty(&extra)))
        return 0;
    const struct idset *odd = lacks ? &missing : &extra;
    AUTO(free) char *ids = idset_encode(odd);
    return fail(err, "%s resources: %s%s %s (configured %d, found %d)",
                lacks ? "missing" : "extra", kind, plural(idset_count(odd)),
                ids, idset_count(configured), idset_count(found));
}

int layout_verify(const struct layout *layout, const struct rset_node *found,
                  struct error *err)
{
    const struct rset_node *node = &layout->nodes.nodes[found->rank];
    bool has_cores = !idset_empty(&node->cores);

    if (has_cores && compare("core", &node->cores, &found->cores,
                             layout->verify_cores, err) < 0)
        return -1;
    if (!has_cores && idset_empty(&node->gpus))
        return 0;
    return compare("GPU", &node->gpus, &found->gpus, layout->verify_gpus, err);
}
