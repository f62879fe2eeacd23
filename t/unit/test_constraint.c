/* Nodes n0 to n7: the even ones have ssd, and the last four have big. */
#include "check.h"
#include "seeded.h"

#include "common/base/buffer.h"
#include "common/format/constraint.h"

enum { NODES = 8 };

static struct rset nodes;

static int set_up(void **state)
{
    AUTO(json) json_t *R =
        parse("{'version':1,'execution':{'nodelist':['n[0-7]'],"
              "'R_lite':[{'rank':'0-7','children':{'core':'0'}}],"
              "'properties':{'ssd':'0,2,4,6','big':'4-7','+q':'0'}}}");

    assert_ok(rset_decode(&nodes, R, &err));
    return 0;
}

static int tear_down(void **state)
{
    rset_clear(&nodes);
    return 0;
}

/* Takes constraint. */
static char *selected(json_t *constraint)
{
    AUTO(idset) struct idset ranks = {0};

    assert_made(constraint);
    assert_ok(constraint_check(constraint, &err));
    constraint_select(constraint, &nodes, &ranks);
    json_decref(constraint);
    return idset_encode(&ranks);
}

static void text_becomes_what_flux_makes_of_it(void **state)
{
    static const struct example cases[] = {
        {"a", "{'properties':['a']}"},
        {" a,b  c&&d ", "{'properties':['a','b','c','d']}"},
        {"android order note", "{'properties':['android','order','note']}"},
        {"'a b:c'", "{'properties':['a b:c']}"},
        {"host:x[0-1],y rank:0",
         "{'and':[{'hostlist':['x[0-1],y']},{'ranks':['0']}]}"},
        {"^a|-b",
         "{'or':[{'properties':['^a']},{'not':[{'properties':['b']}]}]}"},
        {"not a b",
         "{'and':[{'not':[{'properties':['a']}]},{'properties':['b']}]}"},
        {"a|b&c", "{'or':[{'properties':['a']},{'properties':['b','c']}]}"},
        {"a|b c", "{'and':[{'or':[{'properties':['a']},{'properties':['b']}]},"
                  "{'properties':['c']}]}"},
    };
    FOREACH (each, cases)
        assert_json(constraint_parse(each->input, &err), each->result);
}

static void bad_text_is_refused_with_its_fault(void **state)
{
    static const struct example cases[] = {
        {"", "missing at the end"},     {"a and", "missing at the end"},
        {"or a", "missing before 'or"}, {"-(a|b)", "missing before '(a"},
        {"(a", "'(' is not closed"},    {"a)", "')' has no '('"},
        {"'a", "quote is not closed"},  {"hots:n1", "'hots:' is not an op"},
        {"host:", "a term is empty"},   {"a!", "must not contain !"},
        {"rank:x", "'rank:x': "},       {"host:n[", "'host:n[': "},
    };
    char deep[1000] = {0};

    FOREACH (each, cases)
        assert_not_made(constraint_parse(each->input, &err), each->result);
    memset(deep, '(', sizeof(deep) - 1);
    assert_not_made(constraint_parse(deep, &err), "nested more than");
}

static void bad_json_is_refused(void **state)
{
    static const struct example cases[] = {
        {"[]", "must be an object"},
        {"{'and':[null]}", "must be an object"},
        {"{'xor':[]}", "'xor' is not a constraint operator"},
        {"{'ranks':'0'}", "must have an array"},
        {"{'not':[{'ranks':[0]}]}", "must be strings"},
        {"{'properties':['^']}", "must have a name"},
    };
    FOREACH (each, cases) {
        AUTO(json) json_t *json = parse(each->input);
        assert_refused(constraint_check(json, &err), each->result);
    }
}

static void lists_and_empty_lists_mean_what_the_rfc_says(void **state)
{
    static const struct example cases[] = {
        {"{}", "0-7"},
        {"{'or':[]}", "0-7"},
        {"{'and':[]}", "0-7"},
        {"{'not':[]}", ""},
        {"{'properties':['ssd','^big']}", "0,2"},
        {"{'properties':['none']}", ""},
        {"{'ranks':['1','5-99']}", "1,5-7"},
        {"{'hostlist':['n1','m1,n3']}", "1,3"},
        {"{'properties':['ssd'],'ranks':['0-3']}", "0,2"},
    };
    FOREACH (each, cases)
        assert_text(selected(parse(each->input)), each->result);
}

/* Writes an expression, and returns a bit for each rank that meets it. */
static int invent(struct buffer *text, int depth)
{
    int rank = pick(0, NODES - 1), kind = pick(0, depth ? 6 : 3), left;

    switch (kind) {
    case 0:
        buffer_printf(text, "ssd");
        return 0x55;
    case 1:
        buffer_printf(text, "^big");
        return 0x0f;
    case 2:
    case 3:
        buffer_printf(text, kind == 2 ? "rank:%d" : "host:n%d", rank);
        return 1 << rank;
    case 4:
        buffer_printf(text, "not ");
        return 0xff & ~invent(text, depth - 1);
    default:
        buffer_printf(text, "(");
        left = invent(text, depth - 1);
        buffer_printf(text, kind == 5 ? "|" : " ");
        int right = invent(text, depth - 1);
        buffer_printf(text, ")");
        return kind == 5 ? left | right : left & right;
    }
}

static void any_expression_and_its_description_select_alike(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        AUTO(buffer) struct buffer text = {0};
        AUTO(idset) struct idset ranks = {0};
        int bits = invent(&text, 5);
        for (int rank = 0; rank < NODES; rank++)
            if (bits >> rank & 1)
                idset_add(&ranks, rank);
        AUTO(free) char *expected = idset_encode(&ranks);
        json_t *constraint = constraint_parse(buffer_string(&text), &err);
        AUTO(free) char *described = constraint_describe(constraint);

        assert_text(selected(constraint), expected);
        assert_text(selected(constraint_parse(described, &err)), expected);
    }
}

static void what_was_joined_can_be_taken_off_again(void **state)
{
    static const char *const texts[] = {"a", "q", "a|b", "a rank:1", "a q b"};
    AUTO(json) json_t *queue = constraint_parse("q", &err);

    FOREACH (text, texts) {
        AUTO(json) json_t *own = constraint_parse(*text, &err);
        AUTO(json) json_t *joined = constraint_join(own, queue);
        AUTO(json) json_t *rest = constraint_unjoin(joined, queue);
        assert_true(json_equal(rest, own));
    }
    assert_null(constraint_unjoin(queue, queue));
}

static void an_allocation_inherits_all_but_local_properties(void **state)
{
    AUTO(rset) struct rset part = {0}, allocation = {.nslots = 1};
    AUTO(idset) struct idset ranks = ids("0-1");

    rset_select(&part, &nodes, &ranks);
    rset_select(&allocation, &nodes, &ranks);
    AUTO(json) json_t *R = rset_encode(&allocation);
    assert_ids(rset_find_property(&part, "+q"), "0");
    assert_json(json_incref(json_path_get(R, "execution.properties")),
                "{'ssd':'0'}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_becomes_what_flux_makes_of_it),
        cmocka_unit_test(bad_text_is_refused_with_its_fault),
        cmocka_unit_test(bad_json_is_refused),
        FRESH(lists_and_empty_lists_mean_what_the_rfc_says),
        FRESH(any_expression_and_its_description_select_alike),
        cmocka_unit_test(what_was_joined_can_be_taken_off_again),
        FRESH(an_allocation_inherits_all_but_local_properties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
