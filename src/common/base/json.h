/* json.h - the few things that we add to jansson. */
#pragma once

#include <jansson.h>

#include "common/base/blob.h"
#include "common/base/error.h"

DEFINE_AUTO(json, json_t *, json_decref)

/* json_pack for values known to be good.  Pass users' strings as json_text. */
json_t *xpack(const char *format, ...);

/* A string with U+FFFD for each byte of text that is not UTF-8. */
json_t *json_text(const char *text);

/* json_unpack, whose error says that `what` is malformed and how. */
int json_take_apart(json_t *value, const char *what, struct error *err,
                    const char *format, ...);

/* Fails if text, yet to be parsed, has more values than this.  Each costs up to
 * 300 bytes and a microsecond, though it may take 2 bytes to write. */
enum { JSON_MAX_VALUES = 1 << 20 };
int json_check_size(const struct blob *text, struct error *err);

/* Compact text on one line.  Timestamps keep their microseconds. */
char *json_print(const json_t *value);
struct blob *json_print_blob(const json_t *value);

/* The same in ASCII, since a terminal may obey the controls beyond it. */
char *json_print_ascii(const json_t *value);

/* A string as it is, and anything else printed.  The caller frees it. */
char *json_to_plain(const json_t *value);

/* Looks up "a.b.c"; NULL if it is not there. */
json_t *json_path_get(const json_t *object, const char *path);

/* The value there, borrowed; 0 or "" if it has none of that type. */
json_int_t json_integer_at(const json_t *object, const char *path);
double json_number_at(const json_t *object, const char *path);
const char *json_string_at(const json_t *object, const char *path);

/* Sets "a.b.c", making objects on the way.  Takes value, even on failure. */
int json_path_set(json_t *object, const char *path, json_t *value,
                  struct error *err);

/* Optional: seeds the hash of objects, more quickly than jansson would. */
void json_seed(void);
