#include "check.h"
#include "seeded.h"

#include "common/format/eventlog.h"
#include "modules/jobs/history.h"

/* Logs as the store holds them. */
#define QUEUED "[1,'submit',0],[2,'validate',0],[3,'depend',0],[4,'priority',0]"
#define RUNNING QUEUED ",[5,'alloc',0],[6,'start',0]"
#define FINISH(status) ",[7,'finish',0,{'status':" #status "}]"
#define FATAL(type) ",[7,'fatal',0,{'type':'" type "'}]"
#define WARNING ",[7,'warning',0,{'type':'cancel'}]"
#define CLEANED ",[8,'release',0],[8,'free',0],[9,'clean',0]"

static int replay(struct history *history, const char *entries)
{
    AUTO(free) char *text = xasprintf("[%s]", entries);
    AUTO(json) json_t *json = parse(text);

    return history_replay(history, json, &err);
}

/* The names of the events in an eventlog. */
static char *view(const struct history *history, enum history_view which)
{
    AUTO(strv) struct strv names = {0};

    for (size_t i = 0; i < history->count; i++) {
        AUTO(buffer) struct buffer log = {0};
        history_view(&log, &history->entries[i], which);
        for (const char *next = buffer_string(&log); *next;) {
            AUTO(event) struct event event = {0};
            assert_ok(event_decode(&event, &next, &err));
            assert_true(history_shows(&history->entries[i], which, event.name));
            strv_add(&names, event.name);
        }
    }
    return strv_join(&names, " ");
}

static void a_job_passes_through_the_states_of_rfc21(void **state)
{
    static const enum job_state after[] = {
        [EVENT_SUBMIT] = JOB_NEW,      [EVENT_VALIDATE] = JOB_DEPEND,
        [EVENT_DEPEND] = JOB_PRIORITY, [EVENT_PRIORITY] = JOB_SCHED,
        [EVENT_ALLOC] = JOB_RUN,       [EVENT_START] = JOB_RUN,
        [EVENT_FINISH] = JOB_CLEANUP,  [EVENT_RELEASE] = JOB_CLEANUP,
        [EVENT_FREE] = JOB_CLEANUP,    [EVENT_CLEAN] = JOB_INACTIVE,
    };
    struct history history = {0};

    for (enum job_event event = 0; event < ARRAY_SIZE(after); event++) {
        assert_int_equal(history_result(&history), 0);
        assert_ok(history_apply(&history, event, event + 1, NULL, &err));
        assert_int_equal(history.state, after[event]);
        assert_near(history_time(&history, event), event + 1);
    }
    assert_null(history_find(&history, EVENT_FATAL));
    history_clear(&history);
}

static void
the_first_fatal_exception_or_else_the_status_is_the_result(void **state)
{
    static const struct example examples[] = {
        {RUNNING FINISH(0) CLEANED, "COMPLETED"},
        {RUNNING WARNING FINISH(0) CLEANED, "COMPLETED"},
        {RUNNING FINISH(256) CLEANED, "FAILED"},
        {RUNNING FATAL("exec") FINISH(0) CLEANED, "FAILED"},
        {QUEUED FATAL("cancel") ",[9,'clean',0]", "CANCELED"},
        {RUNNING FATAL("timeout") FATAL("cancel") FINISH(9) CLEANED, "TIMEOUT"},
    };
    FOREACH (each, examples) {
        struct history history = {0};
        assert_ok(replay(&history, each->input));
        assert_string_equal(job_result_label(history_result(&history))->name,
                            each->result);
        history_clear(&history);
    }
}

static void clients_see_the_eventlogs_that_they_know(void **state)
{
    struct history history = {0};

    assert_ok(
        replay(&history, RUNNING WARNING FATAL("exec") FINISH(9) CLEANED));
    assert_text(view(&history, VIEW_MAIN),
                "submit validate depend priority alloc start exception "
                "exception finish release free clean");
    assert_text(view(&history, VIEW_EXEC),
                "init starting shell.init shell.start complete done");
    assert_false(
        history_shows(history_find(&history, EVENT_FATAL), VIEW_MAIN, "fatal"));
    history_clear(&history);
}

static void refuses_a_log_that_no_job_could_have(void **state)
{
    static const struct example examples[] = {
        {"", "a job log is empty"},
        {"[1,'submit']", "malformed job log"},
        {"[1,'dance',0]", "unknown event 'dance'"},
        {"[1,'validate',0]", "validate cannot happen"},
        {QUEUED FINISH(0), "finish cannot happen in the state SCHED"},
        {RUNNING ",[7,'alloc',0]", "alloc cannot happen in the state RUN"},
        {RUNNING CLEANED, "release cannot happen in the state RUN"},
        {RUNNING FINISH(0) CLEANED FATAL("cancel"), "in the state INACTIVE"},
    };
    FOREACH (each, examples) {
        struct history history = {0};
        assert_refused(replay(&history, each->input), each->result);
        history_clear(&history);
    }
}

/* Tries any event.  One that is refused must change nothing. */
static void step(struct history *history)
{
    struct history before = *history;
    enum job_event event = pick(0, EVENT_COUNT - 1);
    json_t *context = pick(0, 1) ? xpack("{s:i}", "status", pick(0, 1)) : NULL;

    if (event == EVENT_FATAL && pick(0, 9)) /* or few jobs would ever run */
        event = EVENT_WARNING;
    bool done = history_apply(history, event, before.count, context, &err) == 0;
    assert_int_equal(history->count, before.count + done);
    if (done && event == EVENT_RETRY) /* the one way back */
        assert_int_equal(history->state, JOB_SCHED);
    else
        assert_true(done ? history->state >= before.state
                         : history->state == before.state);
}

static void no_job_goes_back_and_any_job_replays_to_the_same_state(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct history live = {.attempt = pick(0, 2)}, stored = {0};
        for (int steps = pick(0, 150); steps > 0 || !live.state; steps--)
            step(&live);

        AUTO(free) char *text = history_encode(&live);
        AUTO(json) json_t *json = json_loads(text, 0, NULL);
        assert_ok(history_replay(&stored, json, &err));
        assert_text(history_encode(&stored), text);
        assert_int_equal(stored.state, live.state);
        assert_int_equal(stored.attempt, live.attempt);
        assert_int_equal(history_result(&stored), history_result(&live));
        history_clear(&live);
        history_clear(&stored);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_passes_through_the_states_of_rfc21),
        cmocka_unit_test(
            the_first_fatal_exception_or_else_the_status_is_the_result),
        cmocka_unit_test(clients_see_the_eventlogs_that_they_know),
        cmocka_unit_test(refuses_a_log_that_no_job_could_have),
        cmocka_unit_test(
            no_job_goes_back_and_any_job_replays_to_the_same_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
