/* jansson keeps no positions, so once it has accepted a text, a second pass
 * over it finds the line of each key. */

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/json.h"
#include "configreader/parse.h"

struct scan {
    const char *at, *end;
    int line;
    json_t *lines;
};

/* Skips blanks and separators, and returns what follows them. */
static char peek(struct scan *scan)
{
    for (; strchr(" \t\r\n,:", *scan->at); scan->at++)
        scan->line += *scan->at == '\n';
    return *scan->at;
}

static json_t *take_string(struct scan *scan)
{
    json_error_t place;
    json_t *string =
        json_loadb(scan->at, scan->end - scan->at,
                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &place);

    scan->at += place.position;
    return string;
}

static void scan_value(struct scan *scan, const char *path)
{
    char first = peek(scan);

    json_object_set_new(scan->lines, path, json_integer(scan->line));
    if (first == '{') {
        for (scan->at++; peek(scan) != '}';) {
            AUTO(json) json_t *key = take_string(scan);
            AUTO(free) char *inner = xasprintf("%s%s%s", path, *path ? "." : "",
                                               json_string_value(key));
            scan_value(scan, inner);
        }
        scan->at++;
    } else if (first == '[') {
        scan->at++;
        for (int i = 0; peek(scan) != ']'; i++) {
            AUTO(free) char *inner = xasprintf("%s[%d]", path, i);
            scan_value(scan, inner);
        }
        scan->at++;
    } else if (first == '"') {
        json_decref(take_string(scan));
    } else {
        scan->at += strcspn(scan->at, " \t\r\n,]}");
    }
}

json_t *parse_json(const char *text, size_t size, struct parsed *parsed)
{
    json_error_t why;
    AUTO(json) json_t *values =
        json_loadb(text, size, JSON_REJECT_DUPLICATES, &why);

    if (!json_is_object(values)) {
        parsed->line = values ? 1 : why.line;
        snprintf(parsed->why, sizeof(parsed->why), "%s",
                 values ? "a configuration must be a JSON object" : why.text);
        return NULL;
    }
    scan_value(&(struct scan){text, text + size, 1, parsed->lines}, "");
    json_object_del(parsed->lines, "");
    return STEAL(values);
}
