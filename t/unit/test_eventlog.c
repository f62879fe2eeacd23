#include "check.h"
#include "seeded.h"

#include "common/format/eventlog.h"

/* RFC 18 leaves the third line's "context" unquoted, which is not JSON. */
static const char example[] =
    "{'timestamp':1552593348.073045,'name':'submit',"
    "'context':{'urgency':16,'userid':5588,'flags':0}}\n"
    "{'timestamp':1552593547.411336,'name':'urgency',"
    "'context':{'urgency':0,'userid':5588}}\n"
    "{'timestamp':1552593348.088391,'name':'alloc',"
    "'context':{'note':'rank0/core[0-1]'}}\n"
    "{'timestamp':1552593348.093541,'name':'free'}\n"
    "{'timestamp':1552593348.089787,'name':'start'}\n"
    "{'timestamp':1552593348.09283,'name':'release',"
    "'context':{'ranks':'all','final':true}}\n"
    "{'timestamp':1552593348.090927,'name':'finish','context':{'status':0}}\n"
    "{'timestamp':1552593348.104432,'name':'clean'}\n";

static void the_example_of_rfc18_comes_back_byte_for_byte(void **state)
{
    AUTO(free) char *log = text_replace(example, "'", "\"");
    AUTO(buffer) struct buffer copy = {0};

    for (const char *next = log; *next;) {
        AUTO(event) struct event event = {0};
        assert_ok(event_decode(&event, &next, &err));
        event_encode(&copy, &event);
    }
    assert_string_equal(buffer_string(&copy), log);
}

static void refuses_bad_lines(void **state)
{
    static const struct example examples[] = {
        {"{'timestamp':1,'name':'a'}", "does not end"},
        {"{'timestamp':1,\n'name':'a'}\n", "malformed event"},
        {"\n", "malformed event"},
        {"[]\n", "Expected object"},
        {"{'name':'a'}\n", "timestamp"},
        {"{'timestamp':1}\n", "name"},
        {"{'timestamp':1,'name':2}\n", "Expected string"},
        {"{'timestamp':0,'name':'a'}\n", "above zero"},
        {"{'timestamp':1,'name':'a','context':[]}\n", "must be an object"},
    };
    FOREACH (each, examples) {
        AUTO(free) char *log = text_replace(each->input, "'", "\"");
        AUTO(event) struct event event = {0};
        const char *next = log;
        assert_refused(event_decode(&event, &next, &err), each->result);
    }
}

static void any_event_is_one_line_and_keeps_its_microseconds(void **state)
{
    for (int round = 0; round < ROUNDS; round++) {
        AUTO(json) json_t *context =
            xpack("{s:o s:s}", "note", json_text(pick_text()), "lines", "1\n2");
        struct event sent = {pick(1, 2000000000) + pick(0, 999999) / 1e6, "a",
                             context};
        AUTO(event) struct event read = {0};
        AUTO(buffer) struct buffer log = {0};

        event_encode(&log, &sent);
        const char *next = buffer_string(&log);
        assert_ok(event_decode(&read, &next, &err));
        assert_string_equal(next, "");
        assert_near(read.timestamp, sent.timestamp);
        assert_true(json_equal(read.context, context));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_of_rfc18_comes_back_byte_for_byte),
        cmocka_unit_test(refuses_bad_lines),
        cmocka_unit_test(any_event_is_one_line_and_keeps_its_microseconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
