/* json_text.c - the part of json.h that turns text into values and back.
 *
 * jansson takes 30 ns for each byte of a string, either way, so a file in a
 * jobspec or a value in the KVS would hold a broker's loop for seconds.  Here
 * strings are copied in runs, and jansson does the rest. */
#include "common/base/json.h"

#include <assert.h>

#include "common/base/buffer.h"
#include "common/base/text.h"

enum { LONG_BYTES = 1024 };

#define CONTROLS                                                               \
    "\1\2\3\4\5\6\7\b\t\n\v\f\r\16\17\20\21\22\23\24\25\26\27\30\31\32\33\34"  \
    "\35\36\37"

/* Reading */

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

/* Moves each long value with no escapes to `lifted`.  What stands in for it is
 * a NUL, which no other string can hold, and its index. */
static void lift_strings(struct buffer *rest, json_t *lifted, const char *text)
{
    const char *end;

    for (const char *c = text;
         (c = strchr(c, '"')) && *(end = end_of_string(c)); c = end + 1) {
        size_t size = end - (c + 1);
        if (size < LONG_BYTES || strcspn(c + 1, CONTROLS "\"\\") < size ||
            end[1 + strspn(end + 1, " \t\r\n")] == ':' ||
            json_array_append_new(lifted, json_stringn(c + 1, size)) < 0)
            continue;
        buffer_append(rest, text, c - text);
        buffer_printf(rest, "\"\\u0000%zu\"", json_array_size(lifted) - 1);
        text = end + 1;
    }
    buffer_append(rest, text, strlen(text));
}

/* Returns what belongs in the place of value, borrowed. */
static json_t *put_back(json_t *value, const json_t *lifted)
{
    const char *text = json_string_value(value);

    if (json_string_length(value) > 0 && !*text)
        return json_array_get(lifted, strtoul(text + 1, NULL, 10));
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_set(value, i, put_back(json_array_get(value, i), lifted));
    for (void *at = json_object_iter(value); at;
         at = json_object_iter_next(value, at))
        json_object_iter_set(value, at,
                             put_back(json_object_iter_value(at), lifted));
    return value;
}

json_t *json_read(const char *text, json_error_t *why)
{
    if (strnlen(text, LONG_BYTES) < LONG_BYTES || strstr(text, "\\u0000"))
        return json_loads(text, 0, why);

    AUTO(buffer) struct buffer rest = {0};
    AUTO(json) json_t *lifted = json_array();
    lift_strings(&rest, lifted, text);
    json_t *value = json_loads(buffer_string(&rest), JSON_ALLOW_NUL, why);
    return json_array_size(lifted) ? put_back(value, lifted) : value;
}

/* Writing */

/* JSON allows U+007F to U+009F as they are, but a terminal takes U+009B for
 * ESC [. */
static void write_string(struct buffer *out, const char *text, size_t size)
{
    static const char named[] = "\"\\\b\f\n\r\t", names[] = "\"\\bfnrt",
                      hex[] = "0123456789ABCDEF";
    const char *end = text + size;

    buffer_append(out, "\"", 1);
    for (const char *c = text; c < end; c++) {
        uint8_t code = *c;
        if (code >= ' ' && code != '"' && code != '\\' && code != 0x7f &&
            (code != 0xc2 || (uint8_t)c[1] > 0x9f))
            continue;
        buffer_append(out, text, c - text);
        if (code == 0xc2)
            code = *++c;
        text = c + 1;
        const char *name = code ? strchr(named, code) : NULL;
        if (name)
            buffer_append(out, (char[]){'\\', names[name - named]}, 2);
        else
            buffer_append(
                out,
                (char[]){'\\', 'u', '0', '0', hex[code / 16], hex[code % 16]},
                6);
    }
    buffer_append(out, text, end - text);
    buffer_append(out, "\"", 1);
}

static void write_value(struct buffer *out, const json_t *value)
{
    const char *key;
    size_t size, count = 0;
    json_t *member;
    char text[32];

    if (json_is_string(value)) {
        write_string(out, json_string_value(value), json_string_length(value));
    } else if (json_is_array(value)) {
        buffer_append(out, "[", 1);
        json_array_foreach (value, count, member) {
            buffer_append(out, ",", count > 0);
            write_value(out, member);
        }
        buffer_append(out, "]", 1);
    } else if (json_is_object(value)) {
        buffer_append(out, "{", 1);
        json_object_keylen_foreach ((json_t *)value, key, size, member) {
            buffer_append(out, ",", count++ > 0);
            write_string(out, key, size);
            buffer_append(out, ":", 1);
            write_value(out, member);
        }
        buffer_append(out, "}", 1);
    } else if (json_is_integer(value)) {
        size = snprintf(text, sizeof(text), "%lld", json_integer_value(value));
        buffer_append(out, text, size);
    } else {
        size = json_dumpb(value, text, sizeof(text),
                          JSON_ENCODE_ANY | JSON_REAL_PRECISION(16));
        assert(size > 0 && size <= sizeof(text));
        buffer_append(out, text, size);
    }
}

char *json_print(const json_t *value)
{
    struct buffer out = {0};

    write_value(&out, value);
    return buffer_finish(&out);
}

struct blob *json_print_blob(const json_t *value)
{
    AUTO(buffer) struct buffer out = {0};

    write_value(&out, value);
    return blob_create(out.data, out.size);
}
