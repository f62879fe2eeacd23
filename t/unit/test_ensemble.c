#include "check.h"

#include "common/format/ensemble.h"

static json_t *build(const char *system)
{
    AUTO(invocation) struct invocation run = {0};

    strv_add(&run.argv, "a{cc}");
    json_t *json =
        jobspec_encode(&(struct demand){.slots = 1, .cores = 1}, 1, &run);
    json_object_update_new(json_path_get(json, "attributes.system"),
                           parse(system));
    return json;
}

static bool stands_for(const char *model_system, const char *copy_system)
{
    AUTO(json) json_t *model = build(model_system);
    AUTO(json) json_t *copy = build(copy_system);

    return ensemble_note_variation(model, copy, 1);
}

static void only_what_differed_gets_the_number(void **state)
{
    AUTO(json) json_t *model = build(
        "{'job':{'name':'j{cc}'},'environment':{'a.b':'{cc}','C':'{cc}'}}");
    AUTO(json) json_t *first =
        build("{'job':{'name':'j1'},'environment':{'a.b':'1','C':'{cc}'}}");
    struct jobspec jobspec;

    assert_true(ensemble_note_variation(model, first, 1));
    AUTO(json) json_t *copy = jobspec_for_cc(model, 7);
    assert_json(json_incref(json_path_get(copy, "attributes.system")),
                "{'duration':0.0,'job':{'name':'j7'},"
                "'environment':{'a.b':'7','C':'{cc}','FLUX_JOB_CC':'7'}}");
    assert_ok(jobspec_decode(&jobspec, model, &err));
    assert_text(jobspec_name(&jobspec, 8), "j8");
    assert_text(ensemble_string(&jobspec, "environment.C", 8), "{cc}");
}

static void any_other_difference_needs_its_own_jobspec(void **state)
{
    assert_true(stands_for("{'cwd':'/{cc}'}", "{'cwd':'/1'}"));
    assert_false(stands_for("{'cwd':'/{cc}'}", "{'cwd':'/2'}"));
    assert_false(stands_for("{'shell':{'a':'{cc}'}}", "{'shell':{'a':1}}"));
    assert_false(stands_for("{'shell':{'{cc}':1}}", "{'shell':{'1':1}}"));
    assert_false(stands_for("{'queue':'q{cc}'}", "{'queue':'q1'}"));
}

static void a_blind_copy_has_its_number_only_in_its_arguments(void **state)
{
    AUTO(json) json_t *model = build("{}");

    ensemble_make_blind(model);
    AUTO(json) json_t *copy = jobspec_for_cc(model, 7);
    assert_json(json_incref(json_path_get(copy, "attributes.system")),
                "{'duration':0.0,'environment':{}}");
    assert_json(
        json_incref(json_object_get(
            json_array_get(json_object_get(copy, "tasks"), 0), "command")),
        "['a7']");
}

static void malformed_notes_change_nothing(void **state)
{
    AUTO(json) json_t *model =
        build("{'queue':'{cc}','ensemble':{'vary':[1,[],[2],['system','queue'],"
              "['system','job','x']]}}");
    AUTO(json) json_t *copy = jobspec_for_cc(model, 7);

    assert_json(json_incref(json_path_get(copy, "attributes.system.queue")),
                "'{cc}'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_differed_gets_the_number),
        cmocka_unit_test(any_other_difference_needs_its_own_jobspec),
        cmocka_unit_test(a_blind_copy_has_its_number_only_in_its_arguments),
        cmocka_unit_test(malformed_notes_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
