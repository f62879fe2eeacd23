#include "check.h"
#include "seeded.h"

#include "common/format/stdio.h"

static void text_goes_as_it_is_and_other_bytes_in_base64(void **state)
{
    assert_json(stdio_encode("stdout", 3, "é\n", 3),
                "{'stream':'stdout','rank':'3','data':'é\\n'}");
    assert_json(
        stdio_encode("stderr", 0, "a\0", 2),
        "{'stream':'stderr','rank':'0','data':'YQA=','encoding':'base64'}");
}

static void no_data_is_the_end_of_the_file(void **state)
{
    json_t *json = stdio_encode("stdin", 0, NULL, 0);
    struct stdio_piece piece;

    assert_ok(stdio_decode(&piece, json, &err));
    assert_true(piece.eof);
    assert_null(piece.data);
    assert_json(json, "{'stream':'stdin','rank':'0','eof':true}");
}

static void refuses_a_malformed_piece(void **state)
{
    static const struct example examples[] = {
        {"{'data':'a'}", "not found: stream"},
        {"{'stream':'stdin','data':1}", "Expected string"},
        {"{'stream':'stdin','data':'!','encoding':'base64'}", "bad base64"},
    };
    FOREACH (each, examples) {
        AUTO(json) json_t *json = parse(each->input);
        struct stdio_piece piece;
        assert_refused(stdio_decode(&piece, json, &err), each->result);
    }
}

static void any_bytes_survive_a_round_trip(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        char data[6];
        size_t size = pick(1, sizeof(data));
        pick_bytes(data, size);
        AUTO(json) json_t *sent = stdio_encode("stdout", 0, data, size);
        AUTO(free) char *text = json_print(sent);
        AUTO(json) json_t *read = json_loads(text, 0, NULL);
        struct stdio_piece piece;

        assert_ok(stdio_decode(&piece, read, &err));
        assert_false(piece.eof);
        assert_int_equal(blob_size(piece.data), size);
        assert_memory_equal(blob_data(piece.data), data, size);
        blob_unref(piece.data);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_goes_as_it_is_and_other_bytes_in_base64),
        cmocka_unit_test(no_data_is_the_end_of_the_file),
        cmocka_unit_test(refuses_a_malformed_piece),
        cmocka_unit_test(any_bytes_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
