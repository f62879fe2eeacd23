#include "check.h"
#include "seeded.h"

#include "common/format/jobid.h"

static const uint64_t rfc_id = 6731191091817518;

static uint64_t decode(const char *text)
{
    uint64_t id = 0;

    assert_ok(jobid_decode(text, &id, &err));
    return id;
}

static void writes_and_reads_each_named_form(void **state)
{
    static const struct example examples[] = {
        {"f58", "fuZZybuNNy"},
        {"f58plain", "fuZZybuNNy"},
        {"dec", "6731191091817518"},
        {"hex", "0x17e9fb8df16c2e"},
        {"dothex", "0017.e9fb.8df1.6c2e"},
        {"kvs", "job.0017.e9fb.8df1.6c2e"},
    };
    enum jobid_form form;

    FOREACH (each, examples) {
        assert_ok(jobid_form_decode(each->input, &form, &err));
        assert_string_equal(jobid_encode(rfc_id, form).text, each->result);
        assert_int_equal(decode(each->result), rfc_id);
    }
    assert_refused(jobid_form_decode("words", &form, &err), "use f58");
}

static void reads_the_other_examples_of_rfc19(void **state)
{
    assert_int_equal(decode("ƒuZZybuNNy"), rfc_id);
    assert_int_equal(decode(" \tƒuZZybuNNy\r\n"), rfc_id);
    assert_int_equal(decode("0x17E9FB8DF16C2E"), rfc_id);
    assert_int_equal(decode("0xedaf97d000000"), 0xedaf97d000000);
    assert_int_equal(decode("000e.daf9.7d00.0000"), 0xedaf97d000000);
    assert_int_equal(decode("ƒZemgA8Bzf"), 0xedaf97d000000);
    assert_int_equal(decode("ƒ278oEf7zGf"), 0x1d2de90a000000);
}

static void the_extremes_fit(void **state)
{
    assert_string_equal(JOBID(0), "f1");
    assert_string_equal(JOBID(UINT64_MAX), "fjpXCZedGfVQ");
    assert_int_equal(decode("18446744073709551615"), UINT64_MAX);
}

static void refuses_what_is_not_an_id(void **state)
{
    static const char *const texts[] = {
        "",
        " ",
        "f",
        "ƒ",
        "f0",
        "fl",
        "0x",
        "0xg",
        "-1",
        "1 2",
        "12a",
        "1.2.3.4",
        "0017.e9fb.8df1",
        "0017.e9fb.8df1.6c2.",
        "18446744073709551616",
        "fjpXCZedGfVR",
        "0x10000000000000000",
    };
    uint64_t id;

    FOREACH (each, texts)
        assert_refused(jobid_decode(*each, &id, &err), "is not a job id");
}

static void refuses_words_and_emoji_by_name(void **state)
{
    static const char *const texts[] = {
        "reform-remote-galileo--heart-package-academy",
        "random-idea-yoyo--sugar-printer-academy",
        "🚹💂🙌😳💱🏃",
        "😄😹🎇📥🏧🙉🔞",
        "🚹💂🈳💰🎩🏃",
    };
    uint64_t id;

    FOREACH (each, texts)
        assert_refused(jobid_decode(*each, &id, &err), "words or emoji");
}

static void any_id_survives_a_round_trip(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t id = pick_u64();
        for (enum jobid_form form = JOBID_F58; form <= JOBID_KVS; form++)
            assert_int_equal(decode(jobid_encode(id, form).text), id);
    }
}

static void a_full_millisecond_borrows_from_the_next(void **state)
{
    uint64_t id = 0;

    for (int i = 0; i < 1024; i++)
        id = jobid_next(id, 5);
    assert_int_equal(id, 5 << 24 | 1023);
    assert_int_equal(jobid_next(id, 5), 6 << 24);
}

static void ids_ascend_whatever_the_clock_does(void **state)
{
    uint64_t last = 0;

    for (int round = 0; round < ROUNDS; round++) {
        uint64_t now_ms = pick(0, round), id = jobid_next(last, now_ms);
        assert_true(id > last && jobid_elapsed_ms(id) >= now_ms);
        last = id;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_and_reads_each_named_form),
        cmocka_unit_test(reads_the_other_examples_of_rfc19),
        cmocka_unit_test(the_extremes_fit),
        cmocka_unit_test(refuses_what_is_not_an_id),
        cmocka_unit_test(refuses_words_and_emoji_by_name),
        cmocka_unit_test(any_id_survives_a_round_trip),
        cmocka_unit_test(a_full_millisecond_borrows_from_the_next),
        cmocka_unit_test(ids_ascend_whatever_the_clock_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
