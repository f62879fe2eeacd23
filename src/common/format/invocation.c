#include "common/format/invocation.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

void invocation_clear(struct invocation *invocation)
{
    strv_clear(&invocation->argv);
    env_clear(&invocation->env);
    free(STEAL(invocation->cwd));
}

int invocation_set_cwd(struct invocation *invocation, const char *dir,
                       struct error *err)
{
    if (dir && *dir == '/') {
        invocation->cwd = xstrdup(dir);
        return 0;
    }
    AUTO(free) char *here = getcwd(NULL, 0);
    if (!here)
        return fail(err, "cannot find the current working directory: %m");
    invocation->cwd = dir ? xasprintf("%s/%s", here, dir) : STEAL(here);
    return 0;
}

/* The original of text if JSON cannot hold it, and otherwise NULL. */
static json_t *raw_form(const char *text)
{
    if (text_is_utf8(text, strlen(text)))
        return NULL;
    AUTO(free) char *encoded = text_to_base64(text, strlen(text));
    return json_string(encoded);
}

static json_t *encode_command(const struct strv *argv, json_t *raw)
{
    json_t *command = json_array();

    for (size_t i = 0; i < argv->count; i++) {
        json_t *original = raw_form(argv->items[i]);
        json_array_append_new(command, json_text(argv->items[i]));
        if (original) {
            AUTO(free) char *path = xasprintf("command.%zu", i);
            json_path_set(raw, path, original, NULL);
        }
    }
    return command;
}

static json_t *encode_environment(const struct strv *vars, json_t *raw)
{
    json_t *environment = json_object();
    AUTO(json) json_t *originals = json_array();

    for (size_t i = 0; i < vars->count; i++) {
        const char *entry = vars->items[i];
        json_t *original = raw_form(entry);
        AUTO(free) char *repaired = original ? text_to_utf8(entry) : NULL;
        if (original) {
            json_array_append_new(originals, original);
            entry = repaired;
        }
        size_t size = strcspn(entry, "=");
        if (!json_object_getn(environment, entry, size)) /* as getenv does */
            json_object_setn_new(environment, entry, size,
                                 json_string_nocheck(entry + size + 1));
    }
    if (json_array_size(originals) > 0)
        json_object_set(raw, "environment", originals);
    return environment;
}

struct invocation_json invocation_encode(const struct invocation *invocation)
{
    AUTO(json) json_t *raw = json_object();
    struct invocation_json json = {
        .command = encode_command(&invocation->argv, raw),
        .environment = encode_environment(&invocation->env.vars, raw),
    };

    if (invocation->cwd) {
        json_t *original = raw_form(invocation->cwd);
        json.cwd = json_text(invocation->cwd);
        if (original)
            json_object_set_new(raw, "cwd", original);
    }
    if (json_object_size(raw) > 0)
        json.raw = STEAL(raw);
    return json;
}

static char *decode_original(const json_t *original, struct error *err)
{
    AUTO(blob) struct blob *bytes = NULL;

    if (json_is_string(original))
        bytes = text_from_base64(json_string_value(original),
                                 json_string_length(original));
    if (!bytes || strlen(bytes->data) != bytes->size)
        return fail_null(err, "a raw value must be base64, with no NUL in it");
    return xstrdup(bytes->data);
}

/* Returns the original if there is one, and otherwise the standard text. */
static char *decode_text(const json_t *standard, const json_t *original,
                         const char *what, struct error *err)
{
    if (!json_is_string(standard))
        return fail_null(err, "%s must be a string", what);
    return original ? decode_original(original, err)
                    : xstrdup(json_string_value(standard));
}

static int decode_command(struct strv *argv, json_t *command,
                          const json_t *originals, struct error *err)
{
    AUTO(json) json_t *array =
        json_is_string(command) ? xpack("[O]", command) : json_incref(command);
    size_t index;
    json_t *argument;

    if (json_array_size(array) == 0)
        return fail(err, "the command must be a list of one or more strings");
    json_array_foreach (array, index, argument) {
        AUTO(free) char *key = originals ? xasprintf("%zu", index) : NULL;
        char *text = decode_text(argument, json_object_get(originals, key),
                                 "each part of the command", err);
        if (!text)
            return -1;
        strv_take(argv, text);
    }
    return 0;
}

static int decode_environment(struct env *env, json_t *environment,
                              json_t *originals, struct error *err)
{
    const char *name;
    size_t index;
    json_t *value;

    if (environment && !json_is_object(environment))
        return fail(err, "the environment must be an object");
    json_object_foreach (environment, name, value) {
        if (json_is_null(value)) /* RFC 14: the variable is not set */
            continue;
        if (!json_is_string(value) || !*name || strchr(name, '='))
            return fail(err, "the environment variable '%s' is malformed",
                        name);
        strv_take(&env->vars, env_entry(name, json_string_value(value)));
    }
    json_array_foreach (originals, index, value) {
        AUTO(free) char *entry = decode_original(value, err);
        if (!entry)
            return -1;
        if (!strchr(entry, '='))
            return fail(err, "a raw environment entry must be NAME=VALUE");
        AUTO(free) char *repaired = text_to_utf8(entry);
        env_unset(env, repaired);
        strv_take(&env->vars, STEAL(entry));
    }
    return 0;
}

int invocation_decode(struct invocation *invocation,
                      struct invocation_json json, struct error *err)
{
    if (decode_command(&invocation->argv, json.command,
                       json_object_get(json.raw, "command"), err) < 0 ||
        decode_environment(&invocation->env, json.environment,
                           json_object_get(json.raw, "environment"), err) < 0)
        return -1;
    if (json.cwd && !(invocation->cwd = decode_text(
                          json.cwd, json_object_get(json.raw, "cwd"),
                          "the working directory", err)))
        return -1;
    return 0;
}
