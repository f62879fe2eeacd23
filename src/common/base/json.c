#include "common/base/json.h"

#include <assert.h>
#include <sys/random.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

void json_seed(void)
{
    size_t seed;

    if (getrandom(&seed, sizeof(seed), GRND_NONBLOCK) > 0)
        json_object_seed(seed);
}

json_t *xpack(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *value = json_vpack_ex(NULL, 0, format, args);
    va_end(args);
    assert(value);
    return value;
}

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    AUTO(free) char *repaired = text_to_utf8(text);
    return json_string(repaired);
}

int json_take_apart(json_t *value, const char *what, struct error *err,
                    const char *format, ...)
{
    json_error_t why;
    va_list args;
    va_start(args, format);
    int result = json_vunpack_ex(value, &why, 0, format, args);
    va_end(args);
    return result < 0 ? fail(err, "malformed %s: %s", what, why.text) : 0;
}

static char *print(const json_t *value, size_t flags)
{
    char *text = json_dumps(value, flags | JSON_COMPACT | JSON_ENCODE_ANY |
                                       JSON_REAL_PRECISION(16));
    assert(text);
    return text;
}

char *json_print(const json_t *value)
{
    return print(value, 0);
}

char *json_print_ascii(const json_t *value)
{
    return print(value, JSON_ENSURE_ASCII);
}

struct blob *json_print_blob(const json_t *value)
{
    AUTO(free) char *text = json_print(value);
    return blob_create(text, strlen(text));
}

char *json_to_plain(const json_t *value)
{
    return json_is_string(value) ? xstrdup(json_string_value(value))
                                 : json_print(value);
}

json_t *json_path_get(const json_t *object, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1)
        object = json_object_getn(object, path, dot - path);
    return json_object_get(object, path);
}

json_int_t json_integer_at(const json_t *object, const char *path)
{
    return json_integer_value(json_path_get(object, path));
}

double json_number_at(const json_t *object, const char *path)
{
    return json_number_value(json_path_get(object, path));
}

const char *json_string_at(const json_t *object, const char *path)
{
    return json_string_value(json_path_get(object, path)) ?: "";
}

int json_path_set(json_t *object, const char *path, json_t *value,
                  struct error *err)
{
    AUTO(json) json_t *taken = value;

    if (!text_is_utf8(path, strlen(path)))
        return fail(err, "the key '%s' is not UTF-8", path);
    for (const char *key = path;;) {
        size_t size = strcspn(key, ".");
        if (size == 0)
            return fail(err, "the key '%s' has an empty part", path);
        if (!key[size])
            return json_object_set(object, key, taken);
        if (!json_object_getn(object, key, size))
            json_object_setn_new(object, key, size, json_object());
        object = json_object_getn(object, key, size);
        if (!json_is_object(object))
            return fail(err, "cannot set %s: %.*s already has a plain value",
                        path, (int)(key + size - path), path);
        key += size + 1;
    }
}

/* The quote that ends the string which starts at `start`, or the NUL. */
static const char *end_of_string(const char *start)
{
    const char *c = start + 1;

    while (*(c += strcspn(c, "\"\\")) == '\\')
        c += c[1] ? 2 : 1;
    return c;
}

int json_check_size(const struct blob *text, struct error *err)
{
    size_t values = 0;

    if (blob_size(text) <= JSON_MAX_VALUES)
        return 0;
    for (const char *c = text->data; *(c += strcspn(c, "\",[{")); c += *c != 0)
        if (*c == '"')
            c = end_of_string(c);
        else if (++values > JSON_MAX_VALUES)
            return fail_code(err, E2BIG,
                             "the JSON has too many values (the limit is %d)",
                             JSON_MAX_VALUES);
    return 0;
}
