#include "check.h"

#include "common/pmi/line.h"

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

static void refuses_a_bare_word_and_too_many_words(void **state)
{
    char bare[] = "cmd=get key";
    char many[] = "a= b= c= d= e= f= g= h= i= j= k= l= m= n= o= p= q=";
    struct pmi_line line;

    assert_false(pmi_line_parse(&line, bare));
    assert_false(pmi_line_parse(&line, many));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_come_in_any_order_with_any_blanks),
        cmocka_unit_test(a_value_runs_to_the_end_of_the_line),
        cmocka_unit_test(refuses_a_bare_word_and_too_many_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
