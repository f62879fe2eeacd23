#include "check.h"
#include "seeded.h"

#include <signal.h>

#include "common/base/text.h"

static void a_number_must_be_whole_and_in_range(void **state)
{
    static const struct example examples[] = {
        {"", "not a whole number"},   {" 1", "not a whole number"},
        {"1x", "not a whole number"}, {"1.5", "not a whole number"},
        {"-6", "the least is -5"},    {"11", "the limit is 10"},
    };
    int64_t value;

    assert_ok(text_to_int("-5", -5, 10, &value, &err));
    assert_true(value == -5);
    assert_ok(text_to_int("010", -5, 10, &value, &err));
    assert_int_equal(value, 10);
    FOREACH (each, examples)
        assert_refused(text_to_int(each->input, -5, 10, &value, &err),
                       each->result);
    assert_refused(
        text_to_int("9223372036854775808", 0, INT64_MAX, &value, &err),
        "too large");
}

static void a_size_may_have_a_suffix(void **state)
{
    static const struct {
        const char *text;
        int64_t bytes;
    } sizes[] = {{"0", 0},          {"2k", 2000},    {"2K", 2048},
                 {"1.5M", 3 << 19}, {"1G", 1 << 30}, {"1T", 1LL << 40}};
    static const char *const bad[] = {"",    "K",   "-1",  "1KB",
                                      "nan", "inf", "1e30"};
    int64_t bytes;

    FOREACH (each, sizes) {
        assert_ok(text_to_size(each->text, &bytes, &err));
        assert_int_equal(bytes, each->bytes);
    }
    FOREACH (each, bad)
        assert_refused(text_to_size(*each, &bytes, &err), "is not a size");
}

static void a_signal_is_a_number_or_a_name(void **state)
{
    static const char *const good[] = {"15", "TERM", "SIGTERM", "sigterm"};
    static const char *const bad[] = {"", "0", "-9", "999", "SIG", "TERMINATE"};

    FOREACH (each, good) {
        int signum = 0;
        assert_ok(text_to_signal(*each, &signum, &err));
        assert_int_equal(signum, SIGTERM);
    }
    FOREACH (each, bad)
        assert_refused(text_to_signal(*each, &(int){0}, &err), "not a signal");
}

static void a_replacement_is_not_searched_again(void **state)
{
    assert_text(text_replace("a.b.", ".", ".."), "a..b..");
    assert_text(text_replace("aaa", "aa", ""), "a");
}

static void each_byte_that_is_not_utf8_is_replaced(void **state)
{
    static const struct example examples[] = {
        {"é€🚹\n", "é€🚹\n"},
        {"caf\xe9", "caf\uFFFD"},
        {"\xe2\x82", "\uFFFD\uFFFD"},                     /* cut short */
        {"\xc0\xaf", "\uFFFD\uFFFD"},                     /* overlong */
        {"\xed\xa0\x80", "\uFFFD\uFFFD\uFFFD"},           /* a surrogate */
        {"\xf4\x90\x80\x80", "\uFFFD\uFFFD\uFFFD\uFFFD"}, /* too high */
    };
    FOREACH (each, examples)
        assert_text(text_to_utf8(each->input), each->result);
    assert_false(text_is_utf8("a\0", 2));
}

static void printable_text_has_no_control_characters(void **state)
{
    assert_text(text_printable("é\033[0m\r\n\x7f\xc2\x9b"), "é?[0m????");
    /* A line separator, an override and an isolate, each with its end. */
    assert_text(text_printable("\u2028\u202e\u202c\u2067\u2069‧שלום"),
                "?????‧שלום");
}

static void we_agree_with_jansson_on_what_is_utf8(void **state)
{
    for (int round = 0; round < 20 * ROUNDS; round++) {
        char text[5] = {(char)pick(0x70, 0xff)};
        for (int i = pick(0, 3); i > 0; i--)
            text[i] = (char)pick(0x7c, 0xc3);
        AUTO(json) json_t *json = json_string(text);
        assert_int_equal(text_is_utf8(text, strlen(text)), json != NULL);
    }
}

static void base64_is_the_padded_kind_of_rfc4648(void **state)
{
    static const struct example examples[] = {{"", ""},
                                              {"f", "Zg=="},
                                              {"fo", "Zm8="},
                                              {"foobar", "Zm9vYmFy"},
                                              {"\xfb\xff", "+/8="}};

    FOREACH (each, examples) {
        AUTO(blob) struct blob *read =
            text_from_base64(each->result, strlen(each->result));
        assert_non_null(read);
        assert_string_equal(blob_data(read), each->input);
        assert_text(text_to_base64(each->input, strlen(each->input)),
                    each->result);
    }
    assert_null(text_from_base64("Zg", 2));
    assert_null(text_from_base64("Zg==!", 5));
}

static void a_typo_leads_to_the_closest_name(void **state)
{
    const char *names[] = {"job", "jobs", "submit", "cpu-affinity", NULL};

    assert_string_equal(text_closest("sumbit", names), "submit");
    assert_string_equal(text_closest("jobz", names), "job");
    assert_string_equal(text_closest("JOBS", names), "jobs");
    assert_string_equal(text_closest("cpu_afinity", names), "cpu-affinity");
    assert_null(text_closest("frob", names));
    assert_null(text_closest("", names));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_number_must_be_whole_and_in_range),
        cmocka_unit_test(a_size_may_have_a_suffix),
        cmocka_unit_test(a_signal_is_a_number_or_a_name),
        cmocka_unit_test(a_replacement_is_not_searched_again),
        cmocka_unit_test(a_typo_leads_to_the_closest_name),
        cmocka_unit_test(each_byte_that_is_not_utf8_is_replaced),
        cmocka_unit_test(printable_text_has_no_control_characters),
        cmocka_unit_test(we_agree_with_jansson_on_what_is_utf8),
        cmocka_unit_test(base64_is_the_padded_kind_of_rfc4648),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
