#include "check.h"

#include <syslog.h>

#include "common/format/logline.h"

static const char line[] =
    "<25>1 2023-02-16T15:15:42.250000Z 7 sched - - - no more cores";

static void an_entry_is_a_syslog_line(void **state)
{
    struct logline entry = {.level = LOG_ERR, .text = "no more cores"};

    logline_stamp(&entry, 1676560542.25, 7, "sched");
    assert_text(logline_encode(&entry), line);
}

static void people_see_its_source_level_and_rank(void **state)
{
    struct logline entry;

    assert_ok(logline_decode(&entry, line, &err));
    assert_text(logline_describe(&entry),
                "2023-02-16T15:15:42.250000Z sched.err[7]: no more cores");
}

static void its_text_cannot_drive_a_terminal(void **state)
{
    struct logline entry;

    assert_ok(
        logline_decode(&entry, "<191>1 now 0 a - - - \033[2J\n\xff", &err));
    assert_text(logline_describe(&entry), "now a.debug[0]: ?[2J?\uFFFD");
}

static void refuses_other_lines(void **state)
{
    static const char *const lines[] = {"", "hello", "<x>1 now 0 a - - - b",
                                        "<11>2 now 0 a - - - b",
                                        "<11>1 now 0 a"};
    struct logline entry;

    FOREACH (each, lines)
        assert_refused(logline_decode(&entry, *each, &err), "not an RFC 5424");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_is_a_syslog_line),
        cmocka_unit_test(people_see_its_source_level_and_rank),
        cmocka_unit_test(its_text_cannot_drive_a_terminal),
        cmocka_unit_test(refuses_other_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
