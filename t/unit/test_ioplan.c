#include "check.h"

#include "common/format/ioplan.h"

/* The plan for four tasks, in a line; NULL if it is refused. */
static char *describe(const char *text)
{
    AUTO(json) json_t *options = parse(text);
    AUTO(io_plan) struct io_plan plan;
    const struct io_stream *streams = plan.streams;

    if (io_plan_decode(&plan, options, 4, &err) < 0)
        return NULL;
    AUTO(free) char *tasks = idset_encode(&plan.pty_tasks);
    return xasprintf("<%s >%s%s 2>%s%s [%s]%s%s", plan.input_path ?: "",
                     streams[0].path ?: "", streams[0].label ? ":" : "",
                     streams[1].path ?: "", streams[1].label ? ":" : "", tasks,
                     plan.interactive ? "i" : "", plan.capture ? "c" : "");
}

static void options_have_the_documented_defaults(void **state)
{
    static const struct example examples[] = {
        {"{}", "< > 2> []"},
        {"{'input':{'stdin':{'type':'file','path':'i'}}}", "<i > 2> []"},
        {"{'output':{'stdout':{'path':'o','label':true}}}", "< >o: 2>o: []"},
        {"{'output':{'stdout':{'path':'o','label':1},'stderr':{'path':'e'}}}",
         "< >o: 2>e []"},
        {"{'output':{'stdout':{'path':'o'},'stderr':{'type':'kvs'}}}",
         "< >o 2> []"},
        {"{'output':{'stdout':{'path':'o'},'stderr':{'buffer':{'type':'none'}}}"
         "}",
         "< >o 2>o []"},
        {"{'output':{'stdout':{'path':'o','type':'kvs'}}}", "< > 2> []"},
        {"{'pty':1}", "< > 2> [0-3]c"},
        {"{'pty':0}", "< > 2> []"},
        {"{'pty':{'ranks':2}}", "< > 2> [2]c"},
        {"{'pty':{'interactive':1}}", "< > 2> [0]i"},
        {"{'pty':{'interactive':1,'ranks':'2-3','capture':1}}",
         "< > 2> [0,2-3]ic"},
    };

    FOREACH (each, examples)
        assert_text(describe(each->input), each->result);
}

static void a_bad_option_is_named(void **state)
{
    static const struct example examples[] = {
        {"{'output':{'stdout':'o'}}", "output.stdout is not an option by"},
        {"{'output':{'stderr':{'type':'term'}}}",
         "stderr.type: 'term' is neither"},
        {"{'output':{'stdout':{'buffer':{'type':1}}}}", "buffer.type: '1'"},
        {"{'input':{'stdin':{'type':'file'}}}", "input.stdin.path must"},
        {"{'pty':{'ranks':'x'}}", "pty.ranks: "},
        {"{'pty':{'ranks':'3-9'}}", "no task 4"},
        {"{'pty':{'rows':0}}", "pty.rows: "},
    };

    FOREACH (each, examples)
        assert_not_made(describe(each->input), each->result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_have_the_documented_defaults),
        cmocka_unit_test(a_bad_option_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
