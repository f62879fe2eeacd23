#include "check.h"
#include "seeded.h"

#include "common/format/hostlist.h"

/* The names with commas between them, or NULL with err set. */
static char *expand(const char *text)
{
    AUTO(strv) struct strv hosts = {0};
    return hostlist_decode(&hosts, text, &err) < 0 ? NULL
                                                   : strv_join(&hosts, ",");
}

static char *compress(const char *names)
{
    AUTO(strv) struct strv hosts = {0};

    strv_split(&hosts, names, ",");
    return hostlist_encode(hosts.items, hosts.count);
}

static void reads_the_vectors_of_rfc29(void **state)
{
    static const struct example examples[] = {
        {"", ""},
        {"foox,fooy,fooz", "foox,fooy,fooz"},
        {"[1-3,5-6]", "1,2,3,5,6"},
        {"foo[1-5]", "foo1,foo2,foo3,foo4,foo5"},
        {"foo[0-4]-eth2", "foo0-eth2,foo1-eth2,foo2-eth2,foo3-eth2,foo4-eth2"},
        {"foo1,foo1,foo1", "foo1,foo1,foo1"},
        {"[00-02]", "00,01,02"},
        {"[00-2]", "00,01,02"},
        {"foo[1,1,2,1]", "foo1,foo1,foo2,foo1"},
        {"[005,4,11-13]", "005,004,011,012,013"},
        {"n[9,08-09,7]", "n9,n08,n09,n7"},
    };
    FOREACH (each, examples)
        assert_text(expand(each->input), each->result);
}

static void writes_ranges_and_keeps_order_repeats_and_padding(void **state)
{
    static const struct example examples[] = {
        {"", ""},
        {"n1", "n1"},
        {"n0,n1,n2,n7", "n[0-2,7]"},
        {"n2,n1,n1", "n[2,1,1]"},
        {"n08,n09,n10", "n[08-10]"},
        {"n1,n01", "n1,n01"},
        {"a1,a2,login,b1,b2", "a[1-2],login,b[1-2]"},
    };
    FOREACH (each, examples)
        assert_text(compress(each->input), each->result);
}

static void refuses_bad_lists(void **state)
{
    static const struct example examples[] = {
        {"n[1", "like node[0-3,7]"},
        {"n1]", "like node[0-3,7]"},
        {"n[]", "like node[0-3,7]"},
        {"n[1,]", "like node[0-3,7]"},
        {"n[1-]", "like node[0-3,7]"},
        {"n[1x]", "like node[0-3,7]"},
        {"n[1][2]", "like node[0-3,7]"},
        {"n[3-1]", "must ascend"},
        {"a b", "a space"},
        {"nœud", "not ASCII"},
        {"n[1234567890123456789]", "too large"},
        {"n[0-1048576]", "too many hosts"},
    };
    AUTO(free) char *too_long = xasprintf("%0*d", HOSTLIST_NAME_MAX + 1, 0);

    FOREACH (each, examples)
        assert_not_made(expand(each->input), each->result);
    assert_not_made(expand(too_long), "too long");
}

static void any_list_survives_a_round_trip(void **state)
{
    static const char *const prefixes[] = {"", "n", "r2n", "n0",
                                           "n99999999999999999"};

    for (int round = 0; round < ROUNDS; round++) {
        AUTO(strv) struct strv hosts = {0};
        for (int runs = pick(0, 5); runs > 0; runs--) {
            const char *prefix = prefixes[pick(0, ARRAY_SIZE(prefixes) - 1)];
            const char *suffix = pick(0, 4) ? "" : "-ib";
            int width = pick(0, 3), id = pick(0, 110);
            for (int count = pick(1, 6); count > 0; count--, id += pick(0, 2))
                strv_take(&hosts,
                          xasprintf("%s%0*d%s", prefix, width, id, suffix));
        }
        AUTO(free) char *names = strv_join(&hosts, ",");
        AUTO(free) char *text = compress(names);
        assert_text(expand(text), names);
    }
}

static void sorts_by_name_and_then_by_number(void **state)
{
    AUTO(strv) struct strv hosts = {0};

    strv_split(&hosts, "n10,n02,n2,n,m3,n1a,n2", ",");
    hostlist_sort(&hosts);
    assert_text(strv_join(&hosts, ","), "m3,n,n2,n2,n02,n10,n1a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_vectors_of_rfc29),
        cmocka_unit_test(writes_ranges_and_keeps_order_repeats_and_padding),
        cmocka_unit_test(refuses_bad_lists),
        cmocka_unit_test(sorts_by_name_and_then_by_number),
        cmocka_unit_test(any_list_survives_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
