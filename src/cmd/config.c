#include "common/format/config.h"

#include <libgen.h>
#include <math.h>

#include "cmd/command.h"
#include "cmd/support/site.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/format/duration.h"

enum { FLAG_FOLLOWER_NOOP = FLAG_LONG_ONLY };

static const struct type {
    const char *name;
    json_type json; /* JSON_TRUE for either boolean */
    enum { PLAIN, DURATION, WHOLE_SECONDS, SECONDS } form;
} types[] = {
    {"string", JSON_STRING},
    {"integer", JSON_INTEGER},
    {"real", JSON_REAL},
    {"boolean", JSON_TRUE},
    {"object", JSON_OBJECT},
    {"array", JSON_ARRAY},
    {"fsd", JSON_STRING, DURATION},
    {"fsd-integer", JSON_STRING, WHOLE_SECONDS},
    {"fsd-real", JSON_STRING, SECONDS},
};

/* NULL for "any". */
static const struct type *read_type(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        if (streq(name, types[i].name))
            return &types[i];
    if (!streq(name, "any"))
        die("--type: '%s' is none of string, integer, real, boolean, object, "
            "array, fsd, fsd-integer and fsd-real",
            name);
    return NULL;
}

/* NULL for null, and for no value. */
static const struct type *type_of(const json_t *value)
{
    for (size_t i = 0; value && i < ARRAY_SIZE(types); i++)
        if (types[i].json ==
            (json_is_false(value) ? JSON_TRUE : json_typeof(value)))
            return &types[i];
    return NULL;
}

/* Dies unless value has the type.  Returns the seconds of a duration. */
static double check_type(const char *name, const json_t *value,
                         const struct type *type)
{
    const struct type *actual = type_of(value);
    double seconds = 0;
    struct error err;

    if (!actual || actual->json != type->json)
        die("%s does not have the type %s", name, type->name);
    if (type->form != PLAIN &&
        duration_decode(json_string_value(value), &seconds, &err) < 0)
        die("%s: %s", name, err.text);
    return seconds;
}

static void print_value(const char *name, const json_t *value,
                        const struct type *type)
{
    double seconds = type ? check_type(name, value, type) : 0;
    AUTO(free) char *text = json_to_plain(value);

    if (type && type->form == WHOLE_SECONDS)
        printf("%.0f\n", trunc(seconds));
    else if (type && type->form == SECONDS)
        printf("%f\n", seconds);
    else
        puts(text);
}

static struct config read_files(const char *path)
{
    struct config config = {0};
    struct error err;

    if (!*path)
        die("the path is empty");
    check(config_read(&config, &(struct config_sources){path}, &err), &err);
    return config;
}

/* Takes json. */
static int change(struct cli *cli, const char *topic, json_t *json)
{
    AUTO(msg) struct msg *response = cli_call(cli, RANK_ANY, topic, json);
    json_t *warnings = json_object_get(msg_json(response), "warnings"),
           *warning;
    size_t index;

    json_array_foreach (warnings, index, warning)
        complain("%s", json_string_value(warning));
    return 0;
}

static int run_get(struct cli *cli)
{
    const char *fallback = NULL, *path = NULL;
    AUTO(config) struct config config = {0};
    const struct type *type = NULL;
    bool quiet = false;

    for (int key; (key = cli_next(cli));) {
        if (key == 'd')
            fallback = cli->value;
        else if (key == 'c')
            path = cli->value;
        else if (key == 't')
            type = read_type(cli->value);
        quiet = quiet || key == 'q';
    }
    cli_expect(cli, 0, 1);
    if (path && streq(path, "system")) {
        AUTO(free) char *system = install_path(INSTALL_SYSTEM_CONFIG);
        config = read_files(system);
    } else {
        config = path ? read_files(path) : (struct config){site_config(cli)};
    }

    const char *name = cli->argv[0];
    json_t *value = name ? json_path_get(config.values, name) : config.values;
    if (value)
        print_value(name ? name : "the configuration", value, type);
    else if (fallback)
        puts(fallback);
    else if (!quiet)
        complain("%s is not set", name);
    return value || fallback ? 0 : EXIT_FAILURE;
}

static json_t *read_value(const char *text, const struct type *type)
{
    json_t *value =
        type->json == JSON_STRING
            ? json_string(text)
            : json_loads(
                  text,
                  JSON_DECODE_ANY |
                      (type->json == JSON_REAL ? JSON_DECODE_INT_AS_REAL : 0),
                  NULL);
    AUTO(free) char *quoted = xasprintf("'%s'", text);

    if (type->json == JSON_TRUE && (streq(text, "0") || streq(text, "1"))) {
        json_decref(value);
        return json_boolean(*text == '1');
    }
    check_type(quoted, value, type);
    return value;
}

static int run_set(struct cli *cli)
{
    const struct type *type = NULL;
    struct error err;

    while (cli_next(cli))
        type = read_type(cli->value);
    cli_expect(cli, 2, 2);

    const char *name = cli->argv[0];
    AUTO(json) json_t *values = site_config(cli);
    if (!type && !(type = type_of(json_path_get(values, name))))
        die("%s is not set yet, so its type is unknown (give --type)", name);
    check(json_path_set(values, name, read_value(cli->argv[1], type), &err),
          &err);
    return change(cli, "config.load", STEAL(values));
}

static int run_unset(struct cli *cli)
{
    cli_next(cli);
    cli_expect(cli, 1, 1);

    const char *name = cli->argv[0], *dot = strrchr(name, '.');
    AUTO(free) char *table = xstrndup(name, dot ? dot - name : 0);
    json_t *values = site_config(cli);
    json_object_del(dot ? json_path_get(values, table) : values,
                    dot ? dot + 1 : name);
    return change(cli, "config.load", values);
}

static int run_load(struct cli *cli)
{
    cli_next(cli);
    cli_expect(cli, 0, 1);
    cli_client(cli); /* rather than wait for input that has nowhere to go */
    AUTO(config) struct config config =
        read_files(cli->argc ? cli->argv[0] : "-");
    return change(cli, "config.replace", config_encode(&config));
}

static int run_reload(struct cli *cli)
{
    bool leader_only = false;

    while (cli_next(cli))
        leader_only = true;
    cli_expect(cli, 0, 0);
    AUTO(free) char *rank = cli_attr(cli, "rank");
    return leader_only && !streq(rank, "0")
               ? 0
               : change(cli, "config.reload", NULL);
}

static int run_builtin(struct cli *cli)
{
    static const struct {
        const char *name;
        enum install_part part;
        int levels_up;
    } builtins[] = {
        {"confdir", INSTALL_INITRC, 2},
        {"exec_path", INSTALL_BROKER, 1},
        {"libexecdir", INSTALL_BROKER, 1},
        {"pmi_library_path", INSTALL_LIBPMI, 0},
        {"python_path", INSTALL_PYTHON, 0},
        {"shell_initrc", INSTALL_INITRC, 0},
        {"shell_path", INSTALL_SHELL, 0},
    };
    AUTO(strv) struct strv names = {0};

    cli_next(cli);
    cli_expect(cli, 1, 1);
    for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
        strv_add(&names, builtins[i].name);
        if (!streq(cli->argv[0], builtins[i].name))
            continue;
        AUTO(free) char *whole = install_path(builtins[i].part);
        char *path = whole;
        for (int level = 0; level < builtins[i].levels_up; level++)
            path = dirname(path);
        puts(path);
        return 0;
    }
    AUTO(free) char *list = strv_join(&names, ", ");
    die("there is no built-in value '%s' (there are: %s)", cli->argv[0], list);
}

static const struct flag get_flags[] = {
    {'d', "default", "VALUE", "Print this if NAME is not set"},
    {'q', "quiet", NULL, "Or say nothing about it"},
    {'t', "type", "TYPE", "Fail unless it has this type"},
    {'c', "config-path", "PATH", "Read this file or folder, not the instance"},
    {0},
};

static const struct flag set_flags[] = {
    {'t', "type", "TYPE", "The value's type (default: the old value's)"},
    {0},
};

static const struct flag reload_flags[] = {
    {FLAG_FOLLOWER_NOOP, "follower-noop", NULL, "Do nothing, except on rank 0"},
    {0},
};

static const struct flag builtin_flags[] = {
    FLAG_LEFT_OUT(0, "intree", "the paths are those of the flux that you run"),
    FLAG_LEFT_OUT(0, "installed",
                  "the paths are those of the flux that you run"),
    {0},
};

static const struct command get_command = {
    "get", "[NAME]", "Print a value, or all", {get_flags}, .run = run_get};
static const struct command set_command = {
    "set",       "NAME VALUE",  "Change a value",
    {set_flags}, .wraps = true, .run = run_set};
static const struct command unset_command = {"unset", "NAME", "Remove a value",
                                             .run = run_unset};
static const struct command load_command = {
    "load", "[PATH]", "Replace it all, from PATH or standard input",
    .run = run_load};
static const struct command reload_command = {"reload",
                                              "",
                                              "Read the instance's files again",
                                              {reload_flags},
                                              .run = run_reload};
static const struct command builtin_command = {
    "builtin",
    "NAME",
    "Print where a part of Efflux is",
    {builtin_flags},
    .run = run_builtin};

const struct command config_command = {
    "config", "COMMAND [ARGS...]", "Read and change the configuration",
    .wraps = true,
    .subcommands = (const struct command *const[]){
        &get_command, &set_command, &unset_command, &load_command,
        &reload_command, &builtin_command, NULL}};
