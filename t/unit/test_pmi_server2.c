/* The server, as a PMI-2 client sees it. */
#include "pmi_job.h"

/* Without its header, which must be right. */
static const char *response2(int rank)
{
    const char *text = response(rank);

    if (*text == '(')
        return text;
    assert_int_equal(pmi_line_pmi2_size(text), strlen(text) - PMI2_HEADER_SIZE);
    return text + PMI2_HEADER_SIZE;
}

static const char *ask2(int rank, const char *body)
{
    AUTO(free) char *request = xasprintf("%-6zu%s", strlen(body), body);

    tell(rank, request, strlen(request));
    return response2(rank);
}

static void init(int rank)
{
    assert_string_equal(
        ask(rank, "cmd=init pmi_version=2 pmi_subversion=0"),
        "cmd=response_to_init rc=0 pmi_version=2 pmi_subversion=0");
    buffer_clear(&reports);
}

static void answers_each_request(void **state)
{
    static const struct example dialogue[] = {
        {"cmd=fullinit;pmirank=3;threaded=FALSE;",
         "cmd=fullinit-response;rc=0;pmi-version=2;pmi-subversion=0;rank=3;"
         "size=4;"
         "appnum=1;spawner-jobid=elder;debugged=FALSE;pmiverbose=FALSE;"},
        {"cmd=job-getid;thrid=0x1;",
         "cmd=job-getid-response;thrid=0x1;rc=0;jobid=job;"},
        {"cmd=kvs-put;key=a;value=;;b=c;;;", "cmd=kvs-put-response;rc=0;"},
        {"cmd=kvs-get;jobid=;key=a;",
         "cmd=kvs-get-response;rc=0;found=TRUE;value=;;b=c;;;"},
        {"cmd=kvs-get;jobid=other;key=a;",
         "cmd=kvs-get-response;rc=0;found=FALSE;"},
        {"cmd=kvs-put;key=;value=b;",
         "cmd=kvs-put-response;rc=-1;errmsg=invalid key length;"},
        {"cmd=info-getjobattr;key=universeSize;",
         "cmd=info-getjobattr-response;rc=0;found=TRUE;value=4;"},
        {"cmd=info-getnodeattr;key=a;wait=FALSE;",
         "cmd=info-getnodeattr-response;rc=0;found=FALSE;"},
        {"cmd=name-unpublish;name=a;", "cmd=name-unpublish-response;rc=0;"},
        {"cmd=job-connect;jobid=a;",
         "cmd=job-connect-response;rc=-1;errmsg=not supported;"},
        {"cmd=finalize;", "cmd=finalize-response;rc=0;"},
    };
    init(3);
    FOREACH (each, dialogue)
        assert_string_equal(ask2(3, each->input), each->result);
    assert_true(pmi_server_has_finalized(servers[1], 1));
}

static void a_fence_and_a_barrier_are_the_same(void **state)
{
    init(0);
    ask2(0, "cmd=kvs-put;key=a;value=b;;c;");
    ask2(0, "cmd=kvs-put;key=lines;value=1\n2;");
    assert_string_equal(ask2(0, "cmd=kvs-fence;thrid=7;"), "(nothing)");
    for (int rank = 1; rank < 4; rank++)
        ask(rank, "cmd=barrier_in");
    assert_string_equal(response2(0), "cmd=kvs-fence-response;thrid=7;rc=0;");
    assert_string_equal(ask(3, "cmd=get key=a"),
                        "cmd=get_result rc=0 value=b;c");
    assert_contains(ask(3, "cmd=get key=lines"),
                    "rc=-1 msg=value_has_a_newline");
}

static void other_threads_are_served_while_one_waits(void **state)
{
    init(2);
    assert_string_equal(ask2(2, "cmd=name-lookup;thrid=1;name=a;;b;"),
                        "(nothing)");
    assert_reported("0 looks up <a;b>");
    assert_contains(ask2(2, "cmd=job-getid;thrid=2;"), "thrid=2;rc=0;");
    assert_contains(ask2(2, "cmd=kvs-fence;thrid=3;"), "thrid=3;rc=-1;");
    pmi_server_answer(servers[1], 0, "p", NULL);
    assert_string_equal(
        response2(2),
        "cmd=name-lookup-response;thrid=1;rc=0;found=TRUE;value=p;port=p;");
}

#define AWAIT "cmd=info-getnodeattr;key=a;wait=TRUE;"
#define HOPELESS "rc=-1;errmsg=no task on this node can still put a;"

static void an_attribute_is_awaited_and_stays_on_its_node(void **state)
{
    init(0);
    assert_string_equal(ask2(0, AWAIT), "(nothing)");
    init(2);
    ask2(2, "cmd=info-putnodeattr;key=a;value=far;");
    init(1);
    ask2(1, "cmd=info-putnodeattr;key=b;value=other;");
    assert_string_equal(response2(0), "(nothing)");
    ask2(1, "cmd=info-putnodeattr;key=a;value=near;");
    assert_contains(response2(0), "found=TRUE;value=near;");
}

static void a_wait_fails_when_the_others_fence_or_finalize(void **state)
{
    for (int rank = 0; rank < 4; rank++)
        init(rank);
    ask2(0, AWAIT);
    ask2(1, "cmd=kvs-fence;");
    assert_contains(response2(0), HOPELESS);
    ask2(2, AWAIT);
    ask2(3, "cmd=finalize;");
    assert_contains(response2(2), HOPELESS);
}

static void a_wait_fails_when_the_others_wait_or_leave(void **state)
{
    init(0);
    init(1);
    ask2(0, AWAIT);
    assert_string_equal(ask2(1, AWAIT), "(nothing)");
    assert_contains(response2(0), HOPELESS);
    auto_fd(&fds[0]);
    ev_run(loop, EVRUN_NOWAIT);
    assert_contains(response2(1), HOPELESS);
}

static void a_second_program_waits_for_its_own_attributes(void **state)
{
    init(0);
    init(1);
    ask2(1, "cmd=info-putnodeattr;key=a;value=first;");
    ask2(1, "cmd=finalize;");
    init(0);
    assert_string_equal(ask2(0, AWAIT), "(nothing)");
    init(1);
    ask2(1, "cmd=info-putnodeattr;key=a;value=second;");
    assert_contains(response2(0), "value=second;");
    assert_contains(ask(0, "cmd=init pmi_version=1"), "rc=0 pmi_version=1");
    assert_contains(ask(0, "cmd=get_appnum"), "appnum=0");
}

static void a_spawn_is_answered_with_the_new_job(void **state)
{
    init(2);
    ask2(2,
         "cmd=spawn;ncmds=2;preputcount=1;ppkey0=PORT;ppval0=a;;b;"
         "subcmd=a;maxprocs=2;argc=2;argv0=;argv1=x y;"
         "subcmd=b;maxprocs=1;argc=0;infokeycount=1;infokey0=wdir;infoval0=/;");
    assert_reported("<PORT=a;b> 2 of <a||x y><> 1 of <b><wdir=/>");
    pmi_server_answer(servers[1], 0, "child", NULL);
    assert_string_equal(response2(2), "cmd=spawn-response;rc=0;jobid=child;");
    assert_contains(ask2(2, "cmd=spawn;ncmds=2;subcmd=a;maxprocs=1;"),
                    "errmsg=ncmds is 2, but 1 came;");
}

static void an_abort_is_heard_in_both_dialects(void **state)
{
    init(0);
    init(1);
    ask2(0, "cmd=abort;isworld=TRUE;msg=a;;b;");
    assert_reported("0 aborted with 1: a;b");
    ask2(1, "cmd=abort;exitcode=7;message=not;escaped;");
    assert_reported("1 aborted with 7: not");
}

static void
a_process_that_breaks_the_protocol_is_named_and_cut_off(void **state)
{
    static const struct example by_rank[] = {
        {"cmd=finalize\n", "it does not start with a length"},
        {"    10cmd=dance;", "there is no such command"},
        {"    12cmd=kvs-get;", "it lacks 'key'"},
        {"    12cmd=finalize", "it is not a request"},
    };
    for (int rank = 0; rank < 4; rank++) {
        init(rank);
        for (const char *c = by_rank[rank].input; *c; c++)
            tell(rank, c, 1);
        assert_string_equal(response(rank), "(closed)");
        assert_contains(buffer_string(&reports), by_rank[rank].result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(answers_each_request),
        FRESH(a_fence_and_a_barrier_are_the_same),
        FRESH(other_threads_are_served_while_one_waits),
        FRESH(an_attribute_is_awaited_and_stays_on_its_node),
        FRESH(a_wait_fails_when_the_others_fence_or_finalize),
        FRESH(a_wait_fails_when_the_others_wait_or_leave),
        FRESH(a_second_program_waits_for_its_own_attributes),
        FRESH(a_spawn_is_answered_with_the_new_job),
        FRESH(an_abort_is_heard_in_both_dialects),
        FRESH(a_process_that_breaks_the_protocol_is_named_and_cut_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
