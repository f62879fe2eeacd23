#include "check.h"
#include "seeded.h"

#include "common/format/output.h"

static void a_record_has_the_documented_bytes(void **state)
{
    static const char expected[] = "\0\0\0\3"               /* size */
                                   "\0\0\1\2"               /* source */
                                   "\3\6"                   /* stream, level */
                                   "\0\0\0\0\0\x16\xe3\x60" /* time */
                                   "hi\n";
    struct output_record record = {OUTPUT_LOG, 258, 6, 1.5, "hi\n", 3};
    AUTO(blob) struct blob *bytes = output_record_encode(&record);

    assert_int_equal(bytes->size, sizeof(expected) - 1);
    assert_memory_equal(bytes->data, expected, bytes->size);
}

static void any_record_is_read_only_when_whole_and_then_unchanged(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        char data[64];
        struct output_record sent = {.data = data}, read;
        pick_bytes(data, sizeof(data));
        sent.size = pick(0, sizeof(data));
        sent.stream = pick(OUTPUT_STDOUT, OUTPUT_LOG);
        sent.source = pick(0, 1 << 24);
        sent.timestamp = 1.7e9 + pick(0, 9999) / 64.;
        AUTO(blob) struct blob *bytes = output_record_encode(&sent);

        for (size_t size = 0; size < bytes->size; size++)
            assert_int_equal(output_record_decode(&read, bytes->data, size), 0);
        assert_int_equal(
            output_record_decode(&read, bytes->data, bytes->size + 1),
            bytes->size);
        assert_int_equal(read.stream, sent.stream);
        assert_int_equal(read.source, sent.source);
        assert_near(read.timestamp, sent.timestamp);
        assert_int_equal(read.size, sent.size);
        assert_memory_equal(read.data, data, sent.size);
    }
}

static int64_t limit(const char *text)
{
    AUTO(json) json_t *option = parse(text);
    int64_t bytes;

    return output_limit_decode(option, &bytes, &err) < 0 ? -1 : bytes;
}

static void the_limit_is_a_number_or_a_size(void **state)
{
    assert_int_equal(limit("1000"), 1000);
    assert_int_equal(limit("'10M'"), 10 << 20);
    assert_refused(limit("-1"), "'-1' is not a size");
    assert_refused(limit("true"), "'true' is not a size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_has_the_documented_bytes),
        cmocka_unit_test(any_record_is_read_only_when_whole_and_then_unchanged),
        cmocka_unit_test(the_limit_is_a_number_or_a_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
