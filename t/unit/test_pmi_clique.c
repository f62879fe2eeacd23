#include "check.h"

#include "bindings/pmi/clique.h"
#include "common/format/taskmap.h"
#include "seeded.h"

enum { ROOM = 128 };

static char *clique(const char *map, int rank, int size)
{
    int ranks[ROOM];
    int count = clique_find(map, rank, size, ranks, ROOM);
    AUTO(idset) struct idset set = {0};

    for (int i = 0; i < count; i++)
        idset_add_range(&set, ranks[i], ranks[i]);
    return count < 0 ? NULL : idset_encode(&set);
}

static void agrees_with_the_task_map_in_both_forms(void **state)
{
    for (int i = 0; i < ROUNDS; i++) {
        AUTO(taskmap) struct taskmap map = {0};
        AUTO(idset) struct idset tasks = {0};
        int node = pick(0, 2), rank = 0, chosen = pick(0, 9);

        for (int run = 0, here = node; run < 10; run++) {
            here = (here + pick(1, 2)) % 3;
            if (run == chosen)
                node = here, rank = map.ntasks;
            taskmap_append(&map, here, pick(1, 2));
        }
        taskmap_get_tasks(&map, node, &tasks);
        AUTO(free) char *expected = idset_encode(&tasks);
        AUTO(free) char *vector = taskmap_encode_pmi(&map);
        AUTO(json) json_t *json = taskmap_encode(&map);
        AUTO(free) char *blocks = json_print(json);
        assert_text(clique(vector, rank, map.ntasks), expected);
        assert_text(clique(blocks, rank, map.ntasks), expected);
    }
}

static void a_short_map_repeats(void **state)
{
    assert_text(clique("(vector,(0,1,1))", 1, 3), "0-2");
    assert_text(clique("(vector,(0,2,2))", 2, 7), "2-3,6");
    assert_text(clique("{\"version\":1,\"map\":[[0, 2, 1, 2]]}", 1, 4), "1,3");
}

static void an_empty_or_senseless_map_says_nothing(void **state)
{
    static const char *const maps[] = {"", "[]", "(vector,(0,0,1))", "(0,1"};

    FOREACH (map, maps)
        assert_int_equal(clique_find(*map, 0, 2, NULL, 0), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_task_map_in_both_forms),
        cmocka_unit_test(a_short_map_repeats),
        cmocka_unit_test(an_empty_or_senseless_map_says_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
