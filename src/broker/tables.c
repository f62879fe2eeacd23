#include "broker/tables.h"

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

static const char *const read_by_modules[] = {
    "bootstrap", "fake-resources", "job-manager", "policy", "queues",
    "resource",  "sched",          "tbon",        NULL};

/* flux-core's other tables.  An instance is still right without them. */
static const char *const ignored[] = {"access",
                                      "exec",
                                      "heartbeat",
                                      "ingest",
                                      "kvs",
                                      "sched-fluxion-qmanager",
                                      "sched-fluxion-resource",
                                      "sched-simple",
                                      "sdexec",
                                      "systemd",
                                      NULL};

static bool is_among(const char *name, const char *const *names)
{
    while (*names && !streq(*names, name))
        names++;
    return *names != NULL;
}

int tables_check_keys(const struct config *config, const char *key,
                      json_t *table, const char *const *known,
                      struct error *err)
{
    const char *name;
    json_t *value;

    if (table && !json_is_object(table))
        return config_fail(config, err, key, "it must be a table");
    json_object_foreach (table, name, value) {
        if (is_among(name, known))
            continue;
        AUTO(free) char *path = xasprintf("%s.%s", key, name);
        const char *meant = text_closest(name, known);
        if (meant)
            return config_fail(config, err, path,
                               "unknown key: did you mean '%s'?", meant);
        AUTO(strv) struct strv names = {0};
        strv_extend(&names, (char *const *)known);
        AUTO(free) char *list = strv_join(&names, ", ");
        return config_fail(config, err, path, "unknown key (known here: %s)",
                           list);
    }
    return 0;
}

static void warn(const struct config *config, const char *key, const char *text,
                 json_t *warnings)
{
    struct error warning;

    config_fail(config, &warning, key, "%s", text);
    json_array_append_new(warnings, json_text(warning.text));
}

static void warn_of_tbon(const struct config *config, json_t *table,
                         json_t *warnings)
{
    const char *name;
    json_t *value;

    json_object_foreach (table, name, value) {
        AUTO(free) char *key = xasprintf("tbon.%s", name);
        if (!streq(name, "topo"))
            warn(config, key,
                 text_closest(name, NAMES("topo"))
                     ? "unknown key: did you mean 'topo'?"
                     : "this key has no effect",
                 warnings);
    }
}

/* Any other table is the user's own, for `flux config get`. */
static void warn_of_table(const struct config *config, const char *name,
                          json_t *warnings)
{
    const char *meant = text_closest(name, read_by_modules);

    if (is_among(name, ignored)) {
        warn(config, name, "flux-core's table has no effect here", warnings);
    } else if (meant) {
        AUTO(free) char *text =
            xasprintf("unknown table: did you mean '%s'?", meant);
        warn(config, name, text, warnings);
    }
}

int tables_check(const struct config *config, json_t *before, json_t *warnings,
                 struct error *err)
{
    const char *name;
    json_t *table;

    json_object_foreach (config->values, name, table) {
        if (json_equal(table, json_object_get(before, name)))
            continue;
        if (!is_among(name, read_by_modules))
            warn_of_table(config, name, warnings);
        else if (!json_is_object(table))
            return config_fail(config, err, name, "it must be a table");
        else if (streq(name, "tbon"))
            warn_of_tbon(config, table, warnings);
    }
    return 0;
}
