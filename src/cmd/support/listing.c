#include "cmd/support/listing.h"

#include "common/base/alloc.h"
#include "common/base/env.h"
#include "common/format/config.h"

const struct flag listing_flags[] = {
    {'o', "format", "FORMAT", "A format, or its name; 'help' lists those"},
    {'n', "no-header", NULL, "Leave out the header"},
    {0},
};

bool listing_take_flag(struct listing *listing, const struct cli *cli, int key)
{
    if (key == 'o')
        listing->format = cli->value;
    listing->no_header |= key == 'n';
    return key == 'o' || key == 'n';
}

/* "formats" are objects that give, by name, a format and its description. */

static json_t *built_in(const struct listing *listing)
{
    json_t *formats = json_object();

    for (const struct named_format *each = listing->formats; each->name; each++)
        json_object_set_new(formats, each->name,
                            xpack("{s:s s:s}", "description", each->description,
                                  "format", each->format));
    return formats;
}

static bool is_built_in(const struct listing *listing, const char *name)
{
    AUTO(json) json_t *formats = built_in(listing);
    return json_object_get(formats, name) != NULL;
}

static void add_file(const struct listing *listing, json_t *formats,
                     const char *path)
{
    AUTO(config) struct config config = {0};
    AUTO(free) char *table = listing->section
                                 ? xasprintf("%s.formats", listing->section)
                                 : xstrdup("formats");
    struct error err;
    const char *name, *text;
    json_t *entry;

    check(config_read(&config, &(struct config_sources){path}, &err), &err);
    json_object_foreach (json_path_get(config.values, table), name, entry) {
        AUTO(free) char *key = xasprintf("%s.%s", table, name);
        if (is_built_in(listing, name))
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

static void add_folder(const struct listing *listing, json_t *formats,
                       const char *folder)
{
    static const char *const types[] = {"json", "toml", "yaml"};

    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        AUTO(free) char *path =
            xasprintf("%s/flux/flux-%s.%s", folder, listing->file, types[i]);
        if (access(path, F_OK) < 0)
            continue;
        if (streq(types[i], "yaml"))
            complain("%s is not read: write it as TOML or JSON", path);
        else
            add_file(listing, formats, path);
    }
}

/* Each folder overrides those before it. */
static void add_configured(const struct listing *listing, json_t *formats)
{
    AUTO(strv) struct strv folders = {0};

    config_list_folders(&folders);
    for (size_t i = folders.count; i > 0; i--)
        add_folder(listing, formats, folders.items[i - 1]);
}

static json_t *find(const struct listing *listing, json_t *formats,
                    const char *name)
{
    AUTO(strv) struct strv names = {0};
    const char *each;
    json_t *entry;

    if (!json_object_get(formats, name))
        add_configured(listing, formats);
    if ((entry = json_object_get(formats, name)))
        return entry;
    json_object_foreach (formats, each, entry)
        strv_add(&names, each);
    die("the format '%s' has no field such as {%s}, and is none of these: %s",
        name, listing->columns->name, strv_join(&names, ", "));
}

static void print_all(const struct listing *listing, json_t *formats)
{
    const char *name;
    json_t *entry;

    add_configured(listing, formats);
    json_object_foreach (formats, name, entry) {
        AUTO(free) char *line =
            xasprintf("  %-12s %s", name, json_string_at(entry, "description"));
        AUTO(free) char *printable = text_printable(line);
        puts(printable);
    }
}

/* A string of JSON is one of TOML too. */
static void print_config(const struct listing *listing, const char *name,
                         json_t *entry)
{
    const char *key;
    json_t *value;

    printf("[%s%sformats.%s]\n", listing->section ? listing->section : "",
           listing->section ? "." : "", name);
    json_object_foreach (entry, key, value) {
        AUTO(free) char *text = json_print(value);
        printf("%s = %s\n", key, text);
    }
}

struct table *listing_open(const struct listing *listing)
{
    AUTO(json) json_t *formats = built_in(listing);
    const char *choice =
        listing->format ?: getenv_or(listing->variable, "default");
    const char *name;
    struct error err;

    if (streq(choice, "help")) {
        print_all(listing, formats);
        return NULL;
    }
    if ((name = text_after(choice, "get-config="))) {
        print_config(listing, name, find(listing, formats, name));
        return NULL;
    }
    struct table *table = table_create(
        strpbrk(choice, "{}")
            ? choice
            : json_string_at(find(listing, formats, choice), "format"),
        listing->columns, &err);
    if (!table)
        die("%s", err.text);
    return table;
}
