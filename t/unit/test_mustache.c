#include "check.h"

#include "common/format/mustache.h"

static char *render(const char *text, enum mustache_scope scope)
{
    AUTO(idset) struct idset cores = ids("4-6"), gpus = ids("1"),
                             tasks = ids("2,5");

    return mustache_render(
        text,
        &(struct mustache_facts){scope, 255, "a{{id}}", 3, 8, 2,
                                 &(struct rset_node){7, "node7", cores, gpus},
                                 &tasks, "/t", 5, 1});
}

static void each_tag_gives_its_fact(void **state)
{
    static const struct example examples[] = {
        {"{{id}} {{jobid.dec}} {{id.hex}}", "f5Q 255 0xff"},
        {"{{name}}.out", "a{{id}}.out"},
        {"{{nnodes}}x{{size}}x{{ntasks}}", "3x8x8"},
        {"{{node.id}} {{node.name}} {{node.broker_rank}}", "2 node7 7"},
        {"{{node.cores}} {{node.ncores}} {{node.gpus}}", "4-6 3 1"},
        {"{{node.ntasks}} {{node.taskids}} {{tmpdir}}", "2 2,5 /t"},
        {"{{task.id}}{{task.rank}}{{taskid}}", "555"},
        {"{{task.index}}{{task.localid}}", "11"},
    };

    FOREACH (each, examples) {
        assert_ok(mustache_check(each->input, &err));
        assert_text(render(each->input, MUSTACHE_TASK), each->result);
    }
}

static void other_braces_stay(void **state)
{
    assert_text(render("{{x}} {a} }} {{id", MUSTACHE_TASK),
                "{{x}} {a} }} {{id");
    assert_text(render("{{ {{{size}}}", MUSTACHE_TASK), "{{ {8}");
    assert_text(render("{{taskid}}{{node.id}}", MUSTACHE_NODE), "{{taskid}}2");
    assert_text(render("", MUSTACHE_JOB), "");
}

static void the_scope_is_the_narrowest_tag(void **state)
{
    assert_int_equal(mustache_scope("{{id}}{{task.x}}"), MUSTACHE_JOB);
    assert_int_equal(mustache_scope("{{tmpdir}}/{{id}}"), MUSTACHE_NODE);
    assert_int_equal(mustache_scope("{{taskid}}{{node.id}}"), MUSTACHE_TASK);
}

static void a_typo_is_refused_with_its_fix(void **state)
{
    assert_refused(mustache_check("a-{{idd}}", &err),
                   "{{idd}} (did you mean {{id}}?)");
    assert_refused(mustache_check("{{id}}{{id.oct}}", &err), "{{id.oct}}: ");
    assert_refused(mustache_check("{{weather}}", &err), "lists the tags");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tag_gives_its_fact),
        cmocka_unit_test(other_braces_stay),
        cmocka_unit_test(the_scope_is_the_narrowest_tag),
        cmocka_unit_test(a_typo_is_refused_with_its_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
