#include "broker/settings.h"

#include <signal.h>

#include "broker/attrs.h"
#include "broker/host.h"
#include "broker/lifecycle.h"
#include "broker/log.h"
#include "broker/nest/enclosure.h"
#include "broker/overlay/overlay.h"
#include "broker/tables.h"
#include "common/base/alloc.h"

/* A config.reload whose reader is at work. */
struct reload {
    struct module *module;
    struct held *held;
    pid_t pid;
    int answer;
};

/* The tree's shape may be configured, but an attribute wins. */
static int set_tree_shape(struct broker *broker, struct error *err)
{
    json_t *shape = json_path_get(broker->config.values, "tbon.topo");

    if (!shape || attrs_was_assigned(broker, "tbon.topo"))
        return 0;
    AUTO(free) char *text = json_to_plain(shape);
    if (attrs_set(broker, "tbon.topo", text, err) < 0)
        return config_fail(&broker->config, err, "tbon.topo", "%s", err->text);
    return 0;
}

/* These tables are about the parent's nodes, and who may have them.  Its queues
 * would be stopped here, and a script's jobs would wait for ever. */
static void drop_parents_tables(struct config *config)
{
    static const char *const tables[] = {"bootstrap", "fake-resources",
                                         "policy", "queues", "resource"};

    for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
        json_object_del(config->values, tables[i]);
}

/* The path's configuration is pruned before --conf adds to it. */
static int read_parents(struct config *config,
                        const struct config_sources *sources, struct error *err)
{
    AUTO(config) struct config updates = config_empty();

    if (config_read(config, &(struct config_sources){sources->path}, err) < 0 ||
        (sources->updates.count > 0 &&
         config_read(&updates, &(struct config_sources){NULL, sources->updates},
                     err) < 0))
        return -1;
    drop_parents_tables(config);
    config_merge(config, &updates);
    return 0;
}

int settings_read(struct broker *broker, struct error *err)
{
    const char *inherited = getenv("FLUX_CONF_DIR");

    if (!env_get(&broker->attrs, "config.path") && inherited && *inherited) {
        env_set(&broker->attrs, "config.path", inherited);
        broker->config_is_parents = enclosure_is_configured_by(inherited);
    }
    struct config_sources sources = {env_get(&broker->attrs, "config.path"),
                                     broker->config_updates};
    if (!sources.path && sources.updates.count == 0)
        return 0;
    int result = broker->config_is_parents
                     ? read_parents(&broker->config, &sources, err)
                     : config_read(&broker->config, &sources, err);
    return result < 0 ? -1 : set_tree_shape(broker, err);
}

int settings_start(struct broker *broker, struct error *err)
{
    AUTO(json) json_t *warnings = json_array();
    json_t *warning;
    size_t index;

    if (tables_check(&broker->config, NULL, warnings, err) < 0)
        return -1;
    json_array_foreach (warnings, index, warning)
        lifecycle_say(broker, json_string_value(warning));
    return host_configure(broker->host, err);
}

void settings_adopt(struct broker *broker, json_t *encoded)
{
    struct error err;

    if (config_decode(&broker->config, encoded, &err) == 0 &&
        host_configure(broker->host, &err) == 0)
        return;
    if (overlay_has_joined(broker->overlay))
        log_printf(broker, LOG_ERR, "%s", err.text);
    else
        lifecycle_fail(broker->lifecycle, "%s", err.text);
}

static void swap(struct config *a, struct config *b)
{
    struct config kept = *a;
    *a = *b;
    *b = kept;
}

/* Leaves in `other` whichever configuration is not in use. */
static int change(struct module *module, struct msg *request,
                  struct config *other, struct error *err)
{
    struct broker *broker = module_broker(module);
    AUTO(json) json_t *warnings = json_array();
    struct error unexpected;

    if (tables_check(other, broker->config.values, warnings, err) < 0)
        return -1;
    swap(&broker->config, other);
    if (host_configure(broker->host, err) < 0) {
        swap(&broker->config, other);
        if (host_configure(broker->host, &unexpected) < 0)
            log_printf(broker, LOG_ERR, "%s", unexpected.text);
        return -1;
    }
    overlay_share_facts(broker->overlay);
    log_printf(broker, LOG_INFO, "the configuration has been replaced");
    return module_respond(module, request,
                          json_array_size(warnings) > 0
                              ? xpack("{s:O}", "warnings", warnings)
                              : NULL);
}

static int need_leader(struct module *module, struct error *err)
{
    if (module_rank(module) > 0)
        return fail(err, "the configuration can only be changed on rank 0");
    return 0;
}

static int on_get(void *self, struct msg *request, struct error *err)
{
    return module_respond(self, request, json_incref(module_config(self)));
}

static int on_load(void *self, struct msg *request, struct error *err)
{
    if (need_leader(self, err) < 0 || msg_unpack(request, err, "{}") < 0)
        return -1;
    AUTO(config) struct config config = {json_incref(msg_json(request)),
                                         json_object()};
    return change(self, request, &config, err);
}

static int on_replace(void *self, struct msg *request, struct error *err)
{
    AUTO(config) struct config config = {0};

    if (need_leader(self, err) < 0 ||
        config_decode(&config, msg_json(request), err) < 0)
        return -1;
    return change(self, request, &config, err);
}

static void reload_destroy(void *arg)
{
    struct reload *reload = arg;

    if (reload->pid > 0) {
        children_unwatch(module_children(reload->module), reload->pid);
        kill(reload->pid, SIGKILL);
    }
    held_release(reload->held);
    auto_fd(&reload->answer);
    free(reload);
}

static void on_reader_ended(void *arg, int wait_status)
{
    struct reload *reload = arg;
    struct msg *request = held_request(reload->held);
    AUTO(config) struct config config = {0};
    struct error err;

    reload->pid = 0;
    int result = config_read_end(&config, reload->answer, wait_status, &err);
    if (module_broker(reload->module)->config_is_parents)
        drop_parents_tables(&config);
    if (result < 0 || change(reload->module, request, &config, &err) < 0)
        module_respond_error(reload->module, request, &err);
    reload_destroy(reload);
}

static int on_reload(void *self, struct msg *request, struct error *err)
{
    struct config_sources sources = {module_attr(self, "config.path")};

    if (need_leader(self, err) < 0)
        return -1;
    if (!sources.path)
        return module_respond(self, request, NULL);

    struct reload *reload = xcalloc(1, sizeof(*reload));
    reload->module = self;
    if ((reload->pid = config_read_begin(&sources, &reload->answer, err)) < 0) {
        reload_destroy(reload);
        return -1;
    }
    reload->held = module_hold(self, request, reload_destroy, reload);
    children_watch(module_children(self), reload->pid, on_reader_ended, reload);
    return 0;
}

json_t *module_config(struct module *module)
{
    return module_broker(module)->config.values;
}

int module_config_fail(struct module *module, struct error *err,
                       const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    return config_fail(&module_broker(module)->config, err, key, "%s", text);
}

int module_config_keys(struct module *module, struct error *err,
                       const char *key, json_t *table, const char *const *known)
{
    return tables_check_keys(&module_broker(module)->config, key, table, known,
                             err);
}

const struct module_type settings_service = {
    .name = "config",
    .handlers =
        (const struct handler[]){
            {"config.get", on_get},
            {"config.load", on_load},
            {"config.replace", on_replace},
            {"config.reload", on_reload},
            {0},
        },
};
