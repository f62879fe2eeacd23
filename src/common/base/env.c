#include "common/base/env.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"

#define UNDO_NAME "FLUX_ENV_UNDO"

void env_clear(struct env *env)
{
    strv_clear(&env->vars);
    strv_clear(&env->earlier);
}

void env_copy(struct env *to, const struct env *from)
{
    strv_borrow(&to->vars, &from->vars, from->vars.lent);
    strv_extend(&to->earlier, from->earlier.items);
    to->recording = from->recording;
}

void env_load(struct env *env)
{
    for (char **entry = environ; *entry; entry++)
        if (**entry != '=' && strchr(*entry, '='))
            strv_add(&env->vars, *entry);
}

void env_load_user(struct env *env)
{
    env_load(env);
    env_undo(env);
}

/* The index of the entry for name, which ends at any '='; or -1. */
static ssize_t find(const struct strv *list, const char *name)
{
    size_t size = strcspn(name, "=");

    for (size_t i = 0; i < list->count; i++) {
        const char *entry = list->items[i];
        if (entry[0] == name[0] && strncmp(entry, name, size) == 0 &&
            (entry[size] == '=' || !entry[size]))
            return (ssize_t)i;
    }
    return -1;
}

const char *env_get(const struct env *env, const char *name)
{
    ssize_t index = find(&env->vars, name);
    return index < 0 ? NULL : strchr(env->vars.items[index], '=') + 1;
}

void env_unset(struct env *env, const char *name)
{
    ssize_t index = find(&env->vars, name);

    if (env->recording && find(&env->earlier, name) < 0)
        strv_add(&env->earlier, index < 0 ? name : env->vars.items[index]);
    if (index >= 0)
        strv_remove(&env->vars, index);
}

char *env_entry(const char *name, const char *value)
{
    char *entry = xmalloc(strlen(name) + strlen(value) + sizeof("="));

    stpcpy(stpcpy(stpcpy(entry, name), "="), value);
    return entry;
}

void env_set(struct env *env, const char *name, const char *value)
{
    char *entry = env_entry(name, value);

    env_unset(env, name);
    strv_take(&env->vars, entry);
}

void env_update(struct env *env, const struct env *changes)
{
    for (size_t i = 0; i < changes->vars.count; i++) {
        const char *entry = changes->vars.items[i];
        AUTO(free) char *name = xstrndup(entry, strcspn(entry, "="));
        env_set(env, name, entry + strlen(name) + 1);
    }
}

void env_set_number(struct env *env, const char *name, long long value)
{
    char text[24];

    snprintf(text, sizeof(text), "%lld", value);
    env_set(env, name, text);
}

/* FNV-1a, with zero for a variable that is not set. */
static uint32_t hash_value(const char *value)
{
    if (!value)
        return 0;
    uint32_t hash = 2166136261U;
    for (; *value; value++)
        hash = (hash ^ (unsigned char)*value) * 16777619U;
    return hash;
}

void env_write_undo(struct env *env)
{
    AUTO(buffer) struct buffer note = {0};

    for (size_t i = 0; i < env->earlier.count; i++) {
        const char *entry = env->earlier.items[i];
        buffer_add_digits(&note, hash_value(env_get(env, entry)), 16);
        buffer_add_text(&note, ",");
        buffer_add_digits(&note, strlen(entry), 10);
        buffer_add_text(&note, ":");
        buffer_add_text(&note, entry);
        buffer_add_text(&note, " ");
    }
    env->recording = false;
    env_set(env, UNDO_NAME, buffer_string(&note));
}

void env_undo(struct env *env)
{
    const char *value = env_get(env, UNDO_NAME);
    if (!value)
        return;
    AUTO(free) char *note = xstrdup(value);
    env_unset(env, UNDO_NAME);

    for (char *next = note; *next;) {
        unsigned long hash = strtoul(next, &next, 16);
        if (*next++ != ',')
            return;
        size_t size = strtoul(next, &next, 10);
        if (*next++ != ':' || size == 0 || strnlen(next, size) < size)
            return;
        AUTO(free) char *entry = xstrndup(next, size);
        next += size;

        if (hash != hash_value(env_get(env, entry)))
            continue;
        env_unset(env, entry);
        if (strchr(entry, '='))
            strv_take(&env->vars, STEAL(entry));
    }
}

const char *getenv_or(const char *name, const char *fallback)
{
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}
