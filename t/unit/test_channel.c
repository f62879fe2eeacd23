#include "check.h"

#include <sys/socket.h>

#include "common/message/channel.h"

enum { BIG = 8 << 20 }; /* more than a socket holds */

static struct ev_loop *loop;

static struct end {
    struct channel_ops ops;
    struct channel *channel;
    int fd, heard;
    size_t bulk_bytes;
    bool hang_up; /* at the first message */
    struct error closed;
} near, far;

static void hang_up(struct end *end)
{
    channel_destroy(STEAL(end->channel));
}

static void on_message(void *arg, struct msg *msg)
{
    struct end *end = arg;

    assert_int_equal(msg->matchtag, end->heard++);
    end->bulk_bytes += blob_size(msg->bulk);
    if (end->hang_up)
        hang_up(end);
}

static void on_closed(void *arg, const struct error *why)
{
    struct end *end = arg;

    end->closed = *why;
    hang_up(end);
}

static void open_end(struct end *end, int fd)
{
    *end = (struct end){.ops = {on_message, on_closed}, .fd = fd};
    end->channel = channel_create(loop, fd, &end->ops, end);
}

static int set_up(void **state)
{
    int fds[2];

    if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds) < 0)
        return -1;
    loop = ev_loop_new(0);
    open_end(&near, fds[0]);
    open_end(&far, fds[1]);
    return 0;
}

static int tear_down(void **state)
{
    hang_up(&near);
    hang_up(&far);
    ev_loop_destroy(loop);
    return 0;
}

static void send_numbered(struct end *end, int count, size_t bulk_bytes)
{
    AUTO(msg) struct msg *msg = msg_request(0, "test", NULL);

    msg_with_bulk(msg, blob_create(NULL, bulk_bytes));
    memset(msg->bulk->data, 'x', bulk_bytes);
    for (msg->matchtag = 0; (int)msg->matchtag < count; msg->matchtag++)
        channel_send(end->channel, msg);
}

static void messages_cross_both_ways_whole_and_in_order(void **state)
{
    send_numbered(&near, 2, BIG);
    send_numbered(&far, 5000, 1);
    while (far.heard < 2 || near.heard < 5000)
        ev_run(loop, EVRUN_ONCE);
    assert_int_equal(far.bulk_bytes, 2 * BIG);
    assert_int_equal(near.bulk_bytes, 5000);
}

static void last_words_arrive_before_the_closing(void **state)
{
    send_numbered(&near, 3, 0);
    channel_flush(near.channel);
    hang_up(&near);
    send_numbered(&far, 1, 0);
    ev_run(loop, 0);
    assert_int_equal(far.heard, 3);
    assert_int_equal(far.closed.code, ECONNRESET);
}

static void a_callback_may_destroy_its_channel(void **state)
{
    far.hang_up = true;
    send_numbered(&near, 3, 0);
    ev_run(loop, 0);
    assert_int_equal(far.heard, 1);
    assert_int_equal(far.closed.code, 0);
    assert_int_equal(near.closed.code, ECONNRESET);
}

static void bytes_that_are_no_message_close_it(void **state)
{
    assert_int_equal(write(near.fd, "not a frame", 11), 11);
    ev_run(loop, 0);
    assert_int_equal(far.closed.code, EPROTO);
}

static void a_queue_past_its_limit_closes_it(void **state)
{
    near.ops.limit_bytes = 1000;
    send_numbered(&near, 20, 100);
    ev_run(loop, 0);
    assert_int_equal(near.closed.code, ENOBUFS);
}

static void it_does_not_read_while_much_is_unsent(void **state)
{
    near.ops.pause_bytes = 1000;
    send_numbered(&near, 1, BIG);
    ev_run(loop, EVRUN_NOWAIT);
    send_numbered(&far, 1, 0);
    for (int turn = 0; turn < 3; turn++)
        ev_run(loop, EVRUN_NOWAIT);
    assert_int_equal(near.heard, 0);
    while (near.heard == 0 || far.heard == 0)
        ev_run(loop, EVRUN_ONCE);
    assert_int_equal(far.bulk_bytes, BIG);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(messages_cross_both_ways_whole_and_in_order),
        FRESH(last_words_arrive_before_the_closing),
        FRESH(a_callback_may_destroy_its_channel),
        FRESH(bytes_that_are_no_message_close_it),
        FRESH(a_queue_past_its_limit_closes_it),
        FRESH(it_does_not_read_while_much_is_unsent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
