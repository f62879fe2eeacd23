/* The server, as a PMI-1 client sees it. */
#include "common/pmi/peer.h"
#include "pmi_job.h"

static void answers_each_request_of_rfc13(void **state)
{
    static const struct example dialogue[] = {
        {"cmd=init pmi_version=0 pmi_subversion=9",
         "cmd=response_to_init rc=-1 pmi_version=1 pmi_subversion=1"},
        {"cmd=init pmi_version=1 pmi_subversion=1",
         "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1"},
        {"cmd=get_maxes",
         "cmd=maxes rc=0 kvsname_max=64 keylen_max=64 vallen_max=1024"},
        {"cmd=get_appnum", "cmd=appnum rc=0 appnum=0"},
        {"cmd=get_universe_size", "cmd=universe_size rc=0 size=4"},
        {"cmd=get_my_kvsname", "cmd=my_kvsname rc=0 kvsname=job"},
        {"cmd=put kvsname=job key=a value=b c", "cmd=put_result rc=0"},
        {"cmd=get kvsname=job key=a", "cmd=get_result rc=0 value=b c"},
        {"cmd=get kvsname=other key=a",
         "cmd=get_result rc=-1 msg=key_not_found"},
        {"cmd=get kvsname=job key=b", "cmd=get_result rc=-1 msg=key_not_found"},
        {"cmd=lookup_name service=a",
         "cmd=lookup_result rc=-1 info=failed msg=name_service_not_supported"},
        {"mcmd=spawn\nendcmd",
         "cmd=spawn_result rc=-1 msg=spawn_not_supported"},
        {"cmd=finalize", "cmd=finalize_ack rc=0"},
    };
    FOREACH (each, dialogue)
        assert_string_equal(ask(0, each->input), each->result);
}

static void a_barrier_waits_for_all_and_shares_their_puts(void **state)
{
    static const struct example rounds[] = {
        {"cmd=put key=a value=1", "cmd=get_result rc=0 value=1"},
        {"cmd=put key=a value=", "cmd=get_result rc=0 value="},
    };
    FOREACH (each, rounds) {
        ask(0, each->input);
        for (int rank = 0; rank < 3; rank++)
            assert_string_equal(ask(rank, "cmd=barrier_in"), "(nothing)");
        assert_string_equal(response(0), "(nothing)");
        assert_string_equal(ask(3, "cmd=barrier_in"), "cmd=barrier_out rc=0");
        for (int rank = 0; rank < 3; rank++)
            assert_string_equal(response(rank), "cmd=barrier_out rc=0");
        assert_string_equal(ask(3, "cmd=get key=a"), each->result);
    }
}

static const char *put_sized(int key_size, int value_size)
{
    AUTO(free) char *request =
        xasprintf("cmd=put key=%0*d value=%0*d", key_size, 0, value_size, 0);
    return ask(0, request);
}

static void a_put_past_the_limits_is_refused_and_not_cut(void **state)
{
    assert_contains(put_sized(PMI_KEY_MAX, PMI_VALUE_MAX), "rc=0");
    assert_contains(put_sized(PMI_KEY_MAX + 1, 1), "invalid_key_length");
    assert_contains(put_sized(1, PMI_VALUE_MAX + 1), "value_too_long");
    assert_contains(ask(0, "cmd=get key=0"), "key_not_found");
}

static void a_request_may_come_in_pieces(void **state)
{
    dprintf(fds[0], "cmd=get_");
    ev_run(loop, EVRUN_NOWAIT);
    assert_string_equal(ask(0, "appnum"), "cmd=appnum rc=0 appnum=0");
}

static void a_process_is_a_user_from_init_to_finalize(void **state)
{
    assert_false(pmi_server_in_use(servers[0], 1));
    ask(1, "cmd=init pmi_version=1");
    assert_true(pmi_server_in_use(servers[0], 1));
    assert_false(pmi_server_has_finalized(servers[0], 1));
    ask(1, "cmd=finalize");
    assert_false(pmi_server_in_use(servers[0], 1));
    assert_true(pmi_server_has_finalized(servers[0], 1));
}

static void an_abort_is_heard_after_the_process_has_gone(void **state)
{
    dprintf(fds[3], "cmd=abort exitcode=7 message=bad input\n");
    auto_fd(&fds[3]);
    pmi_server_drain(servers[1], 1);
    assert_string_equal(buffer_string(&reports), "3 aborted with 7: bad input");
}

static void
a_process_that_breaks_the_protocol_is_named_and_cut_off(void **state)
{
    static const struct example by_rank[] = {
        {"hello", "0 broke: 'hello': it is not a request"},
        {"cmd=dance", "1 broke: 'cmd=dance': there is no such command"},
        {"cmd=get", "2 broke: 'cmd=get': it lacks 'key'"},
        {"cmd=barrier_in\ncmd=finalize",
         "1 entered;3 broke: 'cmd=finalize': it came during a barrier"},
    };
    for (int rank = 0; rank < 4; rank++) {
        assert_string_equal(ask(rank, by_rank[rank].input), "(closed)");
        assert_reported(by_rank[rank].result);
    }
}

static void what_follows_an_abort_is_ignored(void **state)
{
    assert_string_equal(ask(0, "cmd=abort message=two\nlines\ncmd=barrier_in"),
                        "(nothing)");
    assert_reported("0 aborted with 1: two");
    assert_int_equal(servers[0]->in_barrier, 0);
}

static void a_nul_or_an_endless_line_breaks_the_protocol(void **state)
{
    static const char cut[] = "cmd=put key=a value=b\0c\n";
    AUTO(free) char *endless = xasprintf("%0*d", PMI_LINE_MAX + 1, 0);

    tell(0, cut, sizeof(cut) - 1);
    assert_reported("0 broke: 'cmd=put key=a value=b': it holds a NUL");
    tell(1, endless, strlen(endless));
    assert_contains(buffer_string(&reports), "it is longer than 1048576 bytes");
    assert_contains(ask(2, "cmd=get_appnum"), "rc=0");
}

static void the_owner_hears_of_each_init_and_barrier(void **state)
{
    ask(3, "cmd=init pmi_version=1");
    assert_string_equal(ask(3, "cmd=get_appnum"), "cmd=appnum rc=0 appnum=1");
    assert_contains(ask(3, "cmd=get_universe_size"), "size=4");
    ask(3, "cmd=finalize");
    assert_contains(ask(3, "cmd=init pmi_version=1"), "rc=0");
    assert_true(pmi_server_in_use(servers[1], 1));
    ask(3, "cmd=barrier_in");
    ask(2, "cmd=barrier_in");
    assert_reported("1 began;1 began;1 entered;0 entered;");
}

static void no_response_is_lost_when_the_socket_is_full(void **state)
{
    enum { COUNT = 2000 };
    AUTO(buffer) struct buffer requests = {0};
    AUTO(free) char *expected =
        xasprintf("cmd=get_result rc=0 value=%0*d\n", PMI_VALUE_MAX, 0);
    size_t size = strlen(expected);
    AUTO(buffer) struct buffer got = {0};

    put_sized(1, PMI_VALUE_MAX);
    for (int i = 0; i < COUNT; i++)
        buffer_printf(&requests, "cmd=get key=0\n");
    tell(0, requests.data, requests.size);
    while (got.size < COUNT * size) {
        assert_true(buffer_read(&got, fds[0], 1 << 20) > 0);
        ev_run(loop, EVRUN_NOWAIT);
        ev_run(loop, EVRUN_NOWAIT); /* it reads only after it has written */
    }
    for (int i = 0; i < COUNT; i++)
        assert_memory_equal(got.data + i * size, expected, size);
}

static void names_go_to_the_owner_who_answers_now_or_later(void **state)
{
    assert_string_equal(
        ask(3, "cmd=publish_name service=my sea port=tag#0$a=b;"), "(nothing)");
    assert_reported("1 publishes <my sea> <tag#0$a=b;>");
    pmi_server_answer(servers[1], 1, NULL, NULL);
    assert_string_equal(response(3), "cmd=publish_result rc=0 info=ok");

    ask(2, "cmd=lookup_name service=my sea");
    assert_reported("0 looks up <my sea>");
    pmi_server_answer(servers[1], 0, "tag#0", NULL);
    assert_string_equal(response(2),
                        "cmd=lookup_result rc=0 info=ok port=tag#0");

    assert_string_equal(ask(3, "cmd=unpublish_name service=my sea"),
                        "cmd=unpublish_result rc=0 info=ok");
}

static void a_refusal_is_one_word_and_has_no_port(void **state)
{
    ask(2, "cmd=lookup_name service=a");
    pmi_server_answer(servers[1], 0, NULL,
                      &(struct error){ENOENT, "no port=a\nhere"});
    assert_string_equal(
        response(2), "cmd=lookup_result rc=-1 info=failed msg=no_port_a_here");
    assert_contains(ask(2, "cmd=lookup_name service="), "invalid_service_name");
    assert_contains(ask(2, "cmd=publish_name service=a port="), "invalid_port");
}

static void an_answer_may_come_after_the_process_has_gone(void **state)
{
    ask(2, "cmd=lookup_name service=a");
    assert_string_equal(ask(2, "cmd=lookup_name service=b"), "(closed)");
    assert_contains(buffer_string(&reports),
                    "before the last request was answered");
    pmi_server_answer(servers[1], 0, "port", NULL);
    assert_true(pmi_server_drain(servers[1], 0));
}

static void the_blocks_of_a_spawn_make_one_request(void **state)
{
    assert_string_equal(
        ask(2, "mcmd=spawn\nnprocs=2\nexecname=./a b\ntotspawns=2\n"
               "spawnssofar=1\narg2=\narg1=x=1 y\nargcnt=2\npreput_num=1\n"
               "preput_key_0=PORT\npreput_val_0=tag#0\ninfo_num=0\nendcmd"),
        "(nothing)");
    assert_reported("");
    ask(2,
        "mcmd=spawn\nargcnt=1\narg0=endcmd\ninfo_val_0=/a b\ninfo_key_0=wdir\n"
        "info_num=1\nexecname=c\nnprocs=1\ntotspawns=2\nspawnssofar=2\nendcmd");
    assert_reported(
        "<PORT=tag#0> 2 of <./a b|x=1 y|><> 1 of <c|endcmd><wdir=/a b>");
    pmi_server_answer(servers[1], 0, "child", NULL);
    assert_string_equal(response(2), "cmd=spawn_result rc=0");
}

static void a_spawn_that_makes_no_sense_is_refused(void **state)
{
    static const struct example bodies[] = {
        {"nprocs=1", "execname_is_missing"},
        {"execname=a\nnprocs=0", "nprocs:_0_is_too_small"},
        {"execname=a\nnprocs=99999999999", "is_too_large"},
        {"execname=a\nnprocs=1\nargcnt=2\narg1=x", "arg2_is_missing"},
        {"execname=a\nnprocs=1\nargcnt=999999999", "is_too_large"},
        {"execname=a\nnprocs=1\ninfo_num=1\ninfo_key_0=x",
         "info_val_0_is_missing"},
        {"preput_num=1\npreput_key_0=a=b\npreput_val_0=c", "cannot_be_a_key"},
    };
    FOREACH (each, bodies) {
        AUTO(free) char *request =
            xasprintf("mcmd=spawn\ntotspawns=1\n%s\nendcmd", each->input);
        assert_contains(ask(2, request), each->result);
    }
    assert_reported("");
}

static void a_spawn_that_is_cut_short_breaks_the_protocol(void **state)
{
    assert_string_equal(ask(0, "mcmd=spawn\narg1=two\nlines"), "(closed)");
    assert_reported("0 broke: 'mcmd=spawn': a line of it is not KEY=VALUE");
    assert_string_equal(ask(1, "mcmd=spawn\ncmd=finalize"), "(closed)");
    assert_reported(
        "1 broke: 'mcmd=spawn': another request came before its end");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(answers_each_request_of_rfc13),
        FRESH(a_barrier_waits_for_all_and_shares_their_puts),
        FRESH(a_put_past_the_limits_is_refused_and_not_cut),
        FRESH(a_request_may_come_in_pieces),
        FRESH(a_process_is_a_user_from_init_to_finalize),
        FRESH(an_abort_is_heard_after_the_process_has_gone),
        FRESH(a_process_that_breaks_the_protocol_is_named_and_cut_off),
        FRESH(what_follows_an_abort_is_ignored),
        FRESH(a_nul_or_an_endless_line_breaks_the_protocol),
        FRESH(the_owner_hears_of_each_init_and_barrier),
        FRESH(no_response_is_lost_when_the_socket_is_full),
        FRESH(names_go_to_the_owner_who_answers_now_or_later),
        FRESH(a_refusal_is_one_word_and_has_no_port),
        FRESH(an_answer_may_come_after_the_process_has_gone),
        FRESH(the_blocks_of_a_spawn_make_one_request),
        FRESH(a_spawn_that_makes_no_sense_is_refused),
        FRESH(a_spawn_that_is_cut_short_breaks_the_protocol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
