/* check.h - cmocka, and assertions in the terms of our error convention.
 * Include it first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* error.h has its own */

#include "common/base/alloc.h"
#include "common/base/json.h"
#include "common/base/strv.h"
#include "common/base/text.h"
#include "common/format/idset.h"

/* Pass &err to the call under test, and the assertions below will read it. */
static struct error err;

#define HERE __FILE__, __LINE__

#define assert_contains(text, part) check_contains(text, part, HERE)

/* For calls that fail with -1, and then for those that fail with NULL. */
#define assert_ok(call) check_ok((call) >= 0, HERE)
#define assert_refused(call, why) check_refused((call) < 0, why, HERE)
#define assert_made(call) check_ok((call) != NULL, HERE)
#define assert_not_made(call, why) check_refused((call) == NULL, why, HERE)

/* Frees text. */
#define assert_text(text, expected) check_text(text, expected, HERE)

/* Takes json.  expected is as parse() reads it. */
#define assert_json(json, expected) check_json(json, expected, HERE)

#define assert_ids(set, expected) assert_text(idset_encode(set), expected)

/* cmocka's own comparison has only a float's precision. */
#define assert_near(a, b)                                                      \
    assert_true((a) == (b) || __builtin_fabs((a) - (b)) < 1e-6)

/* Runs the body with `each` pointing to one element after another. */
#define FOREACH(each, array)                                                   \
    for (__typeof__(&(array)[0]) each = (array);                               \
         each < (array) + ARRAY_SIZE(array); each++)

/* A test that runs between the set_up and the tear_down of its file. */
#define FRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

/* A row of a table: an input, and what comes of it. */
struct example {
    const char *input, *result;
};

static inline void check_contains(const char *text, const char *part,
                                  const char *file, int line)
{
    _assert_string_equal(strstr(text, part) ? part : text, part, file, line);
}

static inline void check_ok(bool ok, const char *file, int line)
{
    _assert_string_equal(ok ? "success" : err.text, "success", file, line);
}

static inline void check_refused(bool refused, const char *why,
                                 const char *file, int line)
{
    check_contains(refused ? err.text : "(accepted)", why, file, line);
    err.text[0] = '\0';
}

static inline void check_text(char *text, const char *expected,
                              const char *file, int line)
{
    _assert_string_equal(text ? text : "(null)", expected, file, line);
    free(text);
}

/* Reads JSON that is written with ' for ". */
static inline json_t *parse(const char *text)
{
    AUTO(free) char *quoted = text_replace(text, "'", "\"");
    json_t *json = json_loads(quoted, JSON_DECODE_ANY, NULL);

    assert_string_equal(json ? text : "(not JSON)", text);
    return json;
}

static inline void check_json(json_t *json, const char *expected,
                              const char *file, int line)
{
    AUTO(json) json_t *got = json, *wanted = parse(expected);

    if (!json_equal(got, wanted))
        check_text(got ? json_print(got) : NULL, expected, file, line);
}

static inline struct idset ids(const char *text)
{
    struct idset set = {0};

    assert_ok(idset_decode(&set, text, &err));
    return set;
}
