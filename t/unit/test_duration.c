#include "check.h"
#include "seeded.h"

#include <math.h>

#include "common/format/duration.h"

struct vector {
    const char *text;
    double seconds;
};

static void reads_the_vectors_of_rfc23(void **state)
{
    static const struct vector vectors[] = {
        {"2ms", 0.002},         {"0.1s", 0.1},     {"30", 30},
        {"1.2h", 4320},         {"5m", 300},       {"0s", 0},
        {"5d", 432000},         {"inf", INFINITY}, {"INF", INFINITY},
        {"infinity", INFINITY},
    };
    double seconds;

    FOREACH (each, vectors) {
        assert_ok(duration_decode(each->text, &seconds, &err));
        assert_near(seconds, each->seconds);
    }
}

static void only_a_bare_number_is_a_limit_in_minutes(void **state)
{
    double seconds;

    assert_ok(duration_decode_limit("2", &seconds, &err));
    assert_near(seconds, 120);
    assert_ok(duration_decode_limit("2s", &seconds, &err));
    assert_near(seconds, 2);
}

static void refuses_what_is_not_a_duration(void **state)
{
    static const char *const texts[] = {"",    "s",     "-1",  "-inf",
                                        "nan", "infs",  "1S",  "1 s",
                                        "1w",  "1h30m", "1:30"};
    double seconds;

    FOREACH (each, texts)
        assert_refused(duration_decode(*each, &seconds, &err),
                       "is not a duration");
}

static void a_time_limit_may_be_written_as_for_slurm(void **state)
{
    static const struct vector vectors[] = {
        {"2", 120},     {"90s", 90},       {"inf", 0},
        {"1e-1", 6},    {"1:30", 90},      {"48:00:01", 172801},
        {"1-2", 93600}, {"1-0:30", 88200}, {"1-00:00:01", 86401},
    };
    static const char *const bad[] = {"1:",        ":1",    "1:2:3:4", "1:2-3",
                                      "1-2:3:4:5", "-1:00", "1:30s"};
    double seconds;

    FOREACH (each, vectors) {
        assert_ok(duration_decode_limit(each->text, &seconds, &err));
        assert_near(seconds, each->seconds);
    }
    FOREACH (each, bad)
        assert_refused(duration_decode_limit(*each, &seconds, &err),
                       "is not a duration");
}

static void writes_the_largest_unit_that_fits(void **state)
{
    static const struct vector vectors[] = {
        {"0s", 0},      {"0.002s", 0.002}, {"59s", 59},       {"1m", 60},
        {"1.2h", 4320}, {"5d", 432000},    {"inf", INFINITY},
    };
    FOREACH (each, vectors)
        assert_text(duration_encode(each->seconds), each->text);
}

static void a_round_trip_keeps_four_digits(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        double seconds = pow(10, pick(0, 8000) / 1000.), read;
        AUTO(free) char *text = duration_encode(seconds);
        assert_ok(duration_decode(text, &read, &err));
        assert_true(fabs(read - seconds) <= seconds * 5e-4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_vectors_of_rfc23),
        cmocka_unit_test(only_a_bare_number_is_a_limit_in_minutes),
        cmocka_unit_test(refuses_what_is_not_a_duration),
        cmocka_unit_test(a_time_limit_may_be_written_as_for_slurm),
        cmocka_unit_test(writes_the_largest_unit_that_fits),
        cmocka_unit_test(a_round_trip_keeps_four_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
