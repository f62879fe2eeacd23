/* A node of 16 cores: 2 packages, 4 NUMA domains with a GPU each, 8 caches. */
#include "check.h"
#include "seeded.h"

#include "modules/sched/locality.h"

enum { CORES = 16, GPUS = 4 };

static struct locality *locality;
static struct rset_node unused;

static json_t *range(int first, int count)
{
    return json_sprintf("%d-%d", first, first + count - 1);
}

static int set_up(void **state)
{
    static const struct {
        const char *type;
        int size;
    } levels[] = {{"L3Cache", 2}, {"NUMANode", 4}, {"Package", 8}};
    json_t *cores = json_array(), *domains = json_array(), *gpus = json_array();

    for (int core = 0; core < CORES; core++)
        json_array_append_new(cores, json_sprintf("%d", core));
    FOREACH (level, levels)
        for (int core = 0; core < CORES; core += level->size)
            json_array_append_new(
                domains, xpack("{s:s s:o s:i}", "type", level->type, "cores",
                               range(core, level->size), "bytes", 0));
    for (int gpu = 0; gpu < GPUS; gpu++)
        json_array_append_new(
            gpus, xpack("{s:s s:o}", "pci", "", "cores", range(4 * gpu, 4)));
    AUTO(json) json_t *json =
        xpack("{s:o s:o s:o s:b}", "cores", cores, "domains", domains, "gpus",
              gpus, "simulated", true);
    locality = locality_create(graph_decode(json, &err));
    unused = (struct rset_node){.cores = ids("0-15"), .gpus = ids("0-3")};
    return 0;
}

static void clear(struct rset_node *node)
{
    idset_clear(&node->cores);
    idset_clear(&node->gpus);
}

static int tear_down(void **state)
{
    locality_destroy(locality);
    clear(&unused);
    return 0;
}

/* CORES[+GPUS] */
static char *take(int slots, int cores, int gpus)
{
    struct rset_node share = {0};

    locality_choose(locality, &(struct demand){0, slots, cores, gpus}, slots,
                    &unused, &share);
    AUTO(free) char *core_ids = idset_encode(&share.cores);
    AUTO(free) char *gpu_ids = idset_encode(&share.gpus);
    clear(&share);
    return xasprintf("%s%s%s", core_ids, gpus ? "+" : "", gpu_ids);
}

static void a_slot_goes_in_the_smallest_domain_with_room(void **state)
{
    assert_text(take(1, 3, 0), "0-2");
    assert_text(take(1, 4, 0), "4-7");
    assert_text(take(1, 2, 0), "8-9");
    assert_text(take(1, 5, 0), "10,12-15");
}

static void small_jobs_fill_the_gaps_and_leave_domains_whole(void **state)
{
    assert_text(take(1, 3, 0), "0-2");
    assert_text(take(1, 3, 0), "4-6");
    assert_text(take(1, 1, 0), "3");
    assert_text(take(1, 1, 0), "7");
    assert_text(take(1, 8, 0), "8-15");
}

static void each_slot_of_a_job_has_its_own_domain(void **state)
{
    assert_text(take(3, 3, 0), "0-2,4-6,8-10");
}

static void a_gpu_comes_with_its_nearest_cores(void **state)
{
    assert_text(take(1, 4, 0), "0-3");
    assert_text(take(1, 2, 1), "4-5+1");
    assert_text(take(2, 1, 1), "8,12+2-3");
}

static void a_gpu_whose_cores_are_taken_is_still_given(void **state)
{
    assert_text(take(1, 12, 0), "0-11");
    assert_text(take(4, 1, 1), "12-15+0-3");
}

static int count_in(const struct idset *set, int first, int size)
{
    int count = 0;

    for (int id = first; id < first + size; id++)
        count += idset_has(set, id);
    return count;
}

/* The size of the smallest domain with so many of the cores, and of the GPUs.
 */
static int span(const struct rset_node *node, int cores, int gpus)
{
    for (int size = 2; size < CORES; size *= 2)
        for (int first = 0; first < CORES; first += size)
            if (count_in(&node->cores, first, size) >= cores &&
                count_in(&node->gpus, first / 4, (size + 3) / 4) >= gpus)
                return size;
    return CORES;
}

static void no_slot_is_spread_wider_than_it_has_to_be(void **state)
{
    struct rset_node jobs[6] = {0};

    for (int round = 0; round < 20 * ROUNDS; round++) {
        struct rset_node *job = &jobs[pick(0, ARRAY_SIZE(jobs) - 1)];
        int cores = pick(1, 7), gpus = pick(0, 2) ? 0 : pick(1, 2);
        idset_unite(&unused.cores, &job->cores);
        idset_unite(&unused.gpus, &job->gpus);
        clear(job);
        int left = idset_count(&unused.cores);
        if (cores > left || gpus > idset_count(&unused.gpus))
            continue;
        int best = span(&unused, cores, gpus);
        locality_choose(locality, &(struct demand){0, 1, cores, gpus}, 1,
                        &unused, job);
        assert_int_equal(idset_count(&job->cores), cores);
        assert_int_equal(idset_count(&job->gpus), gpus);
        assert_int_equal(idset_count(&unused.cores), left - cores);
        assert_int_equal(span(job, cores, gpus), best);
    }
    FOREACH (job, jobs)
        clear(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(a_slot_goes_in_the_smallest_domain_with_room),
        FRESH(small_jobs_fill_the_gaps_and_leave_domains_whole),
        FRESH(each_slot_of_a_job_has_its_own_domain),
        FRESH(a_gpu_comes_with_its_nearest_cores),
        FRESH(a_gpu_whose_cores_are_taken_is_still_given),
        FRESH(no_slot_is_spread_wider_than_it_has_to_be),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
