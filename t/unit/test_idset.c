#include "check.h"
#include "seeded.h"

#include "common/format/idset.h"

static void reads_rfc22_and_writes_the_shortest_form(void **state)
{
    static const struct example examples[] = {
        {"1,2,3,5,6,42", "1-3,5-6,42"},
        {"1-3,5-6,42", "1-3,5-6,42"},
        {"[1-3,5-6,42]", "1-3,5-6,42"},
        {"", ""},
        {"[]", ""},
        {"0", "0"},
        {"0-1,2-3", "0-3"},
        {"0-2147483646", "0-2147483646"},
    };
    FOREACH (each, examples) {
        AUTO(idset) struct idset set = ids(each->input);
        assert_ids(&set, each->result);
    }
}

static void refuses_bad_text_and_leaves_the_set_empty(void **state)
{
    static const struct example examples[] = {
        {"01", "leading zero"},      {"1-02", "leading zero"},
        {"2,1", "must ascend"},      {"1,1", "must ascend"},
        {"3-1", "must ascend"},      {"1-5,3", "must ascend"},
        {"2147483647", "too large"}, {"99999999999999999999999", "too large"},
        {"-1", "like 0-3,7"},        {"1-", "like 0-3,7"},
        {"1,", "like 0-3,7"},        {"1, 2", "like 0-3,7"},
        {"[1", "like 0-3,7"},        {"1]", "like 0-3,7"},
        {"[", "like 0-3,7"},         {"0x1", "like 0-3,7"},
        {"1-2-3", "like 0-3,7"},
    };
    FOREACH (each, examples) {
        AUTO(idset) struct idset set = ids("7");
        assert_refused(idset_decode(&set, each->input, &err), each->result);
        assert_true(idset_empty(&set));
    }
}

static void the_largest_set_is_one_range(void **state)
{
    AUTO(idset) struct idset set = {0};

    idset_add_range(&set, 0, IDSET_MAX);
    assert_int_equal(idset_count(&set), INT32_MAX);
    assert_int_equal(idset_next(&set, IDSET_MAX), IDSET_NONE);
    idset_remove(&set, 5);
    idset_remove(&set, IDSET_MAX);
    assert_ids(&set, "0-4,6-2147483645");
}

/* The model of a set is a word with a bit for each id. */
static struct idset from_bits(uint64_t bits)
{
    struct idset set = {0};

    for (int id = 63; id >= 0; id--)
        if (bits >> id & 1)
            idset_add(&set, id);
    return set;
}

static void assert_matches(const struct idset *set, uint64_t bits)
{
    AUTO(free) char *text = idset_encode(set);
    AUTO(idset) struct idset model = from_bits(bits), read = ids(text);
    uint64_t seen = 0;

    assert_true(idset_equal(set, &model) && idset_equal(set, &read));
    assert_int_equal(idset_count(set), __builtin_popcountll(bits));
    IDSET_FOREACH (id, set) {
        assert_int_equal(idset_index(set, id), __builtin_popcountll(seen));
        seen |= 1ULL << id;
    }
    assert_int_equal(seen, bits);
    for (int id = 0; id < 64; id++)
        assert_int_equal(idset_has(set, id), bits >> id & 1);
}

static void every_operation_agrees_with_a_bitmap(void **state)
{
    AUTO(idset) struct idset set = {0};
    uint64_t bits = 0;

    for (int round = 0; round < 4 * ROUNDS; round++) {
        uint64_t other_bits = pick_u64();
        AUTO(idset) struct idset other = from_bits(other_bits);
        int first = pick(0, 63), last = pick(first, 63);

        switch (pick(0, 5)) {
        case 0:
            idset_add_range(&set, first, last);
            bits |= ~0ULL << first & ~0ULL >> (63 - last);
            break;
        case 1:
            idset_remove(&set, first);
            bits &= ~(1ULL << first);
            break;
        case 2:
            idset_unite(&set, &other);
            bits |= other_bits;
            break;
        case 3:
            idset_subtract(&set, &other);
            bits &= ~other_bits;
            break;
        case 4:
            idset_intersect(&set, &other);
            bits &= other_bits;
            break;
        default:
            idset_assign(&set, &other);
            bits = other_bits;
        }
        assert_matches(&set, bits);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_rfc22_and_writes_the_shortest_form),
        cmocka_unit_test(refuses_bad_text_and_leaves_the_set_empty),
        cmocka_unit_test(the_largest_set_is_one_range),
        cmocka_unit_test(every_operation_agrees_with_a_bitmap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
