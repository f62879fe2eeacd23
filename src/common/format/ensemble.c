#include "common/format/ensemble.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

void ensemble_make_blind(json_t *jobspec)
{
    json_path_set(jobspec, "attributes.system.ensemble.blind", json_true(),
                  NULL);
}

bool ensemble_is_blind(const struct jobspec *jobspec)
{
    return json_is_true(json_path_get(jobspec->system, "ensemble.blind"));
}

bool ensemble_has_notes(const struct jobspec *jobspec)
{
    return json_object_get(jobspec->system, "ensemble") != NULL;
}

static bool is_key(const json_t *path, size_t index, const char *key)
{
    const char *given = json_string_value(json_array_get(path, index));
    return given && streq(given, key);
}

/* Whatever decides when and where a job runs is read once for all copies. */
static bool may_vary(const json_t *path)
{
    return is_key(path, 0, "user") || is_key(path, 1, "job") ||
           is_key(path, 1, "cwd") || is_key(path, 1, "environment") ||
           is_key(path, 1, "shell");
}

/* Adds to paths those at or below path where the number explains a change. */
static bool compare(json_t *model, json_t *copy, int cc, json_t *path,
                    json_t *paths)
{
    const char *key;
    json_t *value;

    if (json_equal(model, copy))
        return true;
    if (json_is_string(model) && json_is_string(copy)) {
        AUTO(free) char *own = jobspec_expand_cc(json_string_value(model), cc);
        json_array_append_new(paths, json_copy(path));
        return may_vary(path) && streq(own, json_string_value(copy));
    }
    if (!json_is_object(model) || !json_is_object(copy) ||
        json_object_size(model) != json_object_size(copy))
        return false;
    json_object_foreach (model, key, value) {
        json_array_append_new(path, json_string(key));
        if (!compare(value, json_object_get(copy, key), cc, path, paths))
            return false;
        json_array_remove(path, json_array_size(path) - 1);
    }
    return true;
}

bool ensemble_note_variation(json_t *model, json_t *copy, int cc)
{
    AUTO(json) json_t *path = json_array();
    AUTO(json) json_t *paths = json_array();

    if (!compare(json_object_get(model, "attributes"),
                 json_object_get(copy, "attributes"), cc, path, paths))
        return false;
    return json_array_size(paths) == 0 ||
           json_path_set(model, "attributes.system.ensemble.vary", STEAL(paths),
                         NULL) == 0;
}

/* Follows the path's keys from this index on.  NULL if they lead nowhere. */
static json_t *follow(json_t *json, const json_t *path, size_t index)
{
    for (; index < json_array_size(path); index++)
        json = json_object_get(json,
                               json_string_value(json_array_get(path, index)));
    return json;
}

void ensemble_expand(json_t *attributes, int cc)
{
    json_t *paths = json_path_get(attributes, "system.ensemble.vary"), *path;
    size_t index;

    json_array_foreach (paths, index, path) {
        json_t *string = follow(attributes, path, 0);
        if (!json_is_string(string) || !may_vary(path))
            continue;
        AUTO(free) char *own = jobspec_expand_cc(json_string_value(string), cc);
        json_string_set(string, own);
    }
    json_object_del(json_object_get(attributes, "system"), "ensemble");
}

char *ensemble_string(const struct jobspec *jobspec, const char *path, int cc)
{
    json_t *paths = json_path_get(jobspec->system, "ensemble.vary"), *each;
    json_t *string = json_path_get(jobspec->system, path);
    size_t index;

    if (!json_is_string(string))
        return NULL;
    json_array_foreach (paths, index, each)
        if (is_key(each, 0, "system") && may_vary(each) &&
            follow(jobspec->system, each, 1) == string)
            return jobspec_expand_cc(json_string_value(string), cc);
    return xstrdup(json_string_value(string));
}
