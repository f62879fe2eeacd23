#include "check.h"
#include "seeded.h"

#include "common/format/jobspec.h"

#define CORES(n) "{'type':'core','count':" #n "}"
#define GPUS(n) "{'type':'gpu','count':" #n "}"
#define SLOTS(n, label, with)                                                  \
    "{'type':'slot','count':" #n ",'label':'" label "','with':[" with "]}"
#define NODES(n, with) "{'type':'node','count':" #n ",'with':[" with "]}"
#define TASK(command, slot, count)                                             \
    "{'command':[" command "],'slot':'" slot "','count':{" count "}}"
#define PER_SLOT "'per_slot':1"

/* With the attributes that all of RFC 25's use cases have. */
static json_t *build(const char *resources, const char *task)
{
    AUTO(free) char *text =
        xasprintf("{'version':1,'resources':[%s],'tasks':[%s],"
                  "'attributes':{'system':{'duration':3600.0,"
                  "'cwd':'/home/flux','environment':{'HOME':'/home/flux'}}}}",
                  resources, task);
    return parse(text);
}

static void assert_demand(const struct demand *got, const struct demand *wanted)
{
    assert_int_equal(got->nodes, wanted->nodes);
    assert_int_equal(got->slots, wanted->slots);
    assert_int_equal(got->cores, wanted->cores);
    assert_int_equal(got->gpus, wanted->gpus);
    assert_int_equal(got->exclusive, wanted->exclusive);
    assert_near(got->duration, wanted->duration);
}

static void reads_the_example_and_use_cases_of_rfc25(void **state)
{
    static const struct {
        const char *resources, *task, *command;
        int ntasks, nodes, slots, cores, gpus;
    } cases[] = {
        {NODES(4, SLOTS(1, "default", CORES(2))),
         TASK("'app'", "default", PER_SLOT), "app", 4, 4, 1, 2, 0},
        {NODES(4, SLOTS(1, "default", CORES(1))),
         TASK("'flux','start'", "default", PER_SLOT), "flux start", 4, 4, 1, 1,
         0},
        {NODES(4, SLOTS(1, "myslot", CORES(1))),
         TASK("'hostname'", "myslot", "'total':5"), "hostname", 5, 4, 1, 1, 0},
        {SLOTS(10, "default", CORES(2)), TASK("'myapp'", "default", PER_SLOT),
         "myapp", 10, 0, 10, 2, 0},
        {SLOTS(10, "default", CORES(2) "," GPUS(1)),
         TASK("'myapp'", "default", PER_SLOT), "myapp", 10, 0, 10, 2, 1},
        {NODES(4, SLOTS(4, "default", CORES(1) "," GPUS(1))),
         TASK("'myapp'", "default", PER_SLOT), "myapp", 16, 4, 4, 1, 1},
    };
    FOREACH (each, cases) {
        AUTO(json) json_t *json = build(each->resources, each->task);
        AUTO(invocation) struct invocation run = {0};
        struct demand wanted = {each->nodes, each->slots, each->cores,
                                each->gpus, .duration = 3600};
        struct jobspec jobspec;

        assert_ok(jobspec_decode(&jobspec, json, &err));
        assert_demand(&jobspec.demand, &wanted);
        assert_int_equal(jobspec.ntasks, each->ntasks);
        assert_ok(invocation_decode(&run, jobspec.invocation, &err));
        assert_text(strv_join(&run.argv, " "), each->command);
        assert_string_equal(run.cwd, "/home/flux");
        assert_string_equal(env_get(&run.env, "HOME"), "/home/flux");
    }
}

/* Decodes a good jobspec for two nodes, after one change.  NULL removes. */
static int decode_with(const char *path, const char *value)
{
    AUTO(json) json_t *json =
        build(NODES(2, SLOTS(1, "s", CORES(1))), TASK("'a'", "s", PER_SLOT));

    assert_ok(value ? json_path_set(json, path, parse(value), &err)
                    : json_object_del(json, path));
    return jobspec_decode(&(struct jobspec){0}, json, &err);
}

static void refuses_a_missing_section_or_another_version(void **state)
{
    static const char *const keys[] = {"version", "resources", "tasks",
                                       "attributes"};

    FOREACH (key, keys)
        assert_refused(decode_with(*key, NULL), *key);
    assert_refused(decode_with("version", "2"), "version 2 is not supported");
}

static void refuses_bad_resources(void **state)
{
    static const struct example examples[] = {
        {"", "must be one slot"},
        {CORES(1) "," CORES(1), "must be one slot"},
        {NODES(1, ""), "one node with one slot"},
        {NODES(1, CORES(1)), "need a slot"},
        {"{'type':'slot','count':1}", "with a label"},
        {"{'type':'slot','count':1,'colour':1}", "colour"},
        {"{'type':'slot','count':{'min':1}}", "Expected integer"},
        {SLOTS(0, "s", CORES(1)), "slot count must be at least 1"},
        {SLOTS(1, "s", CORES(-1)), "core count must be at least 1"},
        {SLOTS(1, "s", CORES(4294967297)), "too many cores"},
        {NODES(65536, SLOTS(65536, "s", CORES(1))), "too many slots"},
        {SLOTS(1, "s", GPUS(1)), "a slot needs cores"},
        {SLOTS(1, "s", CORES(1) "," CORES(1)), "one core entry"},
        {SLOTS(1, "s", "{'type':'memory','count':1}"), "nothing else"},
    };
    FOREACH (each, examples) {
        AUTO(free) char *list = xasprintf("[%s]", each->input);
        assert_refused(decode_with("resources", list), each->result);
    }
}

static void refuses_bad_tasks(void **state)
{
    static const struct example examples[] = {
        {"", "malformed jobspec tasks"},
        {TASK("'a'", "s", PER_SLOT) ",{}", "malformed jobspec tasks"},
        {TASK("'a'", "other", PER_SLOT), "name the slot 'other'"},
        {TASK("'a'", "s", ""), "a count of either"},
        {TASK("'a'", "s", "'per_slot':2"), "a count of either"},
        {TASK("'a'", "s", "'per_slot':1,'total':2"), "a count of either"},
        {TASK("'a'", "s", "'per_resource':{}"), "per_resource"},
        {TASK("'a'", "s", "'total':0"), "must be at least 1"},
        {TASK("'a'", "s", "'total':16777217"), "too many tasks"},
        {TASK("'a'", "s", "'total':1"), "node count (2) is above"},
    };
    FOREACH (each, examples) {
        AUTO(free) char *list = xasprintf("[%s]", each->input);
        assert_refused(decode_with("tasks", list), each->result);
    }
}

static void refuses_bad_attributes_and_allows_unknown_system_ones(void **state)
{
    assert_refused(decode_with("attributes", "{}"), "system");
    assert_refused(decode_with("attributes.other", "{}"), "other");
    assert_refused(decode_with("attributes.user", "1"), "Expected object");
    assert_refused(decode_with("attributes.system", "{}"), "duration");
    assert_refused(decode_with("attributes.system.duration", "-1"), "negative");
    assert_refused(decode_with("attributes.system.job.name", "1"),
                   "Expected string");
    assert_refused(decode_with("attributes.system.shell.options", "[]"),
                   "must be an object");
    assert_ok(decode_with("attributes.user.study", "'a'"));
    assert_ok(decode_with("attributes.system.queue", "'debug'"));
}

static void an_ensemble_has_a_bounded_number_of_copies(void **state)
{
    AUTO(idset) struct idset copies = {0};

    assert_ok(jobspec_decode_copies(&copies, "1-1048576", &err));
    assert_refused(jobspec_decode_copies(&copies, "0-1048576", &err),
                   "too many");
    assert_refused(jobspec_decode_copies(&copies, "", &err), "at least one");
    assert_refused(jobspec_decode_copies(&copies, "x", &err), "not a set");
}

static void a_copy_gets_its_number_and_the_original_stays(void **state)
{
    AUTO(json) json_t *json =
        build(SLOTS(1, "s", CORES(1)),
              TASK("'/bin/a{cc}','{cc}.{cc}'", "s", PER_SLOT));
    AUTO(json) json_t *copy = jobspec_for_cc(json, 7);
    AUTO(invocation) struct invocation run = {0};
    struct jobspec jobspec;

    assert_ok(jobspec_decode(&jobspec, copy, &err));
    assert_ok(invocation_decode(&run, jobspec.invocation, &err));
    assert_text(strv_join(&run.argv, " "), "/bin/a7 7.7");
    assert_string_equal(env_get(&run.env, "FLUX_JOB_CC"), "7");

    assert_ok(jobspec_decode(&jobspec, json, &err));
    assert_text(jobspec_name(&jobspec, JOBSPEC_NO_CC), "a{cc}");
    assert_text(jobspec_name(&jobspec, 0), "a0");
    json_path_set(jobspec.system, "job.name", json_string("given"), NULL);
    assert_text(jobspec_name(&jobspec, 0), "given");
}

static void any_demand_survives_a_round_trip(void **state)
{
    AUTO(invocation) struct invocation run = {0};

    strv_add(&run.argv, "a");
    for (int round = 0; round < ROUNDS; round++) {
        struct demand sent = {0}, read;
        sent.nodes = pick(0, 3);
        sent.slots = pick(1, 3);
        sent.cores = pick(1, 64);
        sent.gpus = pick(0, 2);
        sent.exclusive = sent.nodes && pick(0, 1);
        sent.duration = pick(0, 9) / 4.;
        int ntasks = sent.nodes + pick(1, 6);
        AUTO(json) json_t *whole = jobspec_encode(&sent, ntasks, &run);
        AUTO(json) json_t *alone = demand_encode(&sent);
        struct jobspec jobspec;

        assert_ok(jobspec_decode(&jobspec, whole, &err));
        assert_int_equal(jobspec.ntasks, ntasks);
        assert_demand(&jobspec.demand, &sent);
        assert_ok(demand_decode(&read, alone, &err));
        assert_demand(&read, &sent);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_example_and_use_cases_of_rfc25),
        cmocka_unit_test(refuses_a_missing_section_or_another_version),
        cmocka_unit_test(refuses_bad_resources),
        cmocka_unit_test(refuses_bad_tasks),
        cmocka_unit_test(refuses_bad_attributes_and_allows_unknown_system_ones),
        cmocka_unit_test(an_ensemble_has_a_bounded_number_of_copies),
        cmocka_unit_test(a_copy_gets_its_number_and_the_original_stays),
        cmocka_unit_test(any_demand_survives_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
