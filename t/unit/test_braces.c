#include "check.h"

#include "common/format/braces.h"

static char *with_inputs(const char *text, const char *first)
{
    return braces_expand_inputs(
        text, &(struct braces_inputs){(const char *[]){first, "two"}, 2, 8});
}

static void the_number_replaces_cc_in_any_layout(void **state)
{
    static const struct example examples[] = {
        {"a{cc}b{cc}", "a12b12"},
        {"{cc:04d}", "0012"},
        {"{cc:4}", "  12"},
        {"{cc:_<4}", "12__"},
        {"{cc:*^5}", "*12**"},
        {"{cc:1}", "12"},
        {"{{id}}.{cc}", "{{id}}.12"},
        {"{\"a\":{\"b\":{cc}}}", "{\"a\":{\"b\":12}}"},
    };
    FOREACH (each, examples)
        assert_text(braces_expand_cc(each->input, 12), each->result);
}

static void other_braces_stay(void **state)
{
    static const char *const texts[] = {
        "${x}", "{print $1}", "{{cc}}",    "{{}}",   "{",       "}",
        "{{",   "{cc",        "{a,b}",     "{1..3}", "${1:-x}", "${cc:-x}",
        "{2}",  "{.x}",       "{cc:9999}", "{{x}",
    };
    FOREACH (each, texts) {
        assert_text(braces_expand_cc(*each, 1), *each);
        assert_text(with_inputs(*each, "one"), *each);
    }
}

static void inputs_are_taken_by_number_or_in_turn(void **state)
{
    assert_text(with_inputs("{1} {0} {seq} {seq1:03}", "one"), "two one 8 009");
    assert_text(with_inputs("{} {} {}", "one"), "one two one");
    assert_text(with_inputs("{0:5}|{cc}", "one"), "one  |{cc}");
    assert_text(with_inputs("{}", "{1}"), "{1}");
}

static void a_path_is_taken_apart_as_python_does(void **state)
{
    static const struct example examples[] = {
        {"d/x.tar.gz", "d/x.tar|x.tar.gz|x.tar|d"},
        {".rc", ".rc|.rc|.rc|"},
        {"d.e/f", "d.e/f|f|f|d.e"},
        {"a/", "a/|||a"},
        {"/x", "/x|x|x|/"},
    };
    FOREACH (each, examples)
        assert_text(with_inputs("{0.%}|{0./}|{0./%}|{0.//}", each->input),
                    each->result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_number_replaces_cc_in_any_layout),
        cmocka_unit_test(other_braces_stay),
        cmocka_unit_test(inputs_are_taken_by_number_or_in_turn),
        cmocka_unit_test(a_path_is_taken_apart_as_python_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
