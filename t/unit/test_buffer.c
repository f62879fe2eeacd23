#include "check.h"
#include "seeded.h"

#include <sys/param.h>

#include "common/base/buffer.h"

static void a_zeroed_one_is_an_empty_string(void **state)
{
    struct buffer buf = {0};
    assert_text(buffer_finish(&buf), "");
}

static void finishing_gives_what_is_unconsumed_and_clears(void **state)
{
    struct buffer buf = {0};

    buffer_printf(&buf, "%s-%d", "node", 12);
    buffer_consume(&buf, 2);
    assert_text(buffer_finish(&buf), "de-12");
    assert_int_equal(buf.size, 0);
}

static void reading_appends_no_more_than_was_asked(void **state)
{
    AUTO(buffer) struct buffer buf = {0};
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], "hello", 5), 5);
    close(ends[1]);
    assert_int_equal(buffer_read(&buf, ends[0], 3), 3);
    assert_int_equal(buffer_read(&buf, ends[0], 99), 2);
    assert_int_equal(buffer_read(&buf, ends[0], 99), 0);
    close(ends[0]);
    assert_int_equal(buffer_read(&buf, -1, 99), -1);
    assert_string_equal(buffer_string(&buf), "hello");
}

static void bytes_leave_in_the_order_that_they_came(void **state)
{
    static char stream[ROUNDS * 200];
    AUTO(buffer) struct buffer buf = {0};
    int added = 0, consumed = 0;

    pick_bytes(stream, sizeof(stream));
    for (int round = 0; round < ROUNDS; round++) {
        int size = pick(0, 200);
        buffer_append(&buf, stream + added, size);
        added += size;
        assert_int_equal(buf.size, added - consumed);
        assert_memory_equal(buf.data, stream + consumed, buf.size);
        size = pick(0, MIN(220, added - consumed));
        buffer_consume(&buf, size);
        consumed += size;
    }
}

static void numbers_are_added_as_printf_would(void **state)
{
    struct buffer buf = {0};

    buffer_add_digits(&buf, 0, 10);
    buffer_add_text(&buf, " ");
    buffer_add_digits(&buf, UINT64_MAX, 10);
    buffer_add_text(&buf, " ");
    buffer_add_digits(&buf, 0xbeef, 16);
    assert_text(buffer_finish(&buf), "0 18446744073709551615 beef");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_added_as_printf_would),
        cmocka_unit_test(a_zeroed_one_is_an_empty_string),
        cmocka_unit_test(finishing_gives_what_is_unconsumed_and_clears),
        cmocka_unit_test(reading_appends_no_more_than_was_asked),
        cmocka_unit_test(bytes_leave_in_the_order_that_they_came),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
