#include "check.h"

#include <time.h>

#include "common/format/past.h"

enum { HOUR = 3600, DAY = 24 * HOUR };

static const double monday = 1798416000; /* 2026-12-28, 00:00 UTC */

static void assert_means(const char *text, double expected)
{
    double moment;

    assert_ok(past_decode(text, monday + 9 * HOUR, &moment, &err));
    assert_int_equal((long)moment, (long)expected);
}

static void ages_count_back_from_now(void **state)
{
    assert_means("-6h", monday + 3 * HOUR);
    assert_means("-60", monday + 9 * HOUR - 60);
    assert_means("2 days ago", monday + 9 * HOUR - 2 * DAY);
}

static void days_are_the_latest_such(void **state)
{
    assert_means("today", monday);
    assert_means("yesterday", monday - DAY);
    assert_means("yesterday noon", monday - 12 * HOUR);
    assert_means("monday", monday);
    assert_means("last Monday", monday - 7 * DAY);
    assert_means("last sunday", monday - DAY);
    assert_means("2026-12-27 6am", monday - 18 * HOUR);
    assert_means("1798416000.5", monday);
}

static void the_future_and_nonsense_are_refused(void **state)
{
    double moment;

    assert_refused(past_decode("+1h", monday, &moment, &err), "future");
    assert_refused(past_decode("tomorrow", monday, &moment, &err), "future");
    assert_refused(past_decode("-soon", monday, &moment, &err), "not a time");
    assert_refused(past_decode("", monday, &moment, &err), "not a time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ages_count_back_from_now),
        cmocka_unit_test(days_are_the_latest_such),
        cmocka_unit_test(the_future_and_nonsense_are_refused),
    };
    setenv("TZ", "UTC", 1);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
