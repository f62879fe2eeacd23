#include "check.h"

#include "common/pmi/line.h"
#include "seeded.h"

static void words_come_in_any_order_with_any_blanks(void **state)
{
    char text[] = "  key=a=b\t cmd=get empty= ";
    struct pmi_line line;

    assert_true(pmi_line_parse(&line, text));
    assert_string_equal(pmi_line_get(&line, "cmd"), "get");
    assert_string_equal(pmi_line_get(&line, "key"), "a=b");
    assert_string_equal(pmi_line_get(&line, "empty"), "");
    assert_null(pmi_line_get(&line, "value"));
}

static void a_value_runs_to_the_end_of_the_line(void **state)
{
    char text[] = "cmd=put value= two words key=a ";
    struct pmi_line line;

    assert_true(pmi_line_parse(&line, text));
    assert_string_equal(pmi_line_get(&line, "value"), " two words key=a ");
    assert_null(pmi_line_get(&line, "key"));
}

static void a_name_may_hold_spaces(void **state)
{
    char text[] = "port=a b service=c  d=e cmd=publish_name";
    struct pmi_line line;

    assert_true(pmi_line_parse(&line, text));
    assert_string_equal(pmi_line_get(&line, "port"), "a b");
    assert_string_equal(pmi_line_get(&line, "service"), "c  d=e");
    assert_string_equal(pmi_line_get(&line, "cmd"), "publish_name");
}

static void a_bare_word_is_refused_and_those_before_it_kept(void **state)
{
    char text[] = "cmd=get key", body[] = "cmd=get;key;";
    struct pmi_line line;

    assert_false(pmi_line_parse(&line, text));
    assert_string_equal(pmi_line_get(&line, "cmd"), "get");
    assert_false(pmi_line_parse_pmi2(&line, body));
    assert_string_equal(pmi_line_get(&line, "cmd"), "get");
}

static void a_pmi2_length_is_padded_on_either_side(void **state)
{
    assert_int_equal(pmi_line_pmi2_size("    42"), 42);
    assert_int_equal(pmi_line_pmi2_size("42    "), 42);
    assert_int_equal(pmi_line_pmi2_size("9999999"), PMI2_BODY_MAX);
    assert_int_equal(pmi_line_pmi2_size("   -42"), -1);
    assert_int_equal(pmi_line_pmi2_size("4 2   "), -1);
    assert_int_equal(pmi_line_pmi2_size("      "), -1);
}

static void pmi2_carries_any_value(void **state)
{
    for (int i = 0; i < ROUNDS; i++) {
        char value[8] = "";
        struct pmi_line line;

        for (int k = pick(0, 7); k > 0; k--)
            value[k - 1] = ";;= \na"[pick(0, 5)];
        AUTO(free) char *escaped = text_replace(value, ";", ";;");
        AUTO(free) char *body = xasprintf("a=%s;b=%s;", escaped, escaped);
        assert_true(pmi_line_parse_pmi2(&line, body));
        assert_string_equal(pmi_line_get(&line, "a"), value);
        assert_string_equal(pmi_line_get(&line, "b"), value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_come_in_any_order_with_any_blanks),
        cmocka_unit_test(a_value_runs_to_the_end_of_the_line),
        cmocka_unit_test(a_name_may_hold_spaces),
        cmocka_unit_test(a_bare_word_is_refused_and_those_before_it_kept),
        cmocka_unit_test(a_pmi2_length_is_padded_on_either_side),
        cmocka_unit_test(pmi2_carries_any_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
