/* flux-config-reader PATH [UPDATE...]
 *
 * The other side of config_read.  PATH may be empty.  On standard output goes
 * the encoded configuration or, with the exit code 1, what is wrong with it. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/config.h"
#include "configreader/parse.h"

enum { MOST_BYTES = 16 << 20, MOST_QUOTED = 100 };

#define BLANKS " \t\r\n"

static bool ends_with(const char *text, const char *suffix)
{
    const char *dot = strrchr(text, '.');
    return dot && streq(dot, suffix);
}

static bool looks_like_json(const char *text)
{
    return text[strspn(text, BLANKS)] == '{';
}

/* A parser knows no key for a syntax error, so the message quotes the line. */
static int refuse_text(const char *name, const char *text,
                       const struct parsed *parsed, struct error *err)
{
    for (int line = 1; line < parsed->line && strchr(text, '\n'); line++)
        text = strchr(text, '\n') + 1;
    text += strspn(text, " \t");

    size_t size = strcspn(text, "\r\n");
    return fail(err, "%s:%d: %.*s%s%s", name, parsed->line,
                size < MOST_QUOTED ? (int)size : MOST_QUOTED, text,
                size ? ": " : "", parsed->why);
}

static int merge_text(struct config *config, const char *name, const char *text,
                      bool is_json, struct error *err)
{
    AUTO(json) json_t *lines = json_object();
    struct parsed parsed = {.lines = lines};
    AUTO(config) struct config update = {
        (is_json ? parse_json : parse_toml)(text, strlen(text), &parsed),
        json_object()};
    const char *key;
    json_t *line;

    if (!update.values)
        return refuse_text(name, text, &parsed, err);
    json_object_foreach (lines, key, line) {
        AUTO(free) char *origin =
            xasprintf("%s:%lld", name, json_integer_value(line));
        json_object_set_new(update.origins, key, json_text(origin));
    }
    config_merge(config, &update);
    return 0;
}

static int merge_stream(struct config *config, const char *name, int fd,
                        struct error *err)
{
    AUTO(buffer) struct buffer bytes = {0};
    ssize_t got;

    while ((got = buffer_read(&bytes, fd, BUFSIZ)) > 0)
        if (bytes.size > MOST_BYTES)
            return fail(err, "%s is too large (the limit is %d MiB)", name,
                        MOST_BYTES >> 20);
    if (got < 0)
        return fail(err, "cannot read %s: %m", name);

    const char *text = buffer_string(&bytes);
    if (strlen(text) < bytes.size)
        return fail(err, "%s is not UTF-8 text (it may be saved as UTF-16)",
                    name);
    text = text_skip_bom(text);
    return merge_text(config, name, text,
                      ends_with(name, ".json") || looks_like_json(text), err);
}

static int merge_file(struct config *config, const char *path,
                      struct error *err)
{
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fail(err, "cannot read %s: %m", path);
    return merge_stream(config, path, fd, err);
}

static int is_fragment(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && ends_with(entry->d_name, ".toml");
}

static int merge_path(struct config *config, const char *path,
                      struct error *err)
{
    AUTO(free) struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_fragment, alphasort), result = 0;

    if (count < 0 && errno == ENOTDIR)
        return merge_file(config, path, err);
    if (count < 0)
        return fail(err, "cannot read %s: %m", path);
    for (int i = 0; i < count; i++) {
        AUTO(free) struct dirent *entry = entries[i];
        AUTO(free) char *file =
            xasprintf("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                      entry->d_name);
        if (result == 0)
            result = merge_file(config, file, err);
    }
    return result;
}

static int merge_assignment(struct config *config, const char *assignment,
                            struct error *err)
{
    AUTO(config) struct config update = config_empty();
    const char *text = strchr(assignment, '=');
    size_t size = text++ - assignment;

    while (size > 0 && assignment[size - 1] == ' ')
        size--;
    AUTO(free) char *key = xstrndup(assignment, size);
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!value && !(value = json_string(text + strspn(text, " "))))
        return fail(err, "--conf: %s: the value is not UTF-8", key);
    if (json_path_set(update.values, key, value, err) < 0)
        return fail(err, "--conf: %s", err->text);

    /* The tables on the way come from here too, unless they were there. */
    for (const char *dot = key; (dot = strchr(dot, '.')); dot++)
        if (!json_object_getn(config->origins, key, dot - key))
            json_object_setn_new(update.origins, key, dot - key,
                                 json_string("--conf"));
    json_object_set_new(update.origins, key, json_string("--conf"));
    config_merge(config, &update);
    return 0;
}

/* NAME.toml or NAME.json under the XDG folders.  NULL if there is none. */
static char *find_named(const char *name)
{
    static const char *const suffixes[] = {"toml", "json"};
    AUTO(strv) struct strv folders = {0};

    config_list_folders(&folders);
    for (size_t i = 0; i < folders.count; i++) {
        for (size_t j = 0; j < ARRAY_SIZE(suffixes); j++) {
            AUTO(free) char *path = xasprintf(
                "%s/flux/config/%s.%s", folders.items[i], name, suffixes[j]);
            if (access(path, F_OK) == 0)
                return STEAL(path);
        }
    }
    return NULL;
}

static int merge_update(struct config *config, const char *update,
                        struct error *err)
{
    struct stat status;

    if (!*update)
        return fail(err, "--conf: the value is empty");
    if (looks_like_json(update) || strchr(update, '\n'))
        return merge_text(config, "--conf", update, looks_like_json(update),
                          err);
    if (strchr(update, '='))
        return merge_assignment(config, update, err);

    bool is_file = stat(update, &status) == 0 && !S_ISDIR(status.st_mode);
    AUTO(free) char *named = is_file ? NULL : find_named(update);
    return merge_path(config, named ? named : update, err);
}

static int merge_all(struct config *config, char **sources, struct error *err)
{
    const char *path = *sources++;

    if (streq(path, "-") ? merge_stream(config, "stdin", STDIN_FILENO, err) < 0
                         : *path && merge_path(config, path, err) < 0)
        return -1;
    for (; *sources; sources++)
        if (merge_update(config, *sources, err) < 0)
            return -1;
    return 0;
}

int main(int argc, char **argv)
{
    AUTO(config) struct config config = config_empty();
    struct error err;

    if (argc < 2) {
        puts("Usage: flux-config-reader PATH [UPDATE...]");
        return EXIT_FAILURE;
    }
    if (merge_all(&config, argv + 1, &err) < 0) {
        fputs(err.text, stdout);
        return EXIT_FAILURE;
    }
    AUTO(json) json_t *json = config_encode(&config);
    AUTO(free) char *text = json_print(json);
    fputs(text, stdout);
    return EXIT_SUCCESS;
}
