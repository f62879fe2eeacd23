/* Four nodes of two cores and no backfill, against a model that searches by
 * brute force. */
#include <limits.h>

#include "check.h"
#include "seeded.h"

#include "common/base/buffer.h"
#include "common/format/constraint.h"
#include "modules/sched/line.h"
#include "modules/sched/scheduler.h"

enum { NODES = 4, CORES = 2, JOBS = 40, QUEUES = 3 };

static const char *const queue_names[QUEUES] = {"a", "b", "c"};

static struct pool *pool;
static struct scheduler *scheduler;
static struct buffer story;

/* Sets of ranks are masks. */
static struct model {
    int up, drained, absent, busy[NODES];
    bool stopped[QUEUES];
    struct job {
        enum { ABSENT, WAITING, RUNNING } state;
        int queue, urgency, nodes, allowed, held;
        enum stall stall;
    } jobs[JOBS]; /* by id */
} model;

static int count_usable(const struct job *job, int ranks)
{
    return __builtin_popcount(job->allowed & model.up & ranks);
}

static bool is_hopeless(const struct job *job)
{
    return __builtin_popcount(job->allowed & (model.up | model.absent)) <
           job->nodes;
}

static enum stall stall_of(const struct job *job)
{
    if (is_hopeless(job) || count_usable(job, ~model.drained) >= job->nodes)
        return STALL_NONE;
    return count_usable(job, ~0) < job->nodes ? STALL_DOWN : STALL_DRAINED;
}

static bool fits(const struct job *job)
{
    int open = 0;

    for (int rank = 0; rank < NODES; rank++)
        open |= (model.busy[rank] < CORES) << rank;
    return count_usable(job, open & ~model.drained) >= job->nodes;
}

static bool is_eligible(const struct job *job)
{
    return job->state == WAITING && job->urgency != URGENCY_HOLD &&
           !model.stopped[job->queue] && stall_of(job) == STALL_NONE;
}

static bool precedes(const struct job *a, const struct job *b)
{
    return a->urgency != b->urgency ? a->urgency > b->urgency : a < b;
}

static bool is_first(const struct job *job)
{
    FOREACH (other, model.jobs)
        if (other->queue == job->queue && is_eligible(other) &&
            precedes(other, job))
            return false;
    return is_eligible(job);
}

static void on_start(void *arg, json_int_t id, const struct rset *taken)
{
    struct job *job = &model.jobs[id];

    assert_true(is_first(job));
    FOREACH (other, model.jobs)
        assert_false(precedes(other, job) && is_first(other) && fits(other));
    assert_int_equal(taken->count, job->nodes);
    for (size_t i = 0; i < taken->count; i++) {
        int rank = taken->nodes[i].rank;
        assert_true(job->allowed & model.up & ~model.drained & 1 << rank);
        assert_true(++model.busy[rank] <= CORES);
        job->held |= 1 << rank;
    }
    job->state = RUNNING;
    buffer_printf(&story, "+%lld", id);
}

static void on_deny(void *arg, json_int_t id, const char *why)
{
    assert_true(is_first(&model.jobs[id]) && is_hopeless(&model.jobs[id]));
    assert_contains(why, "unsatisfiable");
    model.jobs[id].state = ABSENT;
}

static void on_stall(void *arg, json_int_t id, enum stall stall)
{
    assert_true(model.jobs[id].stall != stall);
    model.jobs[id].stall = stall;
}

static struct idset from_mask(int mask)
{
    struct idset ranks = {0};

    for (int rank = 0; rank < NODES; rank++)
        if (mask & 1 << rank)
            idset_add(&ranks, rank);
    return ranks;
}

static void set_nodes(int up, int drained)
{
    AUTO(idset) struct idset online = from_mask(model.up = up),
                             resting = from_mask(model.drained = drained);

    pool_set_up(pool, &online);
    pool_set_drained(pool, &resting);
    scheduler_reconsider(scheduler);
}

static void set_absent(int absent)
{
    AUTO(idset) struct idset ranks =
        from_mask(model.absent = absent & ~model.up);

    pool_set_absent(pool, &ranks);
    scheduler_reconsider(scheduler);
}

static int set_up(void **state)
{
    AUTO(json) json_t *graph =
        parse("{'cores':['0','1'],'simulated':true,'domains':[],'gpus':[]}");
    AUTO(idset) struct idset cores = ids("0-1");

    model = (struct model){0};
    pool = pool_create(NODES);
    for (int rank = 0; rank < NODES; rank++)
        assert_ok(pool_add_node(pool, &(struct rset_node){rank, "n", cores},
                                graph, &err));
    scheduler = scheduler_create(
        pool, (struct scheduler_hooks){on_start, on_deny, on_stall});
    scheduler_set_depth(scheduler, 0);
    set_nodes(0xf, 0);
    return 0;
}

static int tear_down(void **state)
{
    scheduler_destroy(scheduler);
    pool_destroy(pool);
    buffer_clear(&story);
    return 0;
}

/* A job has one core on each of its nodes. */
static void add(int id, int queue, int urgency, int nodes, int allowed)
{
    AUTO(idset) struct idset ranks = from_mask(allowed);
    AUTO(json) json_t *constraint =
        allowed == 0xf ? NULL
                       : xpack("{s:[o]}", "ranks", idset_to_json(&ranks));

    model.jobs[id] = (struct job){WAITING, queue, urgency, nodes, allowed};
    scheduler_add(scheduler, id,
                  &(struct order){
                      {nodes, 1, 1}, constraint, queue_names[queue], urgency});
}

static void release(int id)
{
    for (int rank = 0; rank < NODES; rank++)
        model.busy[rank] -= model.jobs[id].held >> rank & 1;
    model.jobs[id] = (struct job){0};
    scheduler_release(scheduler, id);
}

static char *run(void)
{
    scheduler_run(scheduler, 1, INT_MAX);
    return buffer_finish(&story);
}

static void a_blocked_queue_holds_up_only_its_own_jobs(void **state)
{
    for (int id = 0; id < 3; id++)
        add(id, 0, 16, 1, 0x1);
    add(3, 0, 16, 1, 0xf);
    add(4, 1, 16, 1, 0xf);
    assert_text(run(), "+0+1+4");
    AUTO(json) json_t *facts = scheduler_explain(scheduler, 3);
    assert_json(json_incref(json_object_get(facts, "ahead")),
                "{'count':1,'ids':[2]}");
    assert_json(json_incref(json_object_get(facts, "holders")),
                "{'count':3,'ids':[0,1,4]}");
    release(0);
    assert_text(run(), "+2+3");
}

static void a_stalled_job_steps_aside_and_keeps_its_turn(void **state)
{
    set_nodes(0xf, 0x1);
    add(0, 0, 16, NODES, 0xf);
    add(1, 0, 16, 1, 0xf);
    assert_text(run(), "+1");
    add(2, 0, 16, 1, 0xf);
    set_nodes(0xf, 0);
    assert_text(run(), "+0+2");
}

static void a_reservation_keeps_to_the_nodes_of_its_parent(void **state)
{
    const struct demand core = {.slots = 1, .cores = 1};

    add(0, 0, 16, 1, 0x4);
    assert_text(run(), "+0");
    assert_int_equal(
        scheduler_reserve(scheduler, 1, 0, &core, 1)->nodes[0].rank, 2);
    assert_null(scheduler_reserve(scheduler, 2, 1, &core, 1));
}

static void change_something(void)
{
    int id = pick(0, JOBS - 1), queue = pick(0, QUEUES - 1);
    int urgency = pick(0, 9) ? pick(15, 17) : URGENCY_HOLD, nodes = pick(1, 3);
    int some = pick(1, 15), others = pick(0, 15);

    if (pick(0, 9) == 0)
        set_nodes(pick(0, 3) ? 0xf : some, others & some);
    else if (pick(0, 9) == 0)
        set_absent(others);
    else if (pick(0, 9) == 0)
        scheduler_set_started(scheduler, queue_names[queue],
                              !(model.stopped[queue] = pick(0, 2) == 0));
    else if (model.jobs[id].state == ABSENT)
        add(id, queue, urgency, nodes, pick(0, 1) ? 0xf : some);
    else
        release(id);
}

/* The hooks check that nothing starts out of turn, or where it may not. */
static void all_that_may_start_does_and_nothing_else(void **state)
{
    for (int round = 0; round < 20 * ROUNDS; round++) {
        change_something();
        free(run());
        FOREACH (job, model.jobs) {
            assert_false(is_first(job) && (fits(job) || is_hopeless(job)));
            assert_int_equal(scheduler_is_waiting(scheduler, job - model.jobs),
                             job->state == WAITING);
            if (job->state == WAITING)
                assert_int_equal(job->stall, stall_of(job));
        }
    }
}

static void a_line_is_in_order_however_it_is_joined(void **state)
{
    struct place places[JOBS] = {0};
    struct line line = {0};
    int count = 0;

    for (int round = 0; round < 10 * ROUNDS; round++) {
        int id = pick(0, JOBS - 1);
        count += places[id].prev ? -1 : 1;
        if (places[id].prev) {
            line_leave(&line, &places[id]);
            places[id].prev = NULL;
        } else {
            places[id] = (struct place){id, pick(0, 1) * URGENCY_MAX};
            line_join(&line, &places[id]);
        }
        int seen = 0;
        for (struct place *last = NULL, *place;
             (place = line_next(&line, last)); last = place, seen++)
            assert_true(!last || place_precedes(last, place));
        assert_int_equal(seen, count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_blocked_queue_holds_up_only_its_own_jobs),
        FRESH(a_stalled_job_steps_aside_and_keeps_its_turn),
        FRESH(a_reservation_keeps_to_the_nodes_of_its_parent),
        FRESH(all_that_may_start_does_and_nothing_else),
        cmocka_unit_test(a_line_is_in_order_however_it_is_joined),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
