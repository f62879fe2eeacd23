/* Seven brokers with a fan-out of two, joined by a queue in memory:
 *
 *     0 -+- 1 -+- 3
 *        |     +- 4
 *        +- 2 -+- 5
 *              +- 6
 */
#include "check.h"
#include "seeded.h"

#include <utlist.h>

#include "broker/overlay/census.h"
#include "broker/overlay/tree.h"
#include "broker/router.h"
#include "common/base/buffer.h"

enum { SIZE = 7, EPOCH = 100 };

static const struct tree_shape binary = {SIZE, 2};

static struct node {
    struct tree *tree;
    uint32_t rank;
    enum { ALIVE, SILENT, GONE } life;
    bool disowns;        /* whoever welcomes it next */
    struct msg *request; /* the last one that was for it */
    struct buffer log;
    uint32_t epoch;
    struct idset trusted;
    json_t *census; /* rank 0's latest */
} nodes[SIZE];

static struct packet {
    struct peer from, to;
    struct msg *msg;
    struct packet *next;
} * network;

static bool on_send(void *arg, struct peer to, struct msg *msg)
{
    struct node *node = arg;

    if (node->life != ALIVE || nodes[to.rank].life != ALIVE)
        return nodes[to.rank].life != GONE;
    struct packet *packet = xmalloc(sizeof(*packet));
    struct peer from = {node->rank, to.rank < node->rank ? node->epoch : 0};
    *packet = (struct packet){from, to, msg_copy(msg)};
    LL_APPEND(network, packet);
    return true;
}

/* As much of a router as the trees need.  Takes msg. */
static void route(void *arg, struct msg *taken)
{
    AUTO(msg) struct msg *msg = taken;
    struct node *node = arg;
    struct hop hop;

    if (msg->type == MSG_EVENT) {
        if (tree_broadcast(node->tree, msg))
            buffer_printf(&node->log, "%s;", msg->topic);
    } else if (msg->type == MSG_RESPONSE) {
        assert_true(msg_pop_hop(msg, &hop));
        if (hop_rank(&hop) >= 0)
            tree_send(node->tree, msg, hop_rank(&hop));
        else
            buffer_printf(&node->log, "%s;",
                          msg->errnum ? strerrorname_np((int)msg->errnum)
                                      : "answer");
    } else if (msg->rank == node->rank) {
        msg_unref(node->request);
        node->request = STEAL(msg);
    } else if (!tree_forward(node->tree, msg, msg->rank)) {
        route(node, msg_error(msg, EHOSTUNREACH, NULL));
    }
}

static bool on_welcomed(void *arg, json_t *facts)
{
    struct node *node = arg;

    assert_json(json_incref(facts), "{'fact':1}");
    if (!idset_has(tree_online(node->tree), (int)node->rank))
        tree_set_ready(node->tree);
    return !node->disowns;
}

static void on_dismissed(void *arg, bool stranded)
{
    buffer_printf(&((struct node *)arg)->log, "dismissed;");
}

static void on_stranded(void *arg, uint32_t rank, const char *why)
{
    buffer_printf(&((struct node *)arg)->log, "stranded by %u: %s;", rank, why);
}

static bool on_dial(void *arg, const json_t *contact)
{
    ((struct node *)arg)->epoch++;
    return nodes[json_integer_value(json_object_get(contact, "rank"))].life !=
           GONE;
}

static void on_key(void *arg, uint32_t rank, const char *key)
{
    assert_string_equal(key, "key");
    idset_add(&((struct node *)arg)->trusted, (int)rank);
}

static void on_lost(void *arg, uint32_t rank, const char *why)
{
    buffer_printf(&((struct node *)arg)->log, "lost %u: %s;", rank,
                  why ? why : "goodbye");
}

/* Runs until no message is under way. */
static void settle(void)
{
    for (;;) {
        FOREACH (node, nodes) {
            json_t *census = tree_report(node->tree);
            if (census) {
                json_decref(node->census);
                node->census = census;
            }
        }
        if (!network)
            return;
        AUTO(free) struct packet *packet = network;
        network = packet->next;
        struct node *to = &nodes[packet->to.rank];
        if (to->rank < packet->from.rank || packet->to.epoch == to->epoch)
            tree_receive(to->tree, packet->from, packet->msg);
        msg_unref(packet->msg);
    }
}

static void create(uint32_t rank, uint32_t epoch)
{
    static const struct tree_ops ops = {on_send,      route,   on_welcomed,
                                        on_dismissed, on_lost, on_stranded,
                                        on_dial,      on_key};

    nodes[rank] = (struct node){tree_create(binary, rank, &ops, &nodes[rank]),
                                rank, .epoch = epoch};
    tree_set_key(nodes[rank].tree, "key");
}

static void destroy(struct node *node)
{
    tree_destroy(node->tree);
    msg_unref(node->request);
    buffer_clear(&node->log);
    idset_clear(&node->trusted);
    json_decref(node->census);
}

static int set_up(void **state)
{
    AUTO(json) json_t *facts = parse("{'fact':1}");

    for (uint32_t rank = 0; rank < SIZE; rank++)
        create(rank, EPOCH);
    tree_set_facts(nodes[0].tree, facts);
    tree_set_ready(nodes[0].tree);
    return 0;
}

static int tear_down(void **state)
{
    settle();
    FOREACH (node, nodes)
        destroy(node);
    return 0;
}

/* Starts the ranks that the digits name, in their order. */
static void start(const char *digits)
{
    for (; *digits; digits++) {
        int rank = *digits - '0';
        AUTO(json) json_t *parent = xpack("{s:i}", "rank", (rank - 1) / 2);
        tree_say_hello(nodes[rank].tree, parent);
        settle();
    }
}

static void tick(int count)
{
    for (; count > 0; count--) {
        FOREACH (node, nodes)
            if (node->life == ALIVE)
                tree_tick(node->tree);
        settle();
    }
}

static void ask(int from, int to, uint8_t flags)
{
    struct msg *request = msg_request(to, "question", NULL);

    request->flags = flags;
    msg_push_hop(request, HOP_MODULE, from);
    route(&nodes[from], request);
    settle();
}

static void answer(int rank)
{
    AUTO(msg) struct msg *request = STEAL(nodes[rank].request);

    assert_non_null(request);
    route(&nodes[rank], msg_response(request, NULL));
    settle();
}

static void crash(int rank)
{
    nodes[rank].life = GONE;
    tree_probe(nodes[(rank - 1) / 2].tree);
    settle();
}

/* What has happened to the rank since the last look. */
#define assert_log(rank, text)                                                 \
    assert_text(buffer_finish(&nodes[rank].log), text)

static void assert_root_sees(const char *online, const char *health)
{
    assert_ids(tree_online(nodes[0].tree), online);
    assert_string_equal(health_name(tree_health(nodes[0].tree)), health);
}

#define assert_census(text) assert_json(json_incref(nodes[0].census), text)

static void publish(const char *topic, uint32_t sequence)
{
    struct msg *event = msg_create(MSG_EVENT, topic, NULL);

    event->sequence = sequence;
    route(&nodes[0], event);
    settle();
}

static void in_any_shape_each_rank_has_one_parent(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        struct tree_shape shape = {.size = pick(1, 100)};
        uint32_t parents[100] = {0}, next = 1;
        shape.fanout = pick(0, 9) ? (uint32_t)pick(1, 33) : UINT32_MAX;
        if (round % 2) { /* a parent may have a higher rank than its child */
            shape = (struct tree_shape){shape.size, UINT32_MAX, parents};
            for (int rank = 1; rank < (int)shape.size; rank++)
                parents[rank] = pick(rank + 1, (int)shape.size) % shape.size;
        }
        for (uint32_t rank = 0; rank < shape.size; rank++) {
            uint32_t count = 0, below = 0,
                     level = tree_shape_level(shape, rank);
            for (uint32_t child = 0;
                 (child = tree_shape_next_child(shape, rank, child));
                 count++, next++) {
                assert_true(shape.parents || child == next);
                assert_int_equal(tree_shape_parent(shape, child), rank);
                assert_int_equal(tree_shape_level(shape, child), level + 1);
                below += 1 + tree_shape_descendants(shape, child);
            }
            assert_true(count <= shape.fanout);
            assert_true(level <= tree_shape_depth(shape));
            assert_int_equal(tree_shape_descendants(shape, rank), below);
        }
        assert_int_equal(next, shape.size);
    }
}

static void a_subtree_is_reported_and_reached_once_it_is_full(void **state)
{
    start("63145");
    assert_root_sees("0-1,3-4", "partial");
    ask(3, 5, 0);
    assert_log(3, "EHOSTUNREACH;");
    start("2");
    assert_root_sees("0-6", "full");
    assert_ids(&tree_child(nodes[0].tree, 1)->reach, "2,5-6");
}

static void every_rank_reaches_every_other_and_no_more(void **state)
{
    start("123456");
    for (int from = 0; from < SIZE; from++) {
        for (int to = 0; to < SIZE; to++) {
            ask(from, to, 0);
            answer(to);
            assert_log(from, "answer;");
        }
        ask(from, SIZE, 0);
        assert_log(from, "EHOSTUNREACH;");
    }
}

static void an_event_reaches_each_rank_once(void **state)
{
    start("123456");
    publish("news", 1);
    for (int rank = 0; rank < SIZE; rank++)
        assert_log(rank, "news;");
}

static void a_loss_fails_just_the_requests_that_await_an_answer(void **state)
{
    start("123456");
    ask(1, 6, 0);
    answer(6);
    ask(3, 6, MSG_STREAMING);
    answer(6);
    ask(4, 5, 0);
    ask(0, 5, MSG_NORESPONSE);
    crash(2);
    assert_log(0, "lost 2: its connection closed;");
    assert_log(1, "answer;");
    assert_log(3, "answer;EHOSTUNREACH;");
    assert_log(4, "EHOSTUNREACH;");
    assert_root_sees("0-1,3-4", "degraded");
}

static void a_lost_leaf_is_unreachable_from_above_and_beside(void **state)
{
    start("123456");
    crash(4);
    assert_root_sees("0-3,5-6", "degraded");
    ask(6, 4, 0);
    assert_log(6, "EHOSTUNREACH;");
    ask(3, 4, 0);
    assert_log(3, "EHOSTUNREACH;");
}

static void a_sender_that_is_gone_is_owed_no_error(void **state)
{
    start("123456");
    ask(0, 2, 0);
    tree_forget_sender(nodes[0].tree, "m0");
    crash(2);
    assert_log(0, "lost 2: its connection closed;");
}

static void a_message_from_an_old_epoch_is_dropped(void **state)
{
    AUTO(msg) struct msg *request = msg_request(0, "question", NULL);

    start("123456");
    msg_push_hop(request, HOP_MODULE, 1);
    tree_receive(nodes[0].tree, (struct peer){1, EPOCH - 1}, request);
    assert_null(nodes[0].request);
    tree_receive(nodes[0].tree, (struct peer){1, EPOCH}, request);
    assert_non_null(nodes[0].request);
}

static void heartbeats_keep_idle_links_and_silence_loses_them(void **state)
{
    start("123456");
    tick(3 * TREE_SILENT_TICKS);
    nodes[2].life = SILENT;
    tick(TREE_SILENT_TICKS);
    assert_root_sees("0-6", "full");
    tick(1);
    assert_root_sees("0-1,3-6", "degraded");
    assert_log(0, "lost 2: it has been silent for too long (tbon.timeout);");
    assert_log(5, "");
}

static void a_child_that_was_given_up_joins_again_when_it_speaks(void **state)
{
    start("123456");
    crash(6);
    assert_census("{'ranks':'0-5','joined':'','dead':''}");
    nodes[6].life = ALIVE;
    tick(1);
    assert_census("{'ranks':'0-6','joined':'6','dead':''}");
    assert_root_sees("0-6", "full");
}

static void orphans_are_known_above_and_get_the_events_they_missed(void **state)
{
    start("123456");
    assert_ids(&nodes[0].trusted, "1-6");
    publish("before", 1);
    crash(1);
    assert_census("{'ranks':'0,2-6','joined':'','dead':''}");
    publish("meanwhile", 2);
    tree_lose_parent(nodes[3].tree);
    settle();
    assert_census("{'ranks':'0,2-6','joined':'3','dead':''}");
    assert_log(3, "before;meanwhile;");
    ask(3, 6, 0);
    answer(6);
    assert_log(3, "answer;");
}

/* Or its exit would pass for a death, which ends its jobs. */
static void an_orphan_that_finds_another_instance_does_not_join(void **state)
{
    start("123456");
    crash(1);
    nodes[3].disowns = true;
    tree_lose_parent(nodes[3].tree);
    settle();
    assert_census("{'ranks':'0,2-6','joined':'','dead':''}");
    assert_false(idset_has(tree_online(nodes[0].tree), 3));
}

static void an_orphan_that_does_not_come_back_is_given_up(void **state)
{
    start("123456");
    nodes[4].life = GONE;
    crash(1);
    tick(CENSUS_PATIENCE_TICKS - 1);
    assert_census("{'ranks':'0,2-6','joined':'3','dead':''}");
    tick(1);
    assert_census("{'ranks':'0,2-3,5-6','joined':'','dead':''}");
}

static void a_broker_that_wakes_cannot_claim_the_children_it_had(void **state)
{
    start("123456");
    nodes[1].life = SILENT;
    tick(TREE_SILENT_TICKS + 1);
    nodes[1].life = ALIVE;
    for (int i = 0; i < 3 * TREE_SILENT_TICKS; i++) {
        tick(1);
        ask(0, 3, 0);
        answer(3);
    }
    assert_root_sees("0-6", "full");
    assert_ids(&tree_child(nodes[0].tree, 0)->reach, "1");
}

static void a_late_report_by_its_old_parent_does_not_hide_a_child(void **state)
{
    AUTO(msg) struct msg *late = msg_notice(
        0, "overlay.report",
        parse("{'online':'1,3-4','health':1,'joined':'3','lost':'','dead':'',"
              "'keys':{}}"));

    start("123456");
    nodes[1].life = GONE;
    tree_lose_parent(nodes[3].tree);
    settle();
    tree_receive(nodes[0].tree, (struct peer){1, EPOCH}, late);
    crash(1);
    assert_ids(tree_online(nodes[0].tree), "0,2-3,5-6");
    ask(0, 3, 0);
    answer(3);
    assert_log(0, "lost 1: its connection closed;answer;");
}

static void with_no_ancestor_left_a_broker_is_stranded(void **state)
{
    start("123456");
    nodes[0].life = SILENT;
    nodes[1].life = GONE;
    tick(TREE_SILENT_TICKS);
    assert_log(3, "");
    tick(2);
    assert_log(3, "stranded by 1: its connection closed;");
    nodes[0].life = GONE;
    tick(1);
    assert_log(
        2, "stranded by 0: it has been silent for too long (tbon.timeout);");
}

static void a_new_process_may_follow_a_broker_but_not_rival_it(void **state)
{
    AUTO(msg) struct msg *hello = msg_notice(2, "overlay.hello", json_object());

    start("123456");
    tree_receive(nodes[2].tree, (struct peer){6, EPOCH + 1}, hello);
    struct packet *last = network;
    while (last->next)
        last = last->next;
    assert_string_equal(last->msg->topic, "overlay.dismiss");
    assert_int_equal(last->to.epoch, EPOCH + 1);
    settle();
    assert_int_equal(tree_child(nodes[2].tree, 1)->peer.epoch, EPOCH);
    crash(6);
    destroy(&nodes[6]);
    create(6, EPOCH + 2);
    start("6");
    assert_census("{'ranks':'0-6','joined':'6','dead':''}");
}

static void
a_child_waits_any_time_for_a_parent_that_has_not_started(void **state)
{
    nodes[1].life = SILENT;
    start("3");
    tick(3 * TREE_SILENT_TICKS);
    assert_log(3, "");
}

static void a_malformed_report_loses_the_child(void **state)
{
    AUTO(msg) struct msg *report =
        msg_notice(0, "overlay.report", parse("{'online':'x','health':2}"));

    start("123456");
    tree_receive(nodes[0].tree, (struct peer){1, EPOCH}, report);
    assert_log(0, "lost 1: it sent a malformed report;");
    assert_root_sees("0,2,5-6", "degraded");
}

static void
shutdown_dismisses_even_a_late_child_and_awaits_goodbyes(void **state)
{
    start("1");
    tree_dismiss_children(nodes[0].tree, false);
    start("2");
    for (int rank = 1; rank <= 2; rank++) {
        assert_log(rank, "dismissed;");
        assert_true(tree_has_live_children(nodes[0].tree));
        tree_say_goodbye(nodes[rank].tree);
        settle();
    }
    assert_log(0, "lost 1: goodbye;lost 2: goodbye;");
    assert_false(tree_has_live_children(nodes[0].tree));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(in_any_shape_each_rank_has_one_parent),
        FRESH(a_subtree_is_reported_and_reached_once_it_is_full),
        FRESH(every_rank_reaches_every_other_and_no_more),
        FRESH(an_event_reaches_each_rank_once),
        FRESH(a_loss_fails_just_the_requests_that_await_an_answer),
        FRESH(a_lost_leaf_is_unreachable_from_above_and_beside),
        FRESH(a_sender_that_is_gone_is_owed_no_error),
        FRESH(a_message_from_an_old_epoch_is_dropped),
        FRESH(heartbeats_keep_idle_links_and_silence_loses_them),
        FRESH(a_child_that_was_given_up_joins_again_when_it_speaks),
        FRESH(orphans_are_known_above_and_get_the_events_they_missed),
        FRESH(an_orphan_that_finds_another_instance_does_not_join),
        FRESH(an_orphan_that_does_not_come_back_is_given_up),
        FRESH(a_broker_that_wakes_cannot_claim_the_children_it_had),
        FRESH(a_late_report_by_its_old_parent_does_not_hide_a_child),
        FRESH(with_no_ancestor_left_a_broker_is_stranded),
        FRESH(a_new_process_may_follow_a_broker_but_not_rival_it),
        FRESH(a_child_waits_any_time_for_a_parent_that_has_not_started),
        FRESH(a_malformed_report_loses_the_child),
        FRESH(shutdown_dismisses_even_a_late_child_and_awaits_goodbyes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
