/* Four processes on two servers: ranks 0 and 1 on one, 2 and 3 on the other. */
#include "check.h"

#include <sys/socket.h>

#include "common/base/buffer.h"
#include "common/pmi/line.h"
#include "common/pmi/server.h"

static struct ev_loop *loop;
static struct pmi_server *servers[2];
static int fds[4], servers_waiting;
static struct buffer all_puts, reports;

static void on_barrier(void *arg, struct blob *puts)
{
    buffer_append(&all_puts, puts->data, puts->size);
    blob_unref(puts);
    if (++servers_waiting % ARRAY_SIZE(servers) != 0)
        return;
    AUTO(blob) struct blob *joined = blob_create(all_puts.data, all_puts.size);
    buffer_clear(&all_puts);
    FOREACH (server, servers)
        pmi_server_release(*server, joined);
}

static void on_abort(void *arg, int rank, int code, const char *message)
{
    buffer_printf(&reports, "%d aborted with %d: %s", rank, code,
                  message ? message : "-");
}

static void on_broken(void *arg, int rank, const char *why)
{
    buffer_printf(&reports, "%d broke: %s", rank, why);
}

static int set_up(void **state)
{
    static const struct pmi_server_ops ops = {on_barrier, on_abort, on_broken};
    AUTO(env) struct env env = {0};

    loop = ev_loop_new(0);
    servers_waiting = 0;
    FOREACH (server, servers)
        *server = pmi_server_create(
            loop, &(struct pmi_server_config){"job", 4, 2, &ops});
    for (int rank = 0; rank < 4; rank++)
        assert_ok(fds[rank] = pmi_server_connect(servers[rank / 2], rank, 0,
                                                 &env, &err));
    return 0;
}

static int tear_down(void **state)
{
    FOREACH (fd, fds)
        auto_fd(fd);
    FOREACH (server, servers)
        pmi_server_destroy(*server);
    buffer_clear(&all_puts);
    buffer_clear(&reports);
    ev_loop_destroy(loop);
    return 0;
}

/* What has come, without its last newline; valid until the next call. */
static const char *response(int rank)
{
    static char text[2 * PMI_VALUE_MAX];
    ssize_t size = recv(fds[rank], text, sizeof(text), MSG_DONTWAIT);

    if (size <= 0)
        return size < 0 && errno == EAGAIN ? "(nothing)" : "(closed)";
    assert_int_equal(text[size - 1], '\n');
    text[size - 1] = '\0';
    return text;
}

static const char *ask(int rank, const char *request)
{
    assert_true(dprintf(fds[rank], "%s\n", request) > 0);
    ev_run(loop, EVRUN_NOWAIT);
    return response(rank);
}

static void answers_each_request_of_rfc13(void **state)
{
    static const struct example dialogue[] = {
        {"cmd=init pmi_version=2 pmi_subversion=0",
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
        {"cmd=get kvsname=job key=b", "cmd=get_result rc=-1 msg=key_not_found"},
        {"cmd=lookup_name service=a",
         "cmd=lookup_result rc=1 msg=name_service_not_supported"},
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
    assert_contains(put_sized(PMI_KEY_MAX - 1, PMI_VALUE_MAX - 1), "rc=0");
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
        {"cmd=get", "2 broke: 'cmd=get': it lacks a key"},
        {"cmd=barrier_in\ncmd=finalize",
         "3 broke: 'cmd=finalize': it came during a barrier"},
    };
    for (int rank = 0; rank < 4; rank++) {
        assert_string_equal(ask(rank, by_rank[rank].input), "(closed)");
        assert_text(buffer_finish(&reports), by_rank[rank].result);
    }
}

static void spawning_is_refused_by_name(void **state)
{
    assert_string_equal(ask(0, "mcmd=spawn"), "(closed)");
    assert_contains(buffer_string(&reports),
                    "spawning processes is not supported");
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
        FRESH(spawning_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
