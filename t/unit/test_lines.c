#include "check.h"

#include <fcntl.h>

#include "common/base/lines.h"

enum { NEVER = 3600 }; /* as an idle time */

static struct ev_loop *loop;
static struct lines lines;
static int writer;
static struct buffer heard; /* each chunk in brackets, and $ for the end */

static void hear(void *arg, const char *data, size_t size)
{
    if (size > 0)
        buffer_printf(&heard, "[%.*s]", (int)size, data);
    else
        buffer_printf(&heard, "$");
}

static int set_up(void **state)
{
    return (loop = ev_loop_new(0)) ? 0 : -1;
}

static int tear_down(void **state)
{
    lines_close(&lines);
    auto_fd(&writer);
    buffer_clear(&heard);
    ev_loop_destroy(loop);
    return 0;
}

static void open_pipe(double idle_seconds)
{
    writer = lines_open(&lines, loop, idle_seconds, hear, NULL);
    assert_true(writer >= 0);
}

static void say(const char *text)
{
    assert_int_equal(write(writer, text, strlen(text)), strlen(text));
    ev_run(loop, EVRUN_NOWAIT);
}

static void a_partial_line_waits_for_its_end(void **state)
{
    open_pipe(NEVER);
    say("a\nb\nc");
    say("d");
    assert_string_equal(buffer_string(&heard), "[a\nb\n]");
    say("\n");
    assert_string_equal(buffer_string(&heard), "[a\nb\n][cd\n]");
}

static void a_partial_line_goes_at_end_of_file(void **state)
{
    open_pipe(NEVER);
    say("a");
    auto_fd(&writer);
    ev_run(loop, 0);
    assert_string_equal(buffer_string(&heard), "[a]$");
}

static void a_prompt_goes_once_the_writer_is_idle(void **state)
{
    open_pipe(1e-3);
    say("name? ");
    while (heard.size == 0)
        ev_run(loop, EVRUN_ONCE);
    assert_string_equal(buffer_string(&heard), "[name? ]");
}

static void a_line_is_held_up_to_the_limit_and_no_further(void **state)
{
    AUTO(free) char *kilobyte = xasprintf("%01024d", 0);

    open_pipe(NEVER);
    for (int size = 0; size < LINES_MAX_WHOLE; size += 1024)
        say(kilobyte);
    assert_int_equal(heard.size, 0);
    say("0");
    assert_int_equal(heard.size, LINES_MAX_WHOLE + strlen("[0]"));
}

static void nothing_comes_during_a_pause_and_nothing_is_lost(void **state)
{
    open_pipe(NEVER);
    lines_pause(&lines, true);
    say("a\n");
    assert_int_equal(heard.size, 0);
    lines_pause(&lines, false);
    say("b\n");
    assert_string_equal(buffer_string(&heard), "[a\nb\n]");
}

static void finishing_empties_a_paused_pipe_that_is_still_open(void **state)
{
    open_pipe(NEVER);
    lines_pause(&lines, true);
    say("a\nb");
    lines_finish(&lines);
    lines_finish(&lines);
    assert_string_equal(buffer_string(&heard), "[a\nb]$");
}

static void a_flood_gets_a_wider_pipe_and_arrives_whole(void **state)
{
    enum { LINE_BYTES = 4096, COUNT = 512 };
    char line[LINE_BYTES + 1] = {[LINE_BYTES - 1] = '\n'};

    open_pipe(NEVER);
    memset(line, 'x', LINE_BYTES - 1);
    /* The loop does not turn, so its clock shows no gap. */
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(write(writer, line, LINE_BYTES), LINE_BYTES);
        ev_invoke(loop, &lines.reader, EV_READ);
    }
    assert_int_equal(fcntl(writer, F_GETPIPE_SZ), 256 << 10);
    assert_int_equal(heard.size, COUNT * (LINE_BYTES + strlen("[]")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_partial_line_waits_for_its_end),
        FRESH(a_partial_line_goes_at_end_of_file),
        FRESH(a_prompt_goes_once_the_writer_is_idle),
        FRESH(a_line_is_held_up_to_the_limit_and_no_further),
        FRESH(nothing_comes_during_a_pause_and_nothing_is_lost),
        FRESH(finishing_empties_a_paused_pipe_that_is_still_open),
        FRESH(a_flood_gets_a_wider_pipe_and_arrives_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
