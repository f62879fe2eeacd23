/* A parent, rank 0, and its would-be children, over real CURVE sockets. */
#include "check.h"
#include "scratch.h"

#include "broker/overlay/transport.h"
#include "common/base/buffer.h"

#define ENDPOINT "ipc://parent"

static struct ev_loop *loop;

static struct end {
    struct transport *transport;
    struct buffer log;
} parent, child, other;

static void on_message(void *arg, struct peer from, struct msg *msg)
{
    buffer_printf(&((struct end *)arg)->log, "%s from %u.%u;", msg->topic,
                  from.rank, from.epoch);
}

static void on_closed(void *arg)
{
    buffer_printf(&((struct end *)arg)->log, "closed;");
}

static void on_trouble(void *arg, const char *text)
{
    buffer_printf(&((struct end *)arg)->log, "%s;", text);
}

static struct end *const ends[] = {&parent, &child, &other};

static int set_up(void **state)
{
    static const struct transport_ops ops = {on_message, on_closed, on_closed,
                                             on_trouble};

    loop = ev_loop_new(0);
    FOREACH (end, ends)
        assert_made((*end)->transport =
                        transport_create(loop, &ops, *end, &err));
    assert_text(transport_listen(parent.transport, ENDPOINT, &err), ENDPOINT);
    return 0;
}

static int tear_down(void **state)
{
    FOREACH (end, ends) {
        transport_destroy((*end)->transport);
        buffer_clear(&(*end)->log);
    }
    ev_loop_destroy(loop);
    return 0;
}

static void authorize(struct end *end, uint32_t rank)
{
    assert_ok(transport_authorize(parent.transport, rank,
                                  transport_public_key(end->transport), &err));
}

static bool say(struct end *end, struct peer to, const char *topic)
{
    AUTO(msg) struct msg *msg = msg_notice(to.rank, topic, NULL);
    return transport_send(end->transport, to, msg);
}

static void call(struct end *end, struct peer self, const struct end *trusted)
{
    assert_ok(transport_connect(end->transport, self, 0, ENDPOINT,
                                transport_public_key(trusted->transport),
                                &err));
    say(end, (struct peer){0}, "hello");
}

/* Transports deliver just before the loop sleeps, and then keep it awake. */
static void await(struct end *end, const char *text)
{
    while (!strstr(buffer_string(&end->log), text))
        ev_run(loop, EVRUN_ONCE);
}

static void a_known_child_talks_with_its_parent(void **state)
{
    authorize(&child, 1);
    call(&child, (struct peer){1, 7}, &parent);
    await(&parent, ";");
    assert_text(buffer_finish(&parent.log), "hello from 1.7;");
    assert_false(say(&parent, (struct peer){1, 6}, "stale"));
    assert_false(say(&parent, (struct peer){2, 7}, "astray"));
    assert_true(say(&parent, (struct peer){1, 7}, "welcome"));
    await(&child, ";");
    assert_text(buffer_finish(&child.log), "welcome from 0.0;");
}

static void a_peer_with_an_unknown_key_is_refused(void **state)
{
    authorize(&child, 1);
    call(&other, (struct peer){1, 7}, &parent);
    await(&other, "closed");
    await(&parent, "closed");
    assert_contains(buffer_string(&parent.log),
                    "refused a peer whose key is unknown");
    assert_null(strstr(buffer_string(&parent.log), "hello"));
    assert_false(say(&parent, (struct peer){1, 7}, "welcome"));
}

static void a_key_speaks_only_for_its_own_rank(void **state)
{
    authorize(&child, 1);
    call(&child, (struct peer){2, 7}, &parent);
    while (!say(&parent, (struct peer){2, 7}, "ping")) /* until it is in */
        ev_run(loop, EVRUN_NOWAIT);
    transport_destroy(STEAL(child.transport));
    await(&parent, "closed");
    transport_drain(parent.transport);
    assert_string_equal(buffer_string(&parent.log), "closed;");
}

static void a_child_refuses_a_parent_with_another_key(void **state)
{
    authorize(&child, 1);
    call(&child, (struct peer){1, 7}, &other);
    await(&child, "closed");
    await(&parent, ";");
    assert_string_equal(buffer_string(&parent.log), "closed;");
}

static void a_child_is_heard_to_the_end_and_its_going_is_noticed(void **state)
{
    authorize(&child, 1);
    call(&child, (struct peer){1, 7}, &parent);
    await(&parent, "hello");
    assert_true(say(&child, (struct peer){0}, "goodbye"));
    transport_wait_for_parent(child.transport);
    transport_destroy(STEAL(child.transport));
    await(&parent, "closed");
    transport_drain(parent.transport);
    assert_contains(buffer_string(&parent.log), "goodbye from 1.7;");
}

static void refuses_a_bad_key_or_endpoint(void **state)
{
    const char *key = transport_public_key(parent.transport);

    assert_refused(transport_authorize(parent.transport, 1, "abcd", &err),
                   "'abcd' is not a public key");
    assert_refused(transport_connect(child.transport, (struct peer){1}, 0,
                                     ENDPOINT, "z", &err),
                   "'z' is not a public key");
    assert_refused(transport_connect(child.transport, (struct peer){1}, 0,
                                     "nowhere", key, &err),
                   "cannot connect to nowhere");
    assert_not_made(
        transport_listen(other.transport, "ipc://missing/socket", &err),
        "cannot listen on ipc://missing/socket");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_known_child_talks_with_its_parent),
        FRESH(a_peer_with_an_unknown_key_is_refused),
        FRESH(a_key_speaks_only_for_its_own_rank),
        FRESH(a_child_refuses_a_parent_with_another_key),
        FRESH(a_child_is_heard_to_the_end_and_its_going_is_noticed),
        FRESH(refuses_a_bad_key_or_endpoint),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
