#include "modules/perilog/settings.h"

#include <math.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/duration.h"

void perilog_settings_clear(struct perilog_settings *settings)
{
    strv_clear(&settings->command);
}

static int read_command(struct strv *command, json_t *value, struct error *err)
{
    size_t index;
    json_t *word;

    json_array_foreach (value, index, word)
        if (json_is_string(word))
            strv_add(command, json_string_value(word));
    if (command->count == 0 || command->count != json_array_size(value))
        return fail(err,
                    "it must be a list of strings, such as [\"/etc/prolog\"]");
    return 0;
}

static int read_seconds(double *seconds, json_t *value, struct error *err)
{
    AUTO(free) char *text = json_to_plain(value);

    if (duration_decode(text, seconds, err) < 0)
        return -1;
    *seconds = isinf(*seconds) ? 0 : *seconds;
    return 0;
}

static int read_key(struct perilog_settings *settings, const char *key,
                    json_t *value, struct error *err)
{
    if (streq(key, "command"))
        return read_command(&settings->command, value, err);
    if (streq(key, "timeout"))
        return read_seconds(&settings->timeout, value, err);
    if (streq(key, "kill-timeout"))
        return read_seconds(&settings->kill_timeout, value, err);
    if (!json_is_boolean(value))
        return fail(err, "it must be true or false");
    if (streq(key, "cancel-on-exception"))
        settings->cancel_on_exception = json_is_true(value);
    return 0;
}

int perilog_settings_read(struct perilog_settings *settings,
                          struct module *module, const char *kind,
                          struct error *err)
{
    AUTO(free) char *path = xasprintf("job-manager.%s", kind);
    json_t *table = json_path_get(module_config(module), path), *value;
    bool prolog = streq(kind, "prolog");
    const char *key;

    *settings = (struct perilog_settings){.timeout = prolog ? 30 * 60 : 0,
                                          .kill_timeout = 60,
                                          .cancel_on_exception = prolog};
    if (module_config_keys(module, err, path, table,
                           NAMES("command", "per-rank", "timeout",
                                 "kill-timeout", "cancel-on-exception")) < 0)
        return -1;
    json_object_foreach (table, key, value) {
        AUTO(free) char *place = xasprintf("%s.%s", path, key);
        if (read_key(settings, key, value, err) < 0)
            return module_config_fail(module, err, place, "%s", err->text);
    }
    if (table && settings->command.count == 0)
        return module_config_fail(module, err, path, "it needs a command");
    return 0;
}

/* flux-core needs to be told to load what is always here. */
static int check_plugins(struct module *module, json_t *plugins,
                         struct error *err)
{
    size_t index;
    json_t *plugin;

    json_array_foreach (plugins, index, plugin) {
        const char *name = json_string_value(json_object_get(plugin, "load"));
        AUTO(free) char *place = xasprintf("job-manager.plugins[%zu]", index);
        if (!name || !streq(name, "perilog.so"))
            return module_config_fail(module, err, place,
                                      "jobtap plugins are not supported");
    }
    return 0;
}

int perilog_settings_check(struct module *module, struct error *err)
{
    json_t *table = json_object_get(module_config(module), "job-manager");
    AUTO(perilog_settings) struct perilog_settings prolog = {0}, epilog = {0};

    if (module_config_keys(module, err, "job-manager", table,
                           NAMES("prolog", "epilog", "plugins")) < 0 ||
        perilog_settings_read(&prolog, module, "prolog", err) < 0 ||
        perilog_settings_read(&epilog, module, "epilog", err) < 0)
        return -1;
    return check_plugins(module, json_object_get(table, "plugins"), err);
}
