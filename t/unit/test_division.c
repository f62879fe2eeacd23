#include "check.h"

#include "common/base/buffer.h"
#include "common/topology/division.h"

/* Each task's share of 0-3,8; or NULL with err set. */
static char *divide(const char *option, int ntasks)
{
    AUTO(division) struct division division = {0};
    AUTO(idset) struct idset all = ids("0-3,8");
    struct buffer text = {0};

    if (division_decode(&division, option, &err) < 0)
        return NULL;
    for (int task = 0; task < ntasks; task++) {
        AUTO(idset) struct idset share = {0};
        division_share(&division, &all, task, ntasks, &share);
        AUTO(free) char *list = idset_encode(&share);
        buffer_printf(&text, "%s%s", task ? " " : "", list);
    }
    return buffer_finish(&text);
}

static void shares_are_even_and_never_empty(void **state)
{
    assert_text(divide("per-task", 1), "0-3,8");
    assert_text(divide("per-task", 2), "0-1 2-3,8");
    assert_text(divide("verbose,per-task", 7), "0 0 1 2 2 3 8");
}

static void a_map_takes_lists_and_masks_and_is_used_again(void **state)
{
    assert_text(divide("map:0-1;7,4", 3), "0-1 4,7 0-1");
    assert_text(divide("dry-run,map:0x10f", 1), "0-3,8");
    assert_text(divide("map:0x100000001", 1), "0,32");
    assert_text(divide("map:0x00000001,0x00000002", 1), "1,32");
    assert_text(divide("map:0x1,,0x0", 1), "64");
}

static void refuses_what_is_malformed(void **state)
{
    assert_not_made(divide("pertask", 1), "did you mean per-task?");
    assert_not_made(divide("socket", 1), "use on, off, per-task or map");
    assert_not_made(divide("map:", 1), "the map is empty");
    assert_not_made(divide("map:0;x", 1), "'x' in the map");
    assert_not_made(divide("map:0x0", 1), "'0x0' in the map");
    assert_not_made(divide("map:0xg", 1), "'0xg' in the map");
    assert_not_made(divide("map:0-2000000000", 1), "in the map");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_are_even_and_never_empty),
        cmocka_unit_test(a_map_takes_lists_and_masks_and_is_used_again),
        cmocka_unit_test(refuses_what_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
