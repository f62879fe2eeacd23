/* parse.h - turns the text of a configuration into values, and notes the line
 * on which each key stands.  C++ reads this header too. */
#pragma once

#include <jansson.h>

#ifdef __cplusplus
extern "C" {
#endif

struct parsed {
    json_t *lines; /* the caller's object; gets {"a.b[0].c": LINE, ...} */
    /* On failure: */
    int line;
    char why[256];
};

/* Each returns a new object, or NULL. */
json_t *parse_toml(const char *text, size_t size, struct parsed *parsed);
json_t *parse_json(const char *text, size_t size, struct parsed *parsed);

#ifdef __cplusplus
}
#endif
