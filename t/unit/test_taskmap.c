#include "check.h"
#include "seeded.h"

#include "common/format/taskmap.h"

static struct taskmap decode(const char *text)
{
    struct taskmap map = {0};

    assert_ok(taskmap_decode(&map, text, &err));
    return map;
}

static char *as_raw(const struct taskmap *map)
{
    AUTO(strv) struct strv nodes = {0};

    for (int node = 0; node < map->nnodes; node++) {
        AUTO(idset) struct idset tasks = {0};
        taskmap_get_tasks(map, node, &tasks);
        strv_take(&nodes, idset_encode(&tasks));
    }
    return strv_join(&nodes, ";");
}

static void converts_the_vectors_of_rfc34_both_ways(void **state)
{
    static const struct example examples[] = {
        {"", "[]"},
        {"0", "[[0,1,1,1]]"},
        {"0;1", "[[0,2,1,1]]"},
        {"0-1", "[[0,1,2,1]]"},
        {"0-1;2-3", "[[0,2,2,1]]"},
        {"0,2;1,3", "[[0,2,1,2]]"},
        {"1;0", "[[1,1,1,1],[0,1,1,1]]"},
        {"0-3;4-7;8-11;12-15", "[[0,4,4,1]]"},
        {"0,4,8,12;1,5,9,13;2,6,10,14;3,7,11,15", "[[0,4,1,4]]"},
        {"0-1,8-9;2-3,10-11;4-5,12-13;6-7,14-15", "[[0,4,2,2]]"},
        {"0-1;2-3;4-5;6-7;8-11;12-15", "[[0,4,2,1],[4,2,4,1]]"},
        {"0,6;1,7;2,8;3,9;4,10,12,14;5,11,13,15", "[[0,6,1,2],[4,2,1,2]]"},
        {"14-15;12-13;10-11;8-9;4-7;0-3",
         "[[5,1,4,1],[4,1,4,1],[3,1,2,1],[2,1,2,1],[1,1,2,1],[0,1,2,1]]"},
        {"0-1;2-3;4-5;6-7;8-9;12-13;10-11;14-15",
         "[[0,5,2,1],[6,1,2,1],[5,1,2,1],[7,1,2,1]]"},
        {"12-15;8-11;4-7;0-3", "[[3,1,4,1],[2,1,4,1],[1,1,4,1],[0,1,4,1]]"},
    };
    FOREACH (each, examples) {
        AUTO(taskmap) struct taskmap raw = decode(each->input);
        AUTO(taskmap) struct taskmap json = decode(each->result);
        assert_json(taskmap_encode(&raw), each->result);
        assert_text(as_raw(&json), each->input);
    }
}

static void converts_the_pmi_mappings_of_rfc13_and_rfc34_both_ways(void **state)
{
    static const struct example examples[] = {
        {"(vector,(0,2,2))", "[[0,2,2,1]]"},
        {"(vector,(0,2,1),(0,2,1))", "[[0,2,1,2]]"},
        {"(vector,(0,2,4))", "[[0,2,4,1]]"},
        {"(vector,(0,2,1),(0,2,1),(0,2,1),(0,2,1))", "[[0,2,1,4]]"},
        {"(vector,(0,2,2),(2,2,4))", "[[0,2,2,1],[2,2,4,1]]"},
        {"(vector,(0,4,1),(0,4,1),(2,2,1),(2,2,1))", "[[0,4,1,2],[2,2,1,2]]"},
        {"(vector,(0,4,4))", "[[0,4,4,1]]"},
        {"(vector,(0,4,1),(0,4,1),(0,4,1),(0,4,1))", "[[0,4,1,4]]"},
        {"(vector,(0,4,2),(0,4,2))", "[[0,4,2,2]]"},
        {"(vector,(0,4,2),(4,2,4))", "[[0,4,2,1],[4,2,4,1]]"},
        {"(vector,(0,6,1),(0,6,1),(4,2,1),(4,2,1))", "[[0,6,1,2],[4,2,1,2]]"},
        {"(vector,(0,6,2),(4,2,2))", "[[0,6,2,1],[4,2,2,1]]"},
        {"(vector,(0,4096,256))", "[[0,4096,256,1]]"},
        {"", "[]"},
    };
    FOREACH (each, examples) {
        AUTO(taskmap) struct taskmap pmi = decode(each->input);
        AUTO(taskmap) struct taskmap json = decode(each->result);
        assert_json(taskmap_encode(&pmi), each->result);
        assert_text(taskmap_encode_pmi(&json), each->input);
    }
}

static void a_million_tasks_stay_one_block(void **state)
{
    static const char *const blocks[] = {"[[0,4096,256,1]]", "[[0,4096,1,256]]",
                                         "[[0,4096,2,128]]"};

    FOREACH (each, blocks) {
        AUTO(free) char *wrapped =
            xasprintf("{\"version\":1, \"map\":%s}", *each);
        AUTO(taskmap) struct taskmap map = decode(wrapped);
        assert_int_equal(map.ntasks, 1 << 20);
        assert_json(taskmap_encode(&map), *each);
    }
}

static void refuses_a_malformed_map(void **state)
{
    static const struct example examples[] = {
        {"[[0,1,1,1]", "malformed task map"},
        {"[[0,1,1]]", "malformed task map"},
        {"[[0,1,1,1,1]]", "malformed task map"},
        {"(vector,(0,1,1,1))", "malformed task map"},
        {"{\"map\":[]}", "version"},
        {"{\"version\":2,\"map\":[]}", "version 1"},
        {"[[-1,1,1,1]]", "negative node"},
        {"[[0,1,0,1]]", "count below 1"},
        {"[[0,4294967296,4294967296,1]]", "too large"},
        {"[[16777216,1,1,1]]", "too large"},
        {"0-16777216", "too large"},
        {"0;2", "task 1 is not on one node"},
        {"0-1;1", "task 1 is not on one node"},
        {"0;x", "not a set of ids"},
    };
    FOREACH (each, examples) {
        AUTO(taskmap) struct taskmap map = {0};
        assert_refused(taskmap_decode(&map, each->input, &err), each->result);
    }
}

static void any_map_survives_a_round_trip_in_every_form(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        AUTO(taskmap) struct taskmap map = {0};
        for (int runs = pick(1, 12), node = 0; runs > 0; runs--) {
            node = pick(0, 3) ? (node + 1) % 3 : pick(0, 4);
            taskmap_append(&map, node, pick(0, 3) ? 1 : 2);
        }
        AUTO(json) json_t *json = taskmap_encode(&map);
        char *forms[] = {json_print(json), taskmap_encode_pmi(&map),
                         as_raw(&map)};

        FOREACH (form, forms) {
            AUTO(free) char *text = *form;
            AUTO(taskmap) struct taskmap read = decode(text);
            assert_int_equal(read.size, map.size);
            assert_memory_equal(read.runs, map.runs,
                                map.size * sizeof(*map.runs));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(converts_the_vectors_of_rfc34_both_ways),
        cmocka_unit_test(
            converts_the_pmi_mappings_of_rfc13_and_rfc34_both_ways),
        cmocka_unit_test(a_million_tasks_stay_one_block),
        cmocka_unit_test(refuses_a_malformed_map),
        cmocka_unit_test(any_map_survives_a_round_trip_in_every_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
