#include "check.h"

#include "common/base/buffer.h"
#include "common/format/slice.h"

static void assert_takes(const char *text, const char *expected)
{
    static const char letters[] = "abcde";
    AUTO(buffer) struct buffer taken = {0};
    struct slice slice;
    int64_t index;

    assert_ok(slice_decode(&slice, text, &err));
    int64_t reach = slice_reach(&slice);
    int64_t length = reach >= 0 && reach < 5 ? reach : 5;
    for (int64_t n = 0; slice_index(&slice, length, n, &index); n++)
        buffer_append(&taken, letters + index, 1);
    assert_string_equal(buffer_string(&taken), expected);
}

static void a_slice_takes_what_it_would_in_python(void **state)
{
    assert_takes("[:]", "abcde");
    assert_takes("[:2]", "ab");
    assert_takes("[1:99]", "bcde");
    assert_takes("[-1:]", "e");
    assert_takes("[-99:-3]", "ab");
    assert_takes("[3:1]", "");
    assert_takes("[:4:2]", "ac");
    assert_takes("[::-1]", "edcba");
    assert_takes("[3:0:-2]", "db");
    assert_takes("[99:-99:-3]", "eb");
}

static void anything_else_is_refused(void **state)
{
    static const char *const texts[] = {"",      "[]",   "[1]",      "1:2",
                                        "[::0]", "[a:]", "[1:2:3:4]"};
    struct slice slice;

    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        assert_refused(slice_decode(&slice, texts[i], &err), "is not a slice");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slice_takes_what_it_would_in_python),
        cmocka_unit_test(anything_else_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
