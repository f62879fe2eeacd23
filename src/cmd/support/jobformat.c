#include "cmd/support/jobformat.h"

#include "cmd/command.h"
#include "cmd/support/jobrow.h"
#include "common/base/alloc.h"
#include "common/format/config.h"

#define WHOSE "{id.f58:>12} ?:{queue:<8.8} +:{username:<8} {name:<10.10+} "
#define SIZE " {ntasks:>6} {nnodes:>6h} "
#define CONTEXT "{contextual_time!F:>8h} {contextual_info}"
#define USUAL WHOSE "{status_abbrev:>2.2}" SIZE CONTEXT

enum { JOBS = 1 << LISTER_JOBS, PGREP = 1 << LISTER_PGREP };

static const struct {
    int listers;
    const char *name, *description, *format;
} built_in[] = {
    {JOBS, "default", "State, size, time, and nodes or reason", USUAL},
    {PGREP, "default", "Only the ids", "{id.f58}"},
    {PGREP, "full", "The default of flux jobs", USUAL},
    {JOBS, "cute", "The default, with emoji for states",
     WHOSE "{status_emoji:>5.5}" SIZE CONTEXT},
    {JOBS | PGREP, "long", "Also when it was submitted, and the time left",
     WHOSE "{status:>9.9}" SIZE
           "{t_submit!d:%b%d %R::>12} {t_remaining!F:>12h} " CONTEXT},
    {JOBS | PGREP, "deps", "Urgency, priority and unmet dependencies",
     "{id.f58:>12} ?:{queue:<8.8} {name:<10.10+} {urgency:<3} {priority:<12} "
     "{state:<8.8} {dependencies}"},
    {JOBS, "endreason", "When and why it ended",
     WHOSE
     "{status_abbrev:>2.2} {t_inactive!d:%b%d %R::>12h} {inactive_reason}"},
};

static json_t *our_formats(enum job_lister lister)
{
    json_t *formats = json_object();

    for (size_t i = 0; i < ARRAY_SIZE(built_in); i++)
        if (built_in[i].listers & 1 << lister)
            json_object_set_new(formats, built_in[i].name,
                                xpack("{s:s s:s}", "description",
                                      built_in[i].description, "format",
                                      built_in[i].format));
    return formats;
}

static void add_file(json_t *formats, const json_t *ours, const char *path)
{
    AUTO(config) struct config config = {0};
    struct error err;
    const char *name, *text;
    json_t *entry;

    check(config_read(&config, &(struct config_sources){path}, &err), &err);
    json_object_foreach (json_object_get(config.values, "formats"), name,
                         entry) {
        AUTO(free) char *key = xasprintf("formats.%s", name);
        if (json_object_get(ours, name))
            check(config_fail(&config, &err, key,
                              "a built-in format has this name"),
                  &err);
        if (json_unpack(entry, "{s:s s?s}", "format", &text, "description",
                        &text) < 0)
            check(config_fail(&config, &err, key,
                              "it must be a table with the string 'format', "
                              "and perhaps 'description'"),
                  &err);
        json_object_set(formats, name, entry);
    }
}

static void add_folder(json_t *formats, const json_t *ours, const char *folder)
{
    static const char *const types[] = {"json", "toml", "yaml"};

    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        AUTO(free) char *path =
            xasprintf("%s/flux/flux-jobs.%s", folder, types[i]);
        if (access(path, F_OK) < 0)
            continue;
        if (streq(types[i], "yaml"))
            complain("%s is not read: write it as TOML or JSON", path);
        else
            add_file(formats, ours, path);
    }
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Each folder overrides those before it. */
static void add_configured(json_t *formats)
{
    const char *shared = variable("XDG_CONFIG_DIRS");
    AUTO(json) json_t *ours = json_copy(formats);
    AUTO(strv) struct strv folders = {0};

    if (variable("XDG_CONFIG_HOME"))
        strv_add(&folders, variable("XDG_CONFIG_HOME"));
    else if (variable("HOME"))
        strv_take(&folders, xasprintf("%s/.config", variable("HOME")));
    strv_split(&folders, shared ? shared : "/etc/xdg", ":");
    for (size_t i = folders.count; i > 0; i--)
        add_folder(formats, ours, folders.items[i - 1]);
}

static const char *part(const json_t *entry, const char *key)
{
    const char *text = json_string_value(json_object_get(entry, key));
    return text ? text : "";
}

static json_t *find(json_t *formats, const char *name)
{
    AUTO(strv) struct strv names = {0};
    const char *each;
    json_t *entry;

    if (!json_object_get(formats, name))
        add_configured(formats);
    if ((entry = json_object_get(formats, name)))
        return entry;
    json_object_foreach (formats, each, entry)
        strv_add(&names, each);
    die("the format '%s' has no field such as {id}, and is none of these: %s",
        name, strv_join(&names, ", "));
}

static void print_all(json_t *formats)
{
    const char *name;
    json_t *entry;

    add_configured(formats);
    json_object_foreach (formats, name, entry) {
        AUTO(free) char *line =
            xasprintf("  %-12s %s", name, part(entry, "description"));
        AUTO(free) char *printable = text_printable(line);
        puts(printable);
    }
}

/* A string of JSON is one of TOML too. */
static void print_config(const char *name, json_t *entry)
{
    const char *key;
    json_t *value;

    printf("[formats.%s]\n", name);
    json_object_foreach (entry, key, value) {
        AUTO(free) char *text = json_print(value);
        printf("%s = %s\n", key, text);
    }
}

struct table *job_table_create(enum job_lister lister, const char *choice)
{
    AUTO(json) json_t *formats = our_formats(lister);
    struct error err;
    const char *name;

    if (!choice)
        choice = variable(lister == LISTER_JOBS ? "FLUX_JOBS_FORMAT_DEFAULT"
                                                : "FLUX_PGREP_FORMAT_DEFAULT");
    choice = choice ? choice : "default";
    if (streq(choice, "help")) {
        print_all(formats);
        return NULL;
    }
    if ((name = text_after(choice, "get-config="))) {
        print_config(name, find(formats, name));
        return NULL;
    }
    struct table *table = table_create(
        strpbrk(choice, "{}") ? choice : part(find(formats, choice), "format"),
        job_columns, &err);
    if (!table)
        die("%s", err.text);
    return table;
}
