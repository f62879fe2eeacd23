#include "modules/jobs/catalog.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/constraint.h"

#define DEFAULT_QUEUE "policy.jobspec.defaults.system.queue"

void catalog_clear(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        free(catalog->queues[i].name);
        json_decref(catalog->queues[i].constraint);
    }
    free(catalog->queues);
    *catalog = (struct catalog){0};
}

static struct queue *add(struct catalog *catalog, const char *name,
                         struct policy policy)
{
    catalog->queues =
        xgrow(catalog->queues, catalog->count, sizeof(struct queue));
    catalog->queues[catalog->count] =
        (struct queue){xstrdup(name), NULL, policy};
    return &catalog->queues[catalog->count++];
}

static int load_queue(struct queue *queue, struct module *module, json_t *table,
                      struct error *err)
{
    AUTO(free) char *key = xasprintf("queues.%s", queue->name);
    AUTO(free) char *requires_key = xasprintf("%s.requires", key);
    AUTO(free) char *policy_key = xasprintf("%s.policy", key);
    json_t *properties = json_object_get(table, "requires");

    if (!*queue->name || strchr(queue->name, ','))
        return module_config_fail(module, err, key,
                                  "a queue needs a name, with no comma");
    if (module_config_keys(module, err, key, table,
                           NAMES("requires", "policy")) < 0)
        return -1;
    if (properties && !json_is_array(properties))
        return module_config_fail(module, err, requires_key,
                                  "must be an array of properties");
    if (json_array_size(properties) > 0)
        queue->constraint = xpack("{s:O}", "properties", properties);
    if (constraint_check(queue->constraint, err) < 0)
        return module_config_fail(module, err, requires_key, "%s", err->text);
    if (json_path_get(table, DEFAULT_QUEUE))
        return module_config_fail(module, err, policy_key,
                                  "the default queue belongs in [policy]");
    return policy_load(&queue->policy, module, policy_key,
                       json_object_get(table, "policy"), err);
}

int catalog_load(struct catalog *catalog, struct module *module,
                 struct error *err)
{
    json_t *config = module_config(module), *table;
    json_t *queues = json_object_get(config, "queues");
    json_t *fallback = json_path_get(config, DEFAULT_QUEUE);
    struct policy general = policy_none();
    const char *name;

    if (policy_load(&general, module, "policy",
                    json_object_get(config, "policy"), err) < 0)
        return -1;
    if (queues && !json_is_object(queues))
        return module_config_fail(module, err, "queues", "must be a table");
    json_object_foreach (queues, name, table)
        if (load_queue(add(catalog, name, general), module, table, err) < 0)
            return -1;
    if (catalog->count == 0)
        catalog->fallback = add(catalog, "", general);
    if (!fallback)
        return 0;
    if (!json_is_string(fallback))
        return module_config_fail(module, err, DEFAULT_QUEUE,
                                  "must be a string");
    catalog->fallback = catalog_find(catalog, json_string_value(fallback), err);
    return catalog->fallback ? 0
                             : module_config_fail(module, err, DEFAULT_QUEUE,
                                                  "%s", err->text);
}

const struct queue *catalog_find(const struct catalog *catalog,
                                 const char *name, struct error *err)
{
    AUTO(strv) struct strv names = {0};
    bool named = name && *name;

    if (!named && catalog->fallback)
        return catalog->fallback;
    for (size_t i = 0; named && i < catalog->count; i++)
        if (streq(name, catalog->queues[i].name))
            return &catalog->queues[i];
    if (!catalog_has_names(catalog))
        return fail_null(err, "there is no queue '%s': none is configured",
                         name);
    for (size_t i = 0; i < catalog->count; i++)
        strv_add(&names, catalog->queues[i].name);
    AUTO(free) char *list = strv_join(&names, ", ");
    if (named)
        return fail_null(err, "there is no queue '%s' (use %s)", name, list);
    return fail_null(
        err, "a queue must be named, since none is the default (use %s)", list);
}
