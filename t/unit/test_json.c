#include "check.h"

#include "common/base/json.h"

static void setting_a_path_makes_objects_on_the_way(void **state)
{
    json_t *object = parse("{'a':{'x':1}}");

    assert_ok(json_path_set(object, "a.b.c", json_integer(2), &err));
    assert_ok(json_path_set(object, "a.x", json_integer(3), &err));
    assert_json(object, "{'a':{'x':3,'b':{'c':2}}}");
}

static void a_path_that_leads_nowhere_gives_null(void **state)
{
    AUTO(json) json_t *object = parse("{'a':{'b':1}}");

    assert_int_equal(json_integer_value(json_path_get(object, "a.b")), 1);
    assert_null(json_path_get(object, "a.b.c"));
    assert_null(json_path_get(object, "x.b"));
    assert_null(json_path_get(NULL, "a"));
}

static void refuses_a_path_that_cannot_be_set(void **state)
{
    static const struct example examples[] = {
        {"", "empty part"},    {".a", "empty part"},
        {"a.", "empty part"},  {"a.b.c", "a.b already has a plain value"},
        {"\xff", "not UTF-8"},
    };
    json_t *object = parse("{'a':{'b':1}}");

    FOREACH (each, examples)
        assert_refused(json_path_set(object, each->input, json_array(), &err),
                       each->result);
    assert_json(object, "{'a':{'b':1}}");
}

static void only_a_string_is_plain_without_quotes(void **state)
{
    AUTO(json) json_t *list = parse("['a', 0.1, 1552593348.073045]");

    assert_text(json_to_plain(json_array_get(list, 0)), "a");
    assert_text(json_to_plain(list), "[\"a\",0.1,1552593348.073045]");
}

static void any_bytes_make_a_string(void **state)
{
    assert_json(json_text("caf\xe9"), "'caf\uFFFD'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(setting_a_path_makes_objects_on_the_way),
        cmocka_unit_test(a_path_that_leads_nowhere_gives_null),
        cmocka_unit_test(refuses_a_path_that_cannot_be_set),
        cmocka_unit_test(only_a_string_is_plain_without_quotes),
        cmocka_unit_test(any_bytes_make_a_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
