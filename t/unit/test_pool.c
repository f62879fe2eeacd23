/* Four nodes of four cores, of which the last two have two GPUs each. */
#include "check.h"
#include "seeded.h"

#include <sys/param.h>

#include "common/base/buffer.h"
#include "modules/sched/search.h"

enum { NODES = 4, CORES = 4, GPUS = 2 };

static struct pool *pool;

static int gpus_on(int rank)
{
    return rank < 2 ? 0 : GPUS;
}

static int add_node(struct pool *to, int rank)
{
    AUTO(json) json_t *graph =
        parse("{'cores':['0','1','2','3'],'simulated':true,"
              "'domains':[{'type':'Package','cores':'0-1','bytes':0},"
              "{'type':'Package','cores':'2-3','bytes':0}],"
              "'gpus':[{'pci':'a','cores':'0-1'},{'pci':'b','cores':'2-3'}]}");
    AUTO(idset) struct idset cores = ids("0-3"),
                             gpus = ids(gpus_on(rank) ? "0-1" : "");

    return pool_add_node(to, &(struct rset_node){rank, "n", cores, gpus}, graph,
                         &err);
}

static void set_online(const char *text)
{
    AUTO(idset) struct idset ranks = ids(text);
    pool_set_up(pool, &ranks);
}

static int set_up(void **state)
{
    pool = pool_create(NODES);
    for (int rank = 0; rank < NODES; rank++)
        assert_ok(add_node(pool, rank));
    set_online("0-3");
    return 0;
}

static int tear_down(void **state)
{
    pool_destroy(pool);
    return 0;
}

/* RANK:CORES[+GPUS] for each node. */
static char *show(const struct rset *rset)
{
    struct buffer text = {0};

    for (size_t i = 0; i < rset->count; i++) {
        AUTO(free) char *cores = idset_encode(&rset->nodes[i].cores);
        AUTO(free) char *gpus = idset_encode(&rset->nodes[i].gpus);
        buffer_printf(&text, "%s%d:%s%s%s", i ? " " : "", rset->nodes[i].rank,
                      cores, *gpus ? "+" : "", gpus);
    }
    return buffer_finish(&text);
}

static char *take(struct demand demand)
{
    AUTO(rset) struct rset taken = {0};
    return search_take(pool, &(struct want){demand}, (struct terms){0}, &taken)
               ? show(&taken)
               : xstrdup("no room");
}

static void assert_described(const char *down_text, const char *allocated_text)
{
    AUTO(rset) struct rset all = {0}, down = {0}, allocated = {0};

    pool_describe(pool, &all, &down, &allocated);
    assert_text(show(&all), "0:0-3 1:0-3 2:0-3+0-1 3:0-3+0-1");
    assert_text(show(&down), down_text);
    assert_text(show(&allocated), allocated_text);
}

static void fills_the_lowest_ranks_with_cores_that_are_near(void **state)
{
    assert_text(take((struct demand){.slots = 1, .cores = 1}), "0:0");
    assert_text(take((struct demand){.slots = 1, .cores = 2}), "0:2-3");
    assert_text(take((struct demand){.slots = 3, .cores = 1}), "0:1 1:0-1");
    assert_text(take((struct demand){.slots = 1, .cores = 3}), "2:0-2");
}

static void gpus_come_with_cores_on_their_node(void **state)
{
    assert_text(take((struct demand){.slots = 3, .cores = 1, .gpus = 1}),
                "2:0,2+0-1 3:0+0");
    assert_text(take((struct demand){.slots = 2, .cores = 1, .gpus = 1}),
                "no room");
    assert_described("", "2:0,2+0-1 3:0+0");
}

static void an_exclusive_job_gets_the_whole_of_idle_nodes(void **state)
{
    struct demand two_nodes = {2, 1, 1, .exclusive = true};

    assert_text(take((struct demand){.slots = 1, .cores = 1}), "0:0");
    assert_text(take(two_nodes), "1:0-3 2:0-3+0-1");
    assert_text(take(two_nodes), "no room");
}

static void a_node_that_is_down_gets_no_job_and_does_not_count(void **state)
{
    struct demand everywhere = {NODES, 1, 1};

    set_online("1-3");
    assert_refused(pool_check(pool, &(struct want){everywhere}, &err),
                   "1 of its nodes is down");
    assert_text(take(everywhere), "no room");
    assert_described("0:0-3", "");
    assert_text(take((struct demand){3, 1, 1}), "1:0 2:0 3:0");
}

static void what_can_never_fit_is_refused_with_the_shortfall(void **state)
{
    static const struct {
        struct demand demand;
        const char *needs, *has;
    } cases[] = {
        {{5, 1, 1}, "5 nodes with 1 core", "has 4"},
        {{0, 17, 1}, "17 slots with 1 core", "has 16"},
        {{0, 1, 5}, "1 slot with 5 cores", "has 0"},
        {{3, 2, 1, 1}, "3 nodes with 2 cores and 2 GPUs", "has 2"},
        {{1, 1 << 24, 1 << 24}, "281474976710656 cores", "has 0"},
    };
    FOREACH (each, cases) {
        assert_int_equal(pool_check(pool, &(struct want){each->demand}, &err),
                         -1);
        assert_contains(err.text, each->needs);
        assert_contains(err.text, each->has);
    }
}

static void what_is_only_busy_is_not_refused(void **state)
{
    struct demand all = {NODES, CORES, 1};

    assert_text(take(all), "0:0-3 1:0-3 2:0-3 3:0-3");
    assert_ok(pool_check(pool, &(struct want){all}, &err));
}

static void anything_may_fit_until_it_is_known_which_nodes_are_up(void **state)
{
    struct pool *growing = pool_create(2);
    struct demand huge = {.slots = 1000, .cores = 1};
    AUTO(idset) struct idset up = ids("1");

    assert_ok(add_node(growing, 1));
    assert_refused(add_node(growing, 1), "rank 1 is not a new node");
    assert_refused(add_node(growing, 2), "rank 2 is not a new node");
    assert_ok(pool_check(growing, &(struct want){huge}, &err));
    pool_set_up(growing, &up);
    assert_refused(pool_check(growing, &(struct want){huge}, &err),
                   "unsatisfiable");
    pool_destroy(growing);
}

/* The model: what the jobs hold of each node. */
static struct {
    struct idset cores, gpus;
    bool down;
} model[NODES];

static bool model_has_room(const struct demand *demand)
{
    int nodes = 0, slots = 0;

    for (int rank = 0; rank < NODES; rank++) {
        int busy = idset_count(&model[rank].cores);
        int room = (CORES - busy) / demand->cores;
        if (model[rank].down || (demand->exclusive && busy))
            continue;
        if (demand->gpus)
            room = MIN(room, (gpus_on(rank) - idset_count(&model[rank].gpus)) /
                                 demand->gpus);
        slots += room;
        nodes += room >= demand->slots;
    }
    return demand->nodes ? nodes >= demand->nodes : slots >= demand->slots;
}

static void claim(struct idset *held, const struct idset *share, int limit)
{
    IDSET_FOREACH (id, share) {
        assert_true(id < limit && !idset_has(held, id));
        idset_add(held, id);
    }
}

static void start_job(struct rset *job)
{
    struct demand demand = {0};

    demand.nodes = pick(0, 1) ? 0 : pick(1, 3);
    demand.slots = pick(1, 3);
    demand.cores = pick(1, 2);
    demand.gpus = pick(0, 3) == 0;
    demand.exclusive = demand.nodes && pick(0, 3) == 0;
    bool took =
        search_take(pool, &(struct want){demand}, (struct terms){0}, job);
    assert_int_equal(took, model_has_room(&demand));
    for (size_t i = 0; i < job->count; i++) {
        const struct rset_node *share = &job->nodes[i];
        assert_false(model[share->rank].down);
        claim(&model[share->rank].cores, &share->cores, CORES);
        claim(&model[share->rank].gpus, &share->gpus, gpus_on(share->rank));
    }
    if (job->count > 0 && !demand.exclusive) {
        int slots = demand_total_slots(&demand);
        assert_int_equal(rset_count_cores(job), slots * demand.cores);
        assert_int_equal(rset_count_gpus(job), slots * demand.gpus);
    }
}

static void end_job(struct rset *job)
{
    pool_give_back(pool, job);
    for (size_t i = 0; i < job->count; i++) {
        const struct rset_node *share = &job->nodes[i];
        idset_subtract(&model[share->rank].cores, &share->cores);
        idset_subtract(&model[share->rank].gpus, &share->gpus);
    }
    rset_clear(job);
}

static void no_core_or_gpu_has_two_owners_and_all_come_back(void **state)
{
    struct rset jobs[8] = {0};

    for (int round = 0; round < 10 * ROUNDS; round++) {
        struct rset *job = &jobs[pick(0, ARRAY_SIZE(jobs) - 1)];
        AUTO(idset) struct idset up = {0};
        for (int rank = 0; rank < NODES; rank++)
            if (!(model[rank].down = pick(0, 9) == 0))
                idset_add(&up, rank);
        pool_set_up(pool, &up);
        (job->count ? end_job : start_job)(job);
    }
    FOREACH (job, jobs)
        end_job(job);
    set_online("0-3");
    assert_described("", "");
    assert_text(take((struct demand){NODES, 1, 1, .exclusive = true}),
                "0:0-3 1:0-3 2:0-3+0-1 3:0-3+0-1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(fills_the_lowest_ranks_with_cores_that_are_near),
        FRESH(gpus_come_with_cores_on_their_node),
        FRESH(an_exclusive_job_gets_the_whole_of_idle_nodes),
        FRESH(a_node_that_is_down_gets_no_job_and_does_not_count),
        FRESH(what_can_never_fit_is_refused_with_the_shortfall),
        FRESH(what_is_only_busy_is_not_refused),
        FRESH(anything_may_fit_until_it_is_known_which_nodes_are_up),
        FRESH(no_core_or_gpu_has_two_owners_and_all_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
