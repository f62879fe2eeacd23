/* list.c - flux kvs dir and ls. */
#include <sys/param.h>

#include "cmd/kvs/kvs.h"
#include "cmd/support/console.h"
#include "common/base/alloc.h"
#include "common/base/strv.h"

enum { DEFAULT_WIDTH = 80, COLUMN_GAP = 4 };

struct lister {
    struct kvs_options options;
    size_t width; /* 0 for no limit */
    bool has_printed;
};

static void read_options(struct lister *lister, struct cli *cli)
{
    *lister = (struct lister){{keystore_default(cli)},
                              console_columns(STDOUT_FILENO) ?: DEFAULT_WIDTH};
    while (kvs_next(&lister->options))
        lister->width = cli_int(cli, 0, INT32_MAX);
}

static void auto_lister(struct lister *lister)
{
    auto_kvs_options(&lister->options);
}

/* The key without the dots at its end, unless they are all that it is. */
static char *trim(const char *key)
{
    size_t size = strlen(key);

    while (size > 1 && key[size - 1] == '.')
        size--;
    return xstrndup(key, size);
}

static char *key_below(const char *dir, const char *name)
{
    return streq(dir, ".") ? xstrdup(name) : xasprintf("%s.%s", dir, name);
}

static bool is_inside_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Cuts a value at the width, or at its first control character. */
static void print_value(const struct lister *lister, const char *key,
                        const char *value)
{
    AUTO(free) char *text = text_printable(value);
    AUTO(free) char *plain = text_to_utf8(value);
    size_t used = strlen(key) + strlen(" = "), size = 0;
    size_t room = lister->width - MIN(lister->width, used);

    while (text[size] && text[size] == plain[size])
        size++;
    bool whole = !text[size] && size <= room;
    if (!whole)
        size = MIN(size, room - MIN(room, strlen("...")));
    while (size > 0 && is_inside_character(text[size]))
        size--;
    if (lister->width == 0)
        printf("%s = %s\n", key, value);
    else
        printf("%s = %.*s%s\n", key, (int)size, text, whole ? "" : "...");
}

static void print_entry(const struct lister *lister, const char *key,
                        json_t *treeobj)
{
    AUTO(free) char *shown = text_printable(key);

    if (treeobj_is(treeobj, "symlink")) {
        AUTO(free) char *target = kvs_link_target(treeobj);
        AUTO(free) char *shown_target = text_printable(target);
        printf("%s -> %s\n", shown, shown_target);
    } else if (treeobj_is_dir(treeobj)) {
        printf("%s.\n", shown);
    } else if (lister->options.given['d']) {
        puts(shown);
    } else {
        AUTO(json) json_t *val = treeobj_is(treeobj, "val")
                                     ? json_incref(treeobj)
                                     : kvs_find(&lister->options, key, 0);
        AUTO(blob) struct blob *bytes = treeobj_bytes(val);
        print_value(lister, shown, bytes->data);
    }
}

/* Returns how many entries it has. */
static size_t print_dir(const struct lister *lister, const char *dir_key)
{
    AUTO(json) json_t *dir = kvs_find(&lister->options, dir_key, KVS_READDIR);
    json_t *entries = json_object_get(dir, "data"), *entry;
    const char *name;

    json_object_foreach (entries, name, entry) {
        AUTO(free) char *key = key_below(dir_key, name);
        if (!lister->options.given['R'] || !treeobj_is_dir(entry) ||
            print_dir(lister, key) == 0)
            print_entry(lister, key, entry);
    }
    return json_object_size(entries);
}

static int run_dir(struct cli *cli)
{
    AUTO(lister) struct lister lister = {0};

    read_options(&lister, cli);
    cli_expect(cli, 0, 1);
    AUTO(free) char *key = trim(cli->argc > 0 ? cli->argv[0] : ".");
    print_dir(&lister, key);
    return 0;
}

static const struct flag dir_flags[] = {
    {'R', "recursive", NULL, "Go into directories"},
    {'d', "directory", NULL, "Show no values"},
    {'w', "width", "N", "Cut values to N columns; 0 for never"},
    {0}};

const struct command kvs_dir_command = {"dir",
                                        "[KEY]",
                                        "Show a directory's keys and values",
                                        {dir_flags, at_flags, namespace_flags},
                                        .run = run_dir};

static void add_name(const struct lister *lister, struct strv *names,
                     const char *name, const json_t *treeobj)
{
    AUTO(free) char *shown = text_printable(name);
    const char *mark = !lister->options.given['F']      ? ""
                       : treeobj_is_dir(treeobj)        ? "."
                       : treeobj_is(treeobj, "symlink") ? "@"
                                                        : "";

    strv_take(names, xasprintf("%s%s", shown, mark));
}

static void print_columns(struct lister *lister, const struct strv *names)
{
    size_t column = COLUMN_GAP;

    for (size_t i = 0; i < names->count; i++)
        column = MAX(column, strlen(names->items[i]) + COLUMN_GAP);
    size_t across = lister->options.given['1'] ? 1
                    : lister->width            ? MAX(lister->width / column, 1)
                                               : SIZE_MAX;
    for (size_t i = 0; i < names->count; i++) {
        if ((i + 1) % across == 0 || i + 1 == names->count)
            puts(names->items[i]);
        else
            printf("%-*s", (int)column, names->items[i]);
    }
    lister->has_printed |= names->count > 0;
}

static void list_dir(struct lister *lister, const char *key, bool with_title)
{
    AUTO(json) json_t *dir = kvs_find(&lister->options, key, KVS_READDIR);
    json_t *entries = json_object_get(dir, "data"), *entry;
    AUTO(strv) struct strv names = {0};
    const char *name;

    if (with_title) {
        AUTO(free) char *title = text_printable(key);
        printf("%s%s:\n", lister->has_printed ? "\n" : "", title);
        lister->has_printed = true;
    }
    json_object_foreach (entries, name, entry)
        add_name(lister, &names, name, entry);
    print_columns(lister, &names);
    json_object_foreach (entries, name, entry) {
        AUTO(free) char *below = key_below(key, name);
        if (lister->options.given['R'] && treeobj_is_dir(entry))
            list_dir(lister, below, true);
    }
}

/* Adds an operand to the names to show, or to the directories to list. */
static int sort_operand(const struct lister *lister, const char *operand,
                        struct strv *names, struct strv *dirs,
                        struct error *err)
{
    const struct kvs_options *options = &lister->options;
    AUTO(free) char *key = trim(operand);
    AUTO(json) json_t *treeobj =
        keystore_find(&options->store, key, KVS_TREEOBJ, err);
    if (!treeobj)
        return -1;
    AUTO(json) json_t *target =
        treeobj_is(treeobj, "symlink") && !options->given['F']
            ? keystore_find(&options->store, key, KVS_READDIR, err)
            : NULL;
    bool is_dir = target || treeobj_is_dir(treeobj);

    if (!is_dir && !streq(key, operand))
        return fail(err, "%s: Not a directory", key);
    if (is_dir && !options->given['d'])
        strv_add(dirs, key);
    else
        add_name(lister, names, key, treeobj);
    return 0;
}

static int run_ls(struct cli *cli)
{
    AUTO(lister) struct lister lister = {0};
    AUTO(strv) struct strv names = {0}, dirs = {0};
    struct error err;
    int exit_code = 0;

    read_options(&lister, cli);
    for (int i = 0; i < MAX(cli->argc, 1); i++) {
        if (sort_operand(&lister, cli->argc > 0 ? cli->argv[i] : ".", &names,
                         &dirs, &err) < 0) {
            complain("%s", err.text);
            exit_code = EXIT_FAILURE;
        }
    }
    strv_sort(&names);
    strv_sort(&dirs);
    print_columns(&lister, &names);
    for (size_t i = 0; i < dirs.count; i++)
        list_dir(&lister, dirs.items[i],
                 cli->argc > 1 || lister.options.given['R']);
    return exit_code;
}

static const struct flag ls_flags[] = {
    {'R', "recursive", NULL, "Go into directories"},
    {'d', "directory", NULL, "Name a directory instead of listing it"},
    {'w', "width", "N", "Fill N columns; 0 for one line"},
    {'1', "1", NULL, "One name a line"},
    {'F', "classify", NULL, "Mark directories with . and links with @"},
    {0}};

const struct command kvs_ls_command = {"ls",
                                       "[KEY...]",
                                       "List directories",
                                       {ls_flags, namespace_flags},
                                       .run = run_ls};
