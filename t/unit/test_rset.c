#include "check.h"
#include "seeded.h"

#include "common/format/rset.h"

#define RANKS(ranks, cores)                                                    \
    "{'rank':'" ranks "','children':{'core':'" cores "'}}"
#define R(entries, hosts, more)                                                \
    "{'version':1,'execution':{'R_lite':[" entries "],'nodelist':[" hosts      \
    "]" more "}}"

static int decode(struct rset *rset, const char *text)
{
    AUTO(json) json_t *json = parse(text);
    return rset_decode(rset, json, &err);
}

static void reads_and_writes_the_example_of_rfc20(void **state)
{
    static const char example[] =
        "{'version':1,'execution':{"
        "'R_lite':[{'rank':'19-22','children':{'core':'0-47','gpu':'0-7'}}],"
        "'nodelist':['node[186-189]'],'nslots':32,"
        "'starttime':1676560542,'expiration':1676562342}}";
    AUTO(free) char *with_reals = text_replace(example, "42", "42.0");
    AUTO(rset) struct rset rset = {0};
    AUTO(idset) struct idset ranks = {0};

    assert_ok(decode(&rset, example));
    rset_get_ranks(&rset, &ranks);
    assert_ids(&ranks, "19-22");
    assert_int_equal(rset_count_cores(&rset), 4 * 48);
    assert_int_equal(rset_count_gpus(&rset), 4 * 8);
    assert_string_equal(rset_find(&rset, 21)->host, "node188");
    assert_null(rset_find(&rset, 18));
    assert_json(rset_encode(&rset), with_reals);
}

static void
hosts_go_with_sorted_ranks_whatever_the_order_of_entries(void **state)
{
    AUTO(rset) struct rset rset = {0};

    assert_ok(decode(&rset, R(RANKS("5", "3") "," RANKS("1,9", "0"),
                              "'a','b[1-2]'", ",'properties':{}")));
    assert_text(rset_hostlist(&rset), "a,b[1-2]");
    assert_string_equal(rset_find(&rset, 5)->host, "b1");
    assert_ids(&rset_find(&rset, 5)->cores, "3");
}

static void refuses_a_malformed_set(void **state)
{
    static const struct example examples[] = {
        {"{'version':1}", "execution"},
        {"{'version':2,'execution':{'R_lite':[],'nodelist':[]}}", "version 2"},
        {"{'version':1,'execution':{'R_lite':{},'nodelist':[]}}", "arrays"},
        {R("{'rank':'0','children':{}}", "'a'", ""), "core"},
        {R(RANKS("x", "0"), "'a'", ""), "'x' is not a set"},
        {R(RANKS("0", "y"), "'a'", ""), "'y' is not a set"},
        {R(RANKS("0", "0"), "1", ""), "must hold strings"},
        {R(RANKS("0", "0"), "'a['", ""), "not a list of hosts"},
        {R(RANKS("0-2000000000", "0"), "'a'", ""), "more ranks than hosts"},
        {R(RANKS("0", "0"), "'a,b'", ""), "more hosts than ranks"},
        {R(RANKS("0", "0") "," RANKS("0", "1"), "'a,b'", ""), "there twice"},
        {R("", "", ",'starttime':2,'expiration':1"), "expires before"},
    };
    FOREACH (each, examples) {
        AUTO(rset) struct rset rset = {0};
        assert_refused(decode(&rset, each->input), each->result);
    }
}

static void any_set_survives_a_round_trip(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        AUTO(rset) struct rset sent = {.nslots = pick(0, 3)}, read = {0};
        for (int rank = pick(0, 12); rank < 12; rank += pick(1, 3)) {
            AUTO(free) char *host = xasprintf("n%d", pick(0, 3));
            struct rset_node *node = rset_add(&sent, rank, host);
            idset_add_range(&node->cores, 0, pick(0, 2));
            if (pick(0, 1))
                idset_add(&node->gpus, pick(0, 1));
        }
        AUTO(json) json_t *json = rset_encode(&sent);
        assert_ok(rset_decode(&read, json, &err));
        assert_int_equal(read.nslots, sent.nslots);
        assert_int_equal(read.count, sent.count);
        for (size_t i = 0; i < sent.count; i++) {
            const struct rset_node *a = &read.nodes[i], *b = &sent.nodes[i];
            assert_int_equal(a->rank, b->rank);
            assert_string_equal(a->host, b->host);
            assert_true(idset_equal(&a->cores, &b->cores));
            assert_true(idset_equal(&a->gpus, &b->gpus));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_and_writes_the_example_of_rfc20),
        cmocka_unit_test(
            hosts_go_with_sorted_ranks_whatever_the_order_of_entries),
        cmocka_unit_test(refuses_a_malformed_set),
        cmocka_unit_test(any_set_survives_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
