#include "common/format/config.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/base/text.h"

struct config config_empty(void)
{
    return (struct config){json_object(), json_object()};
}

void config_clear(struct config *config)
{
    json_decref(STEAL(config->values));
    json_decref(STEAL(config->origins));
}

json_t *config_encode(const struct config *config)
{
    return xpack("{s:O s:O}", "values", config->values, "origins",
                 config->origins);
}

int config_decode(struct config *config, json_t *json, struct error *err)
{
    json_t *values, *origins;

    if (json_take_apart(json, "configuration", err, "{s:{} s:{}}", "values",
                        "origins") < 0)
        return -1;
    values = json_incref(json_object_get(json, "values"));
    origins = json_incref(json_object_get(json, "origins"));
    config_clear(config);
    *config = (struct config){values, origins};
    return 0;
}

static void forget_origins_below(json_t *origins, const char *path)
{
    const char *key;
    json_t *origin;
    void *next;

    json_object_foreach_safe(origins, next, key, origin)
    {
        const char *rest = text_after(key, path);
        if (rest && (*rest == '.' || *rest == '['))
            json_object_del(origins, key);
    }
}

static void merge_table(json_t *table, json_t *update, const char *prefix,
                        json_t *origins)
{
    const char *key;
    json_t *value;

    json_object_foreach (update, key, value) {
        json_t *old = json_object_get(table, key);
        AUTO(free) char *path =
            xasprintf("%s%s%s", prefix, *prefix ? "." : "", key);

        if (json_is_object(old) && json_is_object(value)) {
            merge_table(old, value, path, origins);
            continue;
        }
        if (json_is_object(old) || json_is_array(old))
            forget_origins_below(origins, path);
        json_object_set_new(table, key, json_deep_copy(value));
    }
}

void config_merge(struct config *config, const struct config *update)
{
    merge_table(config->values, update->values, "", config->origins);
    json_object_update(config->origins, update->origins);
}

static const char *origin_of(const struct config *config, const char *key)
{
    for (size_t size = strlen(key); size > 0; size--) {
        json_t *origin = json_object_getn(config->origins, key, size);
        if (origin && strchr(".[", key[size]))
            return json_string_value(origin);
    }
    return NULL;
}

int config_fail(const struct config *config, struct error *err, const char *key,
                const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    const char *origin = origin_of(config, key);

    return fail(err, "%s%s%s: %s", origin ? origin : "", origin ? ": " : "",
                key, text);
}

pid_t config_read_begin(const struct config_sources *sources, int *answer,
                        struct error *err)
{
    AUTO(strv) struct strv argv = {0};

    if ((*answer = memfd_create("config", MFD_CLOEXEC)) < 0)
        return fail(err, "cannot read the configuration: %m");
    strv_take(&argv, install_path(INSTALL_CONFIG_READER));
    strv_add(&argv, sources->path ? sources->path : "");
    strv_extend(&argv, sources->updates.items);
    return process_spawn(&(struct spawn){.argv = argv.items,
                                         .stdio = {[STDOUT_FILENO] = *answer},
                                         .death_signal = SIGKILL},
                         err);
}

int config_read_end(struct config *config, int answer, int wait_status,
                    struct error *err)
{
    AUTO(buffer) struct buffer text = {0};
    json_error_t why;

    lseek(answer, 0, SEEK_SET);
    buffer_read_all(&text, answer);
    if (wait_status != 0 && text.size > 0 && WIFEXITED(wait_status))
        return fail(err, "%s", buffer_string(&text));
    if (wait_status != 0) {
        AUTO(free) char *how = process_describe_end(wait_status);
        return fail(err, "the configuration's reader %s", how);
    }
    AUTO(json) json_t *json = json_loads(buffer_string(&text), 0, &why);
    if (!json)
        return fail(err, "cannot use the configuration: %s", why.text);
    return config_decode(config, json, err);
}

int config_read(struct config *config, const struct config_sources *sources,
                struct error *err)
{
    AUTO(fd) int answer = -1;
    int wait_status;
    pid_t pid = config_read_begin(sources, &answer, err);

    if (pid < 0)
        return -1;
    if (waitpid(pid, &wait_status, 0) < 0)
        return fail(err, "cannot wait for the configuration's reader: %m");
    return config_read_end(config, answer, wait_status, err);
}

void config_list_folders(struct strv *folders)
{
    const char *own = getenv_or("XDG_CONFIG_HOME", NULL);
    const char *home = getenv_or("HOME", NULL);

    if (own)
        strv_add(folders, own);
    else if (home)
        strv_take(folders, xasprintf("%s/.config", home));
    strv_split(folders, getenv_or("XDG_CONFIG_DIRS", "/etc/xdg"), ":");
}
