#include "common/format/delta.h"

json_t *delta_encode(json_t *before, json_t *after)
{
    json_t *delta = json_object(), *value;
    size_t kept = 0;
    const char *key;

    json_object_foreach (after, key, value) {
        json_t *old = json_object_get(before, key);
        kept += old != NULL;
        if (!json_equal(old, value))
            json_object_set_nocheck(delta, key, value);
    }
    if (kept == json_object_size(before))
        return delta;
    json_object_foreach (before, key, value)
        if (!json_object_get(after, key))
            json_object_set_nocheck(delta, key, json_null());
    return delta;
}

void delta_apply(json_t **object, json_t *delta)
{
    const char *key;
    json_t *value;

    if (!*object || (*object)->refcount > 1) {
        AUTO(json) json_t *shared = *object;
        *object = shared ? json_copy(shared) : json_object();
    }
    json_object_foreach (delta, key, value) {
        if (json_is_null(value))
            json_object_del(*object, key);
        else
            json_object_set_nocheck(*object, key, value);
    }
}
