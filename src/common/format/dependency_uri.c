#include "common/format/dependency_uri.h"

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"

/* A value that is a number is taken as one. */
static int decode_query(json_t *object, const char *query, struct error *err)
{
    AUTO(strv) struct strv pairs = {0};

    strv_split(&pairs, query, "&;");
    for (size_t i = 0; i < pairs.count; i++) {
        char *value = pairs.items[i];
        const char *key = strsep(&value, "=");
        if (!value || !*key)
            return fail(err, "'?%s' is not a list of KEY=VALUE", query);
        AUTO(json) json_t *number = json_loads(value, JSON_DECODE_ANY, NULL);
        json_object_set_new(object, key,
                            json_is_number(number) ? STEAL(number)
                                                   : json_string(value));
    }
    return 0;
}

static int decode_one(json_t *list, const char *text, struct error *err)
{
    AUTO(free) char *copy = xstrdup(text);
    AUTO(strv) struct strv values = {0};
    char *query = copy, *value = strsep(&query, "?");
    const char *scheme = strsep(&value, ":");

    if (!*scheme)
        return fail(err, "'%s' has no scheme (write it like afterok:JOBID)",
                    text);
    if (!text_after(scheme, "after"))
        strv_add(&values, value ? value : "");
    else if (value)
        strv_split(&values, value, ":");
    if (values.count == 0)
        return fail(err, "'%s' names no job (write it like %s:JOBID)", text,
                    scheme);
    for (size_t i = 0; i < values.count; i++) {
        json_t *object =
            xpack("{s:s s:s}", "scheme", scheme, "value", values.items[i]);
        json_array_append_new(list, object);
        if (query && decode_query(object, query, err) < 0)
            return -1;
    }
    return 0;
}

int dependency_uri_decode(json_t *list, const char *text, struct error *err)
{
    AUTO(strv) struct strv uris = {0};

    if (!text_is_utf8(text, strlen(text)))
        return fail(err, "'%s' is not UTF-8", text);
    /* A job id has no comma, but another scheme's value may. */
    if (text_after(text, "after") || text_after(text, "singleton,"))
        strv_split(&uris, text, ",");
    else
        strv_add(&uris, text);
    for (size_t i = 0; i < uris.count; i++)
        if (decode_one(list, uris.items[i], err) < 0)
            return -1;
    return 0;
}
