#include "check.h"

#include "common/format/delta.h"

static void only_what_differs_is_in_a_delta(void **state)
{
    AUTO(json) json_t *before = parse("{'same':{'a':1},'new':1,'gone':2}");
    AUTO(json) json_t *after = parse("{'same':{'a':1},'new':2,'more':3}");

    assert_json(delta_encode(before, after), "{'new':2,'more':3,'gone':null}");
    assert_json(delta_encode(after, after), "{}");
    assert_json(delta_encode(NULL, after), "{'same':{'a':1},'new':2,'more':3}");
}

static void applying_one_leaves_a_kept_object_alone(void **state)
{
    AUTO(json) json_t *first = parse("{'a':1,'b':2}");
    AUTO(json) json_t *second = parse("{'a':null,'c':3}");
    json_t *object = NULL;

    delta_apply(&object, first);
    json_t *kept = json_incref(object);
    delta_apply(&object, second);
    assert_json(object, "{'b':2,'c':3}");
    assert_json(kept, "{'a':1,'b':2}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_differs_is_in_a_delta),
        cmocka_unit_test(applying_one_leaves_a_kept_object_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
