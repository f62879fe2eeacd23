#include "check.h"

#include <time.h>

#include "common/format/moment.h"

/* Friday 2030-03-08 10:20:30 in New York, two days before the clocks change. */
static char *decode(const char *text)
{
    char local[32];
    double moment;

    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    tzset();
    if (moment_decode(text, 1899213630, &moment, &err) < 0)
        return NULL;
    strftime(local, sizeof(local), "%F %T",
             localtime(&(time_t){(time_t)moment}));
    return xstrdup(local);
}

static void reads_offsets_days_and_times(void **state)
{
    static const struct example examples[] = {
        {"now", "2030-03-08 10:20:30"},
        {"+5", "2030-03-08 10:20:35"},
        {"+1.5h", "2030-03-08 11:50:30"},
        {"now+1hour", "2030-03-08 11:20:30"},
        {"in an hour", "2030-03-08 11:20:30"},
        {"in 5 minutes", "2030-03-08 10:25:30"},
        {"17:30", "2030-03-08 17:30:00"},
        {"8am", "2030-03-08 08:00:00"},
        {"12:15 am", "2030-03-08 00:15:00"},
        {"noon", "2030-03-08 12:00:00"},
        {"tomorrow", "2030-03-09 00:00:00"},
        {"tomorrow morning", "2030-03-09 06:00:00"},
        {"monday at 9pm", "2030-03-11 21:00:00"},
        {"Friday", "2030-03-15 00:00:00"},
        {"2031-06-21 8am", "2031-06-21 08:00:00"},
        {"2031-06-21T08:01:02", "2031-06-21 08:01:02"},
        {"6/21/2031", "2031-06-21 00:00:00"},
        {"June 21 13:00", "2030-06-21 13:00:00"},
    };
    FOREACH (each, examples)
        assert_text(decode(each->input), each->result);
}

static void refuses_the_rest(void **state)
{
    static const char *const texts[] = {
        "",      "soon", "+",          "+inf",     "+-1",          "5",
        "25:00", "13pm", "2030-02-30", "in hours", "tomorrow late"};

    FOREACH (each, texts)
        assert_not_made(decode(*each), "is not a time");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_offsets_days_and_times),
        cmocka_unit_test(refuses_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
