/* Backfill on five unlike nodes and a simulated clock, against a model that
 * works every start out afresh. */
#include "check.h"
#include "seeded.h"

#include <math.h>
#include <sys/param.h>

#include "common/base/buffer.h"
#include "common/format/jobstate.h"
#include "modules/sched/scheduler.h"

enum { NODES = 5, JOBS = 24, EVERYWHERE = (1 << NODES) - 1 };

static const struct room sizes[NODES] = {
    {4, 0, 8}, {4, 0, 8}, {4, 0, 16}, {4, 2, 8}, {6, 2, 8}};

static struct pool *pool;
static struct scheduler *scheduler;
static struct buffer story;

static struct model {
    double now;
    json_int_t last_id;
    int overtakings;
    struct job {
        enum { ABSENT, WAITING, RUNNING } state;
        json_int_t id;
        struct demand demand;
        int queue, allowed;       /* the second is a mask of ranks */
        double estimate, promise; /* the latest, and the lowest so far */
        double expiration;
        struct room held[NODES];
        int cores[NODES], gpus[NODES]; /* masks */
    } jobs[JOBS];
} model;

static struct job *find(json_int_t id)
{
    FOREACH (job, model.jobs)
        if (job->state != ABSENT && job->id == id)
            return job;
    abort();
}

static bool is_first(const struct job *job)
{
    FOREACH (other, model.jobs)
        if (other->state == WAITING && other->queue == job->queue &&
            other->id < job->id)
            return false;
    return job->state == WAITING;
}

/* A mask of the running jobs that may last beyond then. */
static int running_after(double when)
{
    int mask = 0;

    FOREACH (job, model.jobs)
        if (job->state == RUNNING && job->expiration > when)
            mask |= 1 << (job - model.jobs);
    return mask;
}

static struct room left_by(int running, int rank)
{
    struct room left = sizes[rank];

    for (int i = 0; i < JOBS; i++)
        if (running >> i & 1)
            left = room_add(left, -1, model.jobs[i].held[rank]);
    return left;
}

static bool has_room(const struct demand *demand, int slots, struct room left,
                     int all)
{
    int cores = demand->exclusive ? all : slots * demand->cores;

    return slots * demand->cores <= all && cores <= left.cores &&
           slots * demand->gpus <= left.gpus &&
           demand->node_memory + cores * demand->core_memory <= left.memory;
}

static bool fits_beside(const struct job *job, int running)
{
    const struct demand *demand = &job->demand;
    int nodes = 0, total = 0;

    for (int rank = 0; rank < NODES; rank++) {
        struct room left = left_by(running, rank);
        int slots = 0;
        while (job->allowed >> rank & 1 &&
               has_room(demand, slots + 1, left, sizes[rank].cores))
            slots++;
        nodes += slots >= demand->slots;
        total += slots;
    }
    return demand->nodes ? nodes >= demand->nodes : total >= demand->slots;
}

/* If every job runs to its limit. */
static double earliest_start(const struct job *job)
{
    double best = fits_beside(job, running_after(0)) ? 0 : INFINITY;

    FOREACH (other, model.jobs)
        if (other->state == RUNNING && other->expiration < best &&
            fits_beside(job, running_after(other->expiration)))
            best = other->expiration;
    return best;
}

static int claim(const struct idset *ids, int limit, int taken)
{
    int mask = 0;

    IDSET_FOREACH (id, ids) {
        assert_in_range(id, 0, limit - 1);
        mask |= 1 << id;
    }
    assert_int_equal(mask & taken, 0);
    return mask;
}

static void take(struct job *job, const struct rset_node *share)
{
    int rank = share->rank, cores = 0, gpus = 0;

    FOREACH (other, model.jobs) {
        cores |= other->cores[rank];
        gpus |= other->gpus[rank];
    }
    assert_true(job->allowed >> rank & 1);
    job->cores[rank] = claim(&share->cores, sizes[rank].cores, cores);
    job->gpus[rank] = claim(&share->gpus, sizes[rank].gpus, gpus);
    job->held[rank] = room_of(share);
    assert_int_equal(share->memory,
                     job->demand.node_memory +
                         job->demand.core_memory * job->held[rank].cores);
    assert_true(left_by(running_after(0), rank).memory >= 0);
}

/* A first job with no known start must lose nothing, whichever jobs end. */
static void assert_harmless(const struct job *job, const struct job *first)
{
    int own = 1 << (job - model.jobs);

    for (int i = 0; i < 20; i++) {
        int others = running_after(0) & pick(0, (1 << JOBS) - 1) & ~own;
        assert_int_equal(fits_beside(first, others | own),
                         fits_beside(first, others));
    }
}

static void on_start(void *arg, json_int_t id, const struct rset *taken)
{
    struct job *job = find(id);
    double before[JOBS] = {0};

    FOREACH (first, model.jobs)
        if (first->id < id && is_first(first))
            before[first - model.jobs] = earliest_start(first);
    job->state = RUNNING;
    job->expiration = taken->expiration > 0 ? taken->expiration : INFINITY;
    for (size_t i = 0; i < taken->count; i++)
        take(job, &taken->nodes[i]);
    FOREACH (first, model.jobs) {
        double start = before[first - model.jobs];
        if (start == 0)
            continue;
        model.overtakings++;
        assert_true(earliest_start(first) == start);
        if (isinf(start))
            assert_harmless(job, first);
    }
    buffer_printf(&story, "+%lld", id);
}

static void on_deny(void *arg, json_int_t id, const char *why)
{
    assert_string_equal(why, "(no job is denied)");
}

static void on_estimate(void *arg, json_int_t id, double when)
{
    struct job *job = find(id);

    assert_int_equal(job->state, WAITING);
    job->estimate = when;
    if (when > 0)
        job->promise = fmin(job->promise, when);
}

static int set_up(void **state)
{
    AUTO(json) json_t *graph =
        parse("{'cores':['0','1','2','3','4','5'],'simulated':true,"
              "'domains':[{'type':'Package','cores':'0-1','bytes':0},"
              "{'type':'Package','cores':'2-5','bytes':0}],'gpus':[]}");
    AUTO(idset) struct idset all = ids("0-4");

    model = (struct model){.now = 1000};
    pool = pool_create(NODES);
    for (int rank = 0; rank < NODES; rank++) {
        AUTO(idset) struct idset cores = {0},
                                 gpus = ids(sizes[rank].gpus ? "0-1" : "");
        idset_add_range(&cores, 0, sizes[rank].cores - 1);
        struct rset_node offer = {rank, "n", cores, gpus, sizes[rank].memory};
        assert_ok(pool_add_node(pool, &offer, graph, &err));
    }
    pool_set_up(pool, &all);
    scheduler = scheduler_create(
        pool, (struct scheduler_hooks){on_start, on_deny, NULL, on_estimate});
    return 0;
}

static int tear_down(void **state)
{
    scheduler_destroy(scheduler);
    pool_destroy(pool);
    buffer_clear(&story);
    return 0;
}

static void submit(struct job *place, struct demand demand, int queue,
                   int allowed)
{
    struct job job = {WAITING, model.last_id + 1, demand,
                      queue,   allowed,           .promise = INFINITY};
    json_t *ranks = json_array();

    for (int rank = 0; rank < NODES; rank++)
        if (allowed >> rank & 1)
            json_array_append_new(ranks, json_sprintf("%d", rank));
    AUTO(json) json_t *constraint = xpack("{s:o}", "ranks", ranks);
    if (!fits_beside(&job, 0))
        return;
    *place = job;
    scheduler_add(scheduler, ++model.last_id,
                  &(struct order){demand,
                                  allowed == EVERYWHERE ? NULL : constraint,
                                  queue ? "b" : "a", URGENCY_DEFAULT});
}

/* Whole nodes.  The ids count from 1. */
static void add(int nodes, double duration)
{
    submit(&model.jobs[model.last_id],
           (struct demand){nodes, 1, 1, 0, true, duration}, 0, EVERYWHERE);
}

static void release(struct job *job)
{
    scheduler_release(scheduler, job->id);
    *job = (struct job){0};
}

static char *run(void)
{
    scheduler_run(scheduler, model.now, INT_MAX);
    return buffer_finish(&story);
}

static void a_job_may_pass_if_it_ends_in_time(void **state)
{
    add(3, 100);
    add(5, 100);
    add(1, 101);
    add(1, 0);
    add(1, 100);
    assert_text(run(), "+1+5");
    assert_near(find(2)->estimate, 1100);
}

static void a_job_may_pass_on_nodes_that_the_first_can_spare(void **state)
{
    add(3, 100);
    add(4, 100);
    add(1, 0);
    add(1, 0);
    assert_text(run(), "+1+3");
    release(find(1));
    assert_text(run(), "+2");
}

static void none_may_pass_while_the_start_is_unknown(void **state)
{
    add(3, 0);
    add(5, 100);
    add(1, 1);
    assert_text(run(), "+1");
    assert_near(find(2)->estimate, 0);
    assert_ok(scheduler_set_duration(scheduler, 1, 50, &err));
    find(1)->expiration = 1050;
    assert_text(run(), "+3");
    assert_near(find(2)->estimate, 1050);
}

static void a_run_that_is_cut_short_goes_on_where_it_stopped(void **state)
{
    add(1, 100);
    add(2, 100);
    add(5, 100);
    add(1, 101);
    add(1, 100);
    assert_true(scheduler_run(scheduler, model.now, 1));
    assert_text(buffer_finish(&story), "+1");
    assert_false(scheduler_run(scheduler, model.now, 3));
    assert_text(buffer_finish(&story), "+2+5");
    assert_near(find(3)->estimate, 1100);
}

static void the_search_goes_only_so_deep(void **state)
{
    add(3, 100);
    add(5, 100);
    add(5, 100);
    add(1, 1);
    scheduler_set_depth(scheduler, 1);
    assert_text(run(), "+1");
    scheduler_set_depth(scheduler, 2);
    assert_text(run(), "+4");
    scheduler_set_depth(scheduler, 0);
    assert_text(run(), "");
    assert_near(find(2)->estimate, 0);
}

static void a_job_that_has_passed_cannot_be_stretched_to_delay(void **state)
{
    add(3, 100);
    add(5, 100);
    add(1, 10);
    assert_text(run(), "+1+3");
    assert_ok(scheduler_set_duration(scheduler, 3, 100, &err));
    assert_refused(scheduler_set_duration(scheduler, 3, 101, &err),
                   "would delay it");
    assert_refused(scheduler_set_duration(scheduler, 3, 0, &err),
                   "would delay it");
    assert_ok(scheduler_set_duration(scheduler, 1, 500, &err));
}

static struct demand pick_demand(void)
{
    struct demand demand = {0};

    demand.nodes = pick(0, 1) ? 0 : pick(1, 4);
    demand.slots = pick(1, demand.nodes ? 2 : 8);
    demand.cores = pick(0, 2) ? 1 : pick(2, 3);
    demand.gpus = pick(0, 5) == 0;
    demand.exclusive = demand.nodes && pick(0, 2) == 0;
    demand.duration = pick(0, 9) ? pick(1, 60) : 0;
    if (pick(0, 2) == 0)
        demand.node_memory = pick(1, 9);
    else if (pick(0, 4) == 0)
        demand.core_memory = pick(1, 3);
    return demand;
}

/* A second passes.  Any job may end early, or be cancelled as it waits. */
static void change_something(int queues)
{
    struct job *chosen = &model.jobs[pick(0, JOBS - 1)];

    model.now++;
    FOREACH (job, model.jobs)
        if (job->state == RUNNING && job->expiration <= model.now)
            release(job);
    if (chosen->state == ABSENT) {
        struct demand demand = pick_demand();
        int queue = pick(0, queues - 1);
        submit(chosen, demand, queue,
               pick(0, 3) ? EVERYWHERE : pick(1, EVERYWHERE));
    } else if (pick(0, chosen->state == RUNNING ? 1 : 9) == 0) {
        release(chosen);
    }
}

/* In these two, on_start checks that nothing is given twice, and that no job
 * puts off an earlier one that is the first of its queue. */

static void the_first_job_starts_by_its_estimate(void **state)
{
    for (int round = 0; round < 40 * ROUNDS; round++) {
        change_something(1);
        free(run());
        FOREACH (job, model.jobs) {
            if (job->state != WAITING)
                continue;
            double start = is_first(job) ? earliest_start(job) : INFINITY;
            assert_true(start > model.now && start <= job->promise);
            assert_near(job->estimate, isinf(start) ? 0 : start);
        }
    }
    assert_true(model.overtakings > ROUNDS);
}

static void no_job_delays_the_first_of_another_queue(void **state)
{
    for (int round = 0; round < 40 * ROUNDS; round++) {
        change_something(2);
        free(run());
        FOREACH (job, model.jobs)
            if (job->state == WAITING && job->estimate > 0)
                assert_near(job->estimate, earliest_start(job));
    }
    assert_true(model.overtakings > ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_job_may_pass_if_it_ends_in_time),
        FRESH(a_job_may_pass_on_nodes_that_the_first_can_spare),
        FRESH(none_may_pass_while_the_start_is_unknown),
        FRESH(a_run_that_is_cut_short_goes_on_where_it_stopped),
        FRESH(the_search_goes_only_so_deep),
        FRESH(a_job_that_has_passed_cannot_be_stretched_to_delay),
        FRESH(the_first_job_starts_by_its_estimate),
        FRESH(no_job_delays_the_first_of_another_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
