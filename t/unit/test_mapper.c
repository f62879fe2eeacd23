#include "check.h"
#include "scratch.h"
#include "seeded.h"

#include "common/topology/mapper.h"

/* Nodes n0, n1 and so on, with one digit for each one's number of cores. */
static struct rset nodes_with(const char *cores)
{
    struct rset rset = {0};

    for (int i = 0; cores[i]; i++) {
        AUTO(free) char *host = xasprintf("n%d", i);
        idset_add_range(&rset_add(&rset, 2 * i, host)->cores, 0,
                        cores[i] - '1');
    }
    return rset;
}

/* A digit for each task's node; or NULL with err set. */
static char *place_on(const struct rset *rset, int ntasks, const char *scheme,
                      const char *value)
{
    struct jobspec jobspec = {{.slots = ntasks, .cores = 1}, ntasks};
    AUTO(mapping) struct mapping mapping = {0};
    AUTO(taskmap) struct taskmap map = {0};

    if (mapping_decode(&mapping, scheme, value, &err) < 0 ||
        mapper_place(&map, &mapping, &jobspec, rset, &err) < 0)
        return NULL;
    char *digits = xcalloc(map.ntasks + 1, 1);
    for (size_t i = 0; i < map.size; i++)
        memset(strchr(digits, '\0'), '0' + map.runs[i].node, map.runs[i].count);
    return digits;
}

static char *place(const char *cores, int ntasks, const char *scheme,
                   const char *value)
{
    AUTO(rset) struct rset rset = nodes_with(cores);
    return place_on(&rset, ntasks, scheme, value);
}

static void lays_out_the_distributions_of_rfc34(void **state)
{
    assert_text(place("4444", 16, "block", ""), "0000111122223333");
    assert_text(place("4444", 16, "cyclic", ""), "0123012301230123");
    assert_text(place("4444", 16, "cyclic", "2"), "0011223300112233");
    assert_text(place("222244", 16, "block", ""), "0011223344445555");
    assert_text(place("222244", 16, "cyclic", "1"), "0123450123454545");
    assert_text(place("222244", 16, "cyclic", "2"), "0011223344554455");
}

static void too_few_or_too_many_tasks_are_spread_evenly(void **state)
{
    assert_text(place("444", 4, "block", ""), "0012");
    assert_text(place("111", 7, "block", ""), "0001122");
}

static void a_manual_map_must_fit_the_job(void **state)
{
    assert_text(place("22", 3, "manual", "2;0-1"), "110");
    assert_not_made(place("22", 3, "manual", "0;1"),
                    "2 tasks, but the job has 3");
    assert_not_made(place("22", 3, "manual", "0;1;2"),
                    "3 nodes, but the job has 2");
    assert_not_made(place("22", 3, "manual", "0-2"),
                    "no task to the job's node 1 (n1)");
}

static void a_hostfile_is_used_again_when_it_runs_out(void **state)
{
    write_text("hosts", "n1\nn[1,0]\n");
    assert_text(place("44", 5, "hostfile", "hosts"), "11011");
    assert_not_made(place("4", 5, "hostfile", "hosts"),
                    "n1 is not one of the job's");
}

static void a_hostfile_cannot_tell_nodes_of_one_name_apart(void **state)
{
    AUTO(rset) struct rset rset = nodes_with("1");

    rset_add(&rset, 1, "n0");
    write_text("hosts", "n0\n");
    assert_not_made(place_on(&rset, 2, "hostfile", "hosts"), "several");
}

static void refuses_a_bad_scheme(void **state)
{
    assert_not_made(place("1", 1, "plane", ""), "'plane' is not a scheme");
    assert_not_made(place("1", 1, "block", "2"), "takes no value");
    assert_not_made(place("1", 1, "cyclic", "0"), "too small");
    assert_not_made(place("1", 1, "manual", "["), "malformed task map");
    assert_not_made(place("1", 1, "hostfile", "missing"),
                    "cannot open missing");
}

static void
every_task_is_placed_once_and_no_node_is_idle_or_overfull(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        char cores[10] = "", stride[] = {(char)pick('1', '9'), '\0'};
        int nnodes = pick(1, 9), total = 0, counts[9] = {0};
        for (int node = 0; node < nnodes; node++) {
            cores[node] = (char)pick('1', '9');
            total += cores[node] - '0';
        }
        int ntasks = pick(nnodes, total);
        AUTO(free) char *nodes = pick(0, 1)
                                     ? place(cores, ntasks, "block", "")
                                     : place(cores, ntasks, "cyclic", stride);

        assert_made(nodes);
        for (const char *digit = nodes; digit && *digit; digit++)
            counts[*digit - '0']++;
        for (int node = 0; node < nnodes; node++) {
            assert_in_range(counts[node], 1, cores[node] - '0');
            ntasks -= counts[node];
        }
        assert_int_equal(ntasks, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lays_out_the_distributions_of_rfc34),
        cmocka_unit_test(too_few_or_too_many_tasks_are_spread_evenly),
        cmocka_unit_test(a_manual_map_must_fit_the_job),
        cmocka_unit_test(a_hostfile_is_used_again_when_it_runs_out),
        cmocka_unit_test(a_hostfile_cannot_tell_nodes_of_one_name_apart),
        cmocka_unit_test(refuses_a_bad_scheme),
        cmocka_unit_test(
            every_task_is_placed_once_and_no_node_is_idle_or_overfull),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
