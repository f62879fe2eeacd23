#include "check.h"

#include <sys/param.h>

#include "common/topology/drawing.h"
#include "placing.h"
#include "seeded.h"

#define SMALL "package:2 core:2 pu:1"
#define LARGE "package:2 numa:2 l3:1 core:2 pu:2"

static void expect(struct cluster *cluster, const char *options,
                   const char *counts, const char *expected)
{
    assert_ok(place(cluster, parse(options), counts));
    assert_text(summarize(&cluster->placement), expected);
}

static void hosts_may_differ_and_offer_only_some_cores(void **state)
{
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, SMALL, 4, NULL);
    add_host(&cluster, LARGE, 4, "1,4,6-7");
    expect(&cluster, "{'map-by':'ppr:1:numa'}", "0", "0:0-3 1:1 1:4 1:6-7");
    expect(&cluster, "{'map-by':'ppr:1:package'}", "0",
           "0:0-1 0:2-3 1:1 1:4,6-7");
    expect(&cluster, "{'map-by':'node:pe=2'}", "0", "0:0-1 1:4,6 0:2-3");
    assert_refused(place(&cluster, parse("{'map-by':'l3cache'}"), "1"),
                   "the topology of n0 has no l3cache");
}

static void numa_domains_that_share_cores_count_once(void **state)
{
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, "[numa] package:2 [numa] [numa] core:2 pu:1", 8, NULL);
    expect(&cluster, "{'map-by':'ppr:1:numa'}", "0", "0:0-1 0:2-3");
}

static void it_departs_from_prrte_as_documented(void **state)
{
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, LARGE, 1, NULL);
    add_host(&cluster, LARGE, 4, NULL);
    expect(&cluster, "{'map-by':'node','bind-to':'core'}", "4",
           "0:0 1:0 1:1 1:2");
    expect(&cluster, "{'oversubscribe':true}", "7",
           "0:- 0:- 1:- 1:- 1:- 1:- 1:-");
    expect(&cluster, "{'map-by':'ppr:3:package:oversubscribe'}", "2",
           "0:- 0:-");
    expect(&cluster, "{'map-by':'node:pe=6'}", "2", "0:0-5 1:0-5");
    expect(&cluster, "{'bind-to':'hwthread'}", "3", "0:t0 1:t0 1:t1");
}

static void cores_per_task_bends_to_the_options(void **state)
{
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, LARGE, 2, "0-5");
    expect(&cluster, "{'cores-per-task':3,'map-by':'core'}", "2",
           "0:0-2 0:3-5");
    expect(&cluster, "{'cores-per-task':2,'bind-to':'package'}", "2",
           "0:0-3 0:0-3");
    expect(&cluster, "{'cores-per-task':3,'bind-to':'none'}", "2", "0:- 0:-");
    expect(&cluster, "{'cores-per-task':3,'map-by':':pe=2'}", "2",
           "0:0-1 0:2-3");
}

static void places_are_followed_and_count_what_is_offered(void **state)
{
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, LARGE, 3, NULL);
    add_host(&cluster, LARGE, 3, "5-7");
    expect(&cluster,
           "{'map-by':'seq','bind-to':'core','places':"
           "[{'host':'N1'},{'host':'n0'},{'host':'+n1'}]}",
           "1,2", "1:5 0:0 1:6");
    expect(
        &cluster,
        "{'map-by':'seq','places':[{'host':'n0'},{'host':'n0'},{'host':'n0'}]}",
        "0", "0:0 0:1 0:2");
    expect(&cluster,
           "{'map-by':'rankfile','places':[{'host':'n1','cpus':'2,0'},"
           "{'host':'n0','cpus':'1:1,2,0:*'},{'host':'n1','cpus':'0:1'}]}",
           "0", "1:5,7 0:0-3,5-6 1:6");
    expect(
        &cluster,
        "{'map-by':'rankfile:hwtcpus','places':[{'host':'n0','cpus':'3;1:1'}]}",
        "0", "0:t3,10-11");
}

static void a_refusal_says_what_is_short_and_what_allows_it(void **state)
{
    static const struct {
        const char *options, *counts, *why;
    } cases[] = {
        {"{}", "12",
         "12 tasks need 12 slots, but the 2 hosts have 11; --map-by with "
         ":oversubscribe would allow it"},
        {"{'oversubscribe':true}", "15", "have 14 even if oversubscribed"},
        {"{'bind-to':'core'}", "9",
         "9 tasks need 9 cores, but the 2 hosts have 8; --bind-to none or "
         "--bind-to core:overload-allowed would allow it"},
        {"{'map-by':'slot:pe=2'}", "3,2", "5 tasks need 10 cores, but"},
        {"{'map-by':'ppr:3:package','bind-to':'core'}", "9",
         "3 tasks on a package need 3 cores, but none offers more than 2; "
         "--bind-to none or"},
        {"{'map-by':'ppr:1:package'}", "5",
         "5 tasks need 5 slots, but ppr:1:package makes 4"},
        {"{'map-by':'package:pe=3'}", "1",
         "each task needs 3 cores, but no package offers more than 2"},
        {"{'map-by':':pe=5'}", "0", "no host offers more than 4"},
        {"{}", "1,0", "each of several programs needs its own -n"},
        {"{'map-by':'ppr:16777216:core'}", "0", "the limit is"},
        {"{'map-by':'seq'}", "1", ":file=PATH"},
        {"{'map-by':'seq','places':[{'host':'n0'}]}", "2", "the file names 1"},
        {"{'map-by':'seq','places':[{'host':'+n2'}]}", "0", "+n2 is not among"},
        {"{'map-by':'rankfile','places':[{'host':'n0','cpus':'3-4'}]}", "0",
         "task 0: it names core 4, but n0 offers 4 cores"},
        {"{'map-by':'rankfile','places':[{'host':'n0','cpus':'2:0'}]}", "0",
         "package 2, but n0 offers 2"},
        {"{'map-by':'rankfile','places':[{'host':'n0','cpus':'0-1'},"
         "{'host':'n0','cpus':'1'}]}",
         "0", "task 1: an earlier task has some of its cores"},
    };
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, SMALL, 5, NULL)->max_slots = 8;
    add_host(&cluster, SMALL, 6, NULL)->max_slots = 6;
    FOREACH (each, cases)
        assert_refused(place(&cluster, parse(each->options), each->counts),
                       each->why);
}

static void options_are_read_in_any_case_and_may_be_shortened(void **state)
{
    static const struct example refused[] = {
        {"{'map-by':'pakage'}", "--map-by: 'pakage' is not supported; did you"},
        {"{'map-by':'l'}", "ambiguous"},
        {"{'map-by':'ppr:2'}", "write ppr:N:OBJECT"},
        {"{'map-by':'ppr:0:core'}", "ppr: "},
        {"{'map-by':'core:pe'}", "pe needs a value"},
        {"{'map-by':'core:span=1'}", "span takes no value"},
        {"{'map-by':'core:nolocal'}", "'nolocal' is not supported"},
        {"{'map-by':'core:file=x'}", "only seq and rankfile"},
        {"{'map-by':'rankfile'}", "rankfile:file=PATH"},
        {"{'map-by':':pe=2','bind-to':'none'}", "must be core or hwthread"},
        {"{'map-by':'core','bind-to':'numa'}", "the larger numa"},
        {"{'map-by':'node','rank-by':'fill'}", "mapped by an object"},
        {"{'bind-to':''}", "--bind-to: "},
        {"{'rank-by':'core'}", "(use slot, node, fill, span)"},
        {"{'places':[{}]}", "host"},
    };
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, LARGE, 8, NULL);
    expect(&cluster,
           "{'map-by':'PPR:1:Socket:PE=2:OVER','bind-to':'C:overload'}", "0",
           "0:0-1 0:4-5");
    FOREACH (each, refused)
        assert_refused(place(&cluster, parse(each->input), "1"), each->result);
}

static void a_drawing_shows_parts_of_cores_and_what_is_not_offered(void **state)
{
    AUTO(cluster) struct cluster cluster = {0};

    add_host(&cluster, LARGE, 2, "1-5")->name = "a\033b";
    assert_ok(place(&cluster, parse("{'map-by':':pe=3:hwtcpus'}"), "1"));
    assert_text(drawing_text(&cluster.placement),
                "RANK  HOST  CORES               PACKAGES\n"
                "   0  a?b   1-2 (hwthread 2-4)  [-#|+.][..|--]\n");
    assert_text(drawing_json(&cluster.placement),
                "{\"tasks\":[{\"rank\":0,\"host\":\"a\\u001Bb\",\"cores\":"
                "\"1-2\",\"hwthreads\":\"2-4\"}]}\n");
}

/* Properties */

#define PICK(...)                                                              \
    ({                                                                         \
        static const char *const choices[] = {__VA_ARGS__};                    \
        choices[pick(0, ARRAY_SIZE(choices) - 1)];                             \
    })

/* Returns all their slots. */
static int pick_hosts(struct cluster *cluster)
{
    int slots = 0;

    for (int left = pick(1, 5); left > 0; left--) {
        struct host *host =
            add_host(cluster,
                     PICK(LARGE, "package:1 numa:3 l3:2 core:2 pu:1",
                          "package:4 l3:1 core:3 pu:4"),
                     pick(1, 12), PICK(NULL, NULL, "0-3", "1,3-6", "2,5,7"));
        slots += host->slots;
    }
    return slots;
}

static void check_tasks(const struct cluster *cluster, int width,
                        bool oversubscribed)
{
    const struct placement *placement = &cluster->placement;

    for (int host = 0; host < cluster->nhosts; host++) {
        const struct hardware *hardware = placement_hardware(placement, host);
        AUTO(idset) struct idset left = {0}, all = ids("0-99");
        int ntasks = 0;

        hardware_find_threads(
            hardware, cluster->hosts[host].cores ? &cluster->cores[host] : &all,
            &left);
        for (int rank = 0; rank < placement->ntasks; rank++) {
            const struct idset threads = placement_threads(placement, rank);
            AUTO(idset) struct idset cores = {0};
            int before = idset_count(&left);
            if (placement->tasks[rank].host != host)
                continue;
            ntasks++;
            idset_subtract(&left, &threads);
            /* So none was outside the allocation, or another task's. */
            assert_int_equal(before - idset_count(&left),
                             idset_count(&threads));
            hardware_find_objects(hardware, LEVEL_CORE, &threads, &cores);
            assert_int_equal(width > 0 ? idset_count(&cores)
                                       : -idset_count(&threads),
                             width);
        }
        assert_true(oversubscribed || ntasks <= cluster->hosts[host].slots);
    }
}

/* Each task as "HOST:CORES", in sorted order. */
static char *sorted_summary(const struct placement *placement)
{
    AUTO(free) char *text = summarize(placement);
    AUTO(strv) struct strv tasks = {0};

    strv_split(&tasks, text, " ");
    for (size_t i = 0; i < tasks.count; i++)
        for (size_t j = i;
             j > 0 && strcmp(tasks.items[j - 1], tasks.items[j]) > 0; j--) {
            char *later = tasks.items[j - 1];
            tasks.items[j - 1] = tasks.items[j];
            tasks.items[j] = later;
        }
    return strv_join(&tasks, " ");
}

static void each_rank_is_placed_once_inside_and_apart(void **state)
{
    int placed = 0;

    for (int round = 0; round < 4 * ROUNDS; round++) {
        AUTO(cluster) struct cluster cluster = {0};
        int slots = pick_hosts(&cluster), pe = pick(1, 3);
        int first = pick(1, MAX(slots / 3, 1)), second = pick(0, slots / 4);
        bool threads = pick(0, 3) == 0, oversubscribe = pick(0, 3) == 0;
        AUTO(free) char *counts =
            second ? xasprintf("%d,%d", first, second) : xasprintf("%d", first);
        AUTO(json) json_t *options = xpack(
            "{s:o s:s s:b}", "map-by",
            json_sprintf("%s:pe=%d",
                         PICK("slot", "node", "core", "l3cache", "numa",
                              "package", "numa:span", "package:span",
                              "ppr:2:numa", "ppr:3:package", "ppr:4:node"),
                         pe),
            "bind-to", threads ? "hwthread" : "core", "oversubscribe",
            oversubscribe);

        if (place(&cluster, json_incref(options), counts) < 0) {
            assert_contains(err.text, " need");
            continue;
        }
        placed++;
        assert_int_equal(cluster.placement.ntasks, first + second);
        check_tasks(&cluster, threads ? -pe : pe, oversubscribe);

        /* Ranking only renumbers. */
        AUTO(free) char *before = sorted_summary(&cluster.placement);
        json_object_set_new(options, "rank-by",
                            json_string(PICK("slot", "node", "fill", "span")));
        if (place(&cluster, json_incref(options), counts) == 0)
            assert_text(sorted_summary(&cluster.placement), before);
        else
            assert_contains(err.text, "mapped by an object");
    }
    assert_true(placed > 2 * ROUNDS);
}

static void the_flags_that_a_refusal_names_allow_it(void **state)
{
    int refused = 0;

    for (int round = 0; round < ROUNDS; round++) {
        AUTO(cluster) struct cluster cluster = {0};
        AUTO(free) char *count =
            xasprintf("%d", pick(1, 2 * pick_hosts(&cluster)));
        AUTO(json) json_t *options =
            xpack("{s:s s:s}", "map-by",
                  PICK("slot", "node", "core", "numa:span", ":pe=2", "package"),
                  "bind-to", "core");

        for (int tries = 0; place(&cluster, json_incref(options), count) < 0;
             tries++, refused++) {
            assert_true(tries < 2);
            if (strstr(err.text, ":oversubscribe would")) {
                json_object_set_new(options, "oversubscribe", json_true());
                continue;
            }
            assert_contains(err.text, "core:overload-allowed would");
            json_object_set_new(options, "bind-to",
                                json_string("core:overload"));
        }
    }
    assert_true(refused > ROUNDS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_may_differ_and_offer_only_some_cores),
        cmocka_unit_test(numa_domains_that_share_cores_count_once),
        cmocka_unit_test(it_departs_from_prrte_as_documented),
        cmocka_unit_test(cores_per_task_bends_to_the_options),
        cmocka_unit_test(places_are_followed_and_count_what_is_offered),
        cmocka_unit_test(a_refusal_says_what_is_short_and_what_allows_it),
        cmocka_unit_test(options_are_read_in_any_case_and_may_be_shortened),
        cmocka_unit_test(
            a_drawing_shows_parts_of_cores_and_what_is_not_offered),
        cmocka_unit_test(each_rank_is_placed_once_inside_and_apart),
        cmocka_unit_test(the_flags_that_a_refusal_names_allow_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
