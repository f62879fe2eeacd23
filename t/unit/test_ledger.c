/* The ledger of rank 1, as rank 0 and its successors talk to it. */
#include "check.h"

#include "shell/ledger.h"

enum { MOST_JOBS = 4 };

static struct ledger *ledger;
static struct entry *entries[MOST_JOBS]; /* by id */
static struct strv deeds;                /* what it has done to steps */
static struct strv news;                 /* the topics that it has sent */
static json_t *exception;                /* the first of those */
static json_int_t sequence, reunion;

static void on_tell(void *arg, struct msg *msg)
{
    strv_add(&news, msg->topic);
    if (!exception && streq(msg->topic, "job-exec.exception"))
        exception = json_incref(msg_json(msg));
}

static void *on_start(void *arg, struct entry *entry, struct exec_key key,
                      struct msg *start, struct error *error)
{
    strv_take(&deeds, xasprintf("start:%lld", key.id));
    entries[key.id] = entry;
    return &entries[key.id];
}

static void on_order(void *work, struct msg *order)
{
    strv_take(&deeds, xasprintf("%s:%td", order->topic,
                                (struct entry **)work - entries));
}

static void on_kill(void *work)
{
    strv_take(&deeds, xasprintf("kill:%td", (struct entry **)work - entries));
}

static char *take(struct strv *list)
{
    char *text = strv_join(list, " ");

    strv_clear(list);
    return text;
}

/* Takes json. */
static void order_at(json_int_t number, const char *topic, int id, json_t *json)
{
    AUTO(msg) struct msg *msg =
        exec_notice(1, topic, (struct exec_key){id}, json);

    json_object_set_new(json, "sequence", json_integer(number));
    ledger_order(ledger, msg, 0);
}

static void order(const char *topic, int id, const char *json)
{
    order_at(++sequence, topic, id, parse(json));
}

static void sync_at(json_int_t number)
{
    order_at(number, "exec.sync", 0, parse("{'instance':'x'}"));
}

static void begin_reunion(void)
{
    sync_at(reunion = ++sequence);
}

static void end_reunion(void)
{
    order_at(reunion, "exec.prune", 0, json_object());
}

/* Tickets go by id, and are later than the first sync. */
static void repeat(int id, bool stopping)
{
    sequence++;
    order_at(sequence, "exec.start", id,
             xpack("{s:i s:I s:b}", "ticket", 100 + id, "round", sequence,
                   "stopping", stopping));
}

static void conclude(int id)
{
    ledger_conclude(entries[id], (struct exec_result){143}, 0);
}

/* Job 2 is running. */
static int set_up(void **state)
{
    static const struct ledger_ops ops = {on_tell, on_start, on_order, on_kill};

    ledger = ledger_create(1, &ops, NULL);
    sequence = 0;
    begin_reunion();
    end_reunion();
    order("exec.start", 2, "{'ticket':102}");
    assert_text(take(&deeds), "start:2");
    return 0;
}

static int tear_down(void **state)
{
    ledger_destroy(ledger);
    strv_clear(&deeds);
    strv_clear(&news);
    json_decref(STEAL(exception));
    return 0;
}

#define STOP "{'cause':{'type':'timeout', 'note':'too long', 'code':0}}"

static void the_cause_of_a_stop_is_told_to_the_next_rank_0(void **state)
{
    order("exec.stop", 2, STOP);
    conclude(2);
    assert_text(take(&news), "exec.exited");
    repeat(2, false);
    assert_text(take(&news), "job-exec.exception exec.exited");
    assert_json(STEAL(exception), "{'type':'timeout', 'note':'too long',"
                                  " 'code':0, 'id':2, 'attempt':0}");
}

static void a_stop_that_came_too_late_is_not(void **state)
{
    conclude(2);
    order("exec.stop", 2, STOP);
    repeat(2, false);
    assert_text(take(&news), "exec.exited exec.exited");
}

static void a_step_that_was_kept_from_beginning_fails_its_job(void **state)
{
    repeat(3, true);
    assert_text(take(&news), "exec.exited");
    repeat(3, false);
    assert_text(take(&news), "job-exec.exception exec.exited");
    assert_text(take(&deeds), "");
}

static void so_does_one_that_is_asked_for_while_it_is_killed(void **state)
{
    order("exec.forget", 2, "{}");
    assert_text(take(&deeds), "kill:2");
    repeat(2, false);
    conclude(2);
    assert_text(take(&news), "job-exec.exception exec.exited");
    assert_text(take(&deeds), "");
}

static void what_was_given_up_is_killed_before_a_new_step_begins(void **state)
{
    begin_reunion();
    repeat(3, false);
    order("exec.signal", 3, "{}");
    assert_text(take(&deeds), "");
    end_reunion();
    assert_text(take(&deeds), "kill:2 start:3 exec.signal:3");
}

static void a_step_is_not_lost_for_being_older_than_a_pruned_one(void **state)
{
    order("exec.start", 3, "{'ticket':103}");
    conclude(3);
    begin_reunion();
    repeat(1, false);
    end_reunion();
    assert_text(take(&deeds), "start:3 kill:2 start:1");
    assert_null(exception);
}

static void what_was_pruned_never_begins_again(void **state)
{
    begin_reunion();
    end_reunion();
    conclude(2);
    repeat(2, false);
    assert_text(take(&deeds), "kill:2");
    assert_text(take(&news), "job-exec.exception exec.exited");
}

static void known_steps_do_not_wait_for_the_prune(void **state)
{
    begin_reunion();
    repeat(1, false);
    repeat(2, false);
    order("exec.signal", 2, "{}");
    assert_text(take(&deeds), "exec.signal:2");
    end_reunion();
    assert_text(take(&deeds), "start:1");
}

static void a_reunion_that_was_cut_short_begins_nothing(void **state)
{
    begin_reunion();
    repeat(1, false);
    json_int_t first = reunion;
    begin_reunion();
    repeat(2, false);
    repeat(3, false);
    order_at(first, "exec.prune", 0, json_object());
    assert_text(take(&deeds), "");
    end_reunion();
    assert_text(take(&deeds), "start:3");
}

static void a_late_copy_of_a_sync_holds_nothing_up(void **state)
{
    sync_at(reunion);
    order("exec.start", 3, "{'ticket':103}");
    assert_text(take(&deeds), "start:3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(the_cause_of_a_stop_is_told_to_the_next_rank_0),
        FRESH(a_stop_that_came_too_late_is_not),
        FRESH(a_step_that_was_kept_from_beginning_fails_its_job),
        FRESH(so_does_one_that_is_asked_for_while_it_is_killed),
        FRESH(what_was_given_up_is_killed_before_a_new_step_begins),
        FRESH(a_step_is_not_lost_for_being_older_than_a_pruned_one),
        FRESH(what_was_pruned_never_begins_again),
        FRESH(known_steps_do_not_wait_for_the_prune),
        FRESH(a_reunion_that_was_cut_short_begins_nothing),
        FRESH(a_late_copy_of_a_sync_holds_nothing_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
