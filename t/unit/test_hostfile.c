#include "check.h"
#include "scratch.h"

#include "common/base/buffer.h"
#include "common/format/hostfile.h"

/* "NAME:SLOTS/MAX_SLOTS " for each. */
static char *describe(const struct hostfile *hosts)
{
    struct buffer text = {0};

    for (size_t i = 0; i < hosts->count; i++)
        buffer_printf(&text, "%s:%d/%d ", hosts->entries[i].name,
                      hosts->entries[i].slots, hosts->entries[i].max_slots);
    return buffer_finish(&text);
}

static char *merged(const char *text)
{
    AUTO(hostfile) struct hostfile hosts = {0};

    write_text("hosts", text);
    if (hostfile_read(&hosts, "hosts", &err) < 0)
        return NULL;
    hostfile_merge(&hosts);
    return describe(&hosts);
}

static char *listed(const char *list)
{
    AUTO(hostfile) struct hostfile hosts = {0};
    return hostfile_read_list(&hosts, list, &err) < 0 ? NULL : describe(&hosts);
}

static char *load(const char *path)
{
    AUTO(strv) struct strv hosts = {0};
    return hostfile_load(&hosts, path, &err) < 0 ? NULL
                                                 : strv_join(&hosts, ",");
}

static void the_way_it_was_saved_changes_nothing(void **state)
{
    static const char *const files[] = {
        "n2\nn0\nn1\n",       "n2\nn0\nn1",
        "n2\r\nn0\r\nn1\r\n", "n2\rn0\rn1\r",
        "\uFEFFn2\nn[0-1]\n", "# nœuds\n\n  n2 # first\n\tn0,n1 \n\n",
    };
    FOREACH (each, files) {
        write_text("hosts", *each);
        assert_text(load("hosts"), "n2,n0,n1");
    }
}

static void a_host_with_no_slots_is_left_out(void **state)
{
    write_text("hosts", "head slots=0\nn0 slots=2 n[1-2] slots=0 n3\n");
    assert_text(load("hosts"), "n0,n0,n3");
    write_text("hosts", "head slots=0\n");
    assert_not_made(load("hosts"), "names no host");
}

static void a_bad_line_is_refused_by_its_number(void **state)
{
    write_text("hosts", "n0\n\nn[3-1]\n");
    assert_not_made(load("hosts"), "hosts:3: 'n[3-1]' is not a list of hosts");
}

static void slots_are_read_in_every_form(void **state)
{
    static const char *const files[] = {
        "a slots=4\nb slots=4\n", "a:4\r\nb: 4 # hydra\r\n",
        "a SLOTS = 4\nb\tcpu=4",  "a,b Slots=4",
        "# caf\xe9\na:4,b:4",     "a:3\nb:2\nA\nb slots=2",
        "# old\ra:4\rb:4\r",
    };
    FOREACH (each, files)
        assert_text(merged(*each), "a:4/0 b:4/0 ");
    assert_text(merged("a\nb\na\nc max-slots=8 slots=2"), "a:2/0 b:0/0 c:2/8 ");
    write_text("hosts", "a:2\nb\na\n");
    assert_text(load("hosts"), "a,a,b,a");
}

static void addresses_and_users_are_hosts(void **state)
{
    assert_text(merged("10.0.0.[1-2]:2\nfd00::1\n[fd00::2]:3\nfd00:: slots=2"),
                "10.0.0.1:2/0 10.0.0.2:2/0 fd00::1:0/0 fd00::2:3/0 "
                "fd00:::2/0 ");
    assert_text(merged("me@a.example\nb:2 user=you"),
                "me@a.example:0/0 you@b:2/0 ");
}

static void a_list_keeps_its_mentions(void **state)
{
    assert_text(listed("a:5,n[1,3]:2, a"), "a:5/0 n1:2/0 n3:2/0 a:0/0 ");
    assert_not_made(listed(","), "the list names no host");
    assert_not_made(listed("a:x"), "slots must be a number");
}

static void each_refusal_names_its_cause(void **state)
{
    static const char *const cases[][2] = {
        {"a\nb slots=two", "hosts:2: slots must be a number"},
        {"a\r\nb\r\nc:0", "hosts:3: slots must be a number"},
        {"a\rb slots=", "hosts:2: slots must be a number"},
        {"slots=2", "hosts:1: 'slots=2' must follow a host name"},
        {"a:2 slots=2", "the slots are given twice"},
        {"a slots=4 max_slots=2", "slots=4 is more than max_slots=2"},
        {"a solts=2", "unknown key 'solts'"},
        {"a port=22", "set Port in"},
        {"a 4", "write a count as slots=4"},
        {"-v", "'-v' is not a host name"},
        {"a;b", "'a;b' is not a host name"},
        {"a user=-l", "'-l' is not a user name"},
        {":4", "a host name is missing"},
        {"[", "is not a list of hosts"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_not_made(merged(cases[i][0]), cases[i][1]);
}

static void utf16_is_refused(void **state)
{
    write_bytes("hosts", "\xff\xfen\0\n\0", 6);
    assert_not_made(load("hosts"), "hosts:1: this is not text");
}

static void a_file_with_no_host_is_refused(void **state)
{
    write_text("hosts", "# none\n");
    assert_not_made(load("hosts"), "hosts names no host");
    assert_not_made(load("missing"), "cannot open missing: No such file");
    assert_not_made(load("."), "cannot read .: Is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_way_it_was_saved_changes_nothing),
        cmocka_unit_test(a_host_with_no_slots_is_left_out),
        cmocka_unit_test(a_bad_line_is_refused_by_its_number),
        cmocka_unit_test(slots_are_read_in_every_form),
        cmocka_unit_test(addresses_and_users_are_hosts),
        cmocka_unit_test(a_list_keeps_its_mentions),
        cmocka_unit_test(each_refusal_names_its_cause),
        cmocka_unit_test(utf16_is_refused),
        cmocka_unit_test(a_file_with_no_host_is_refused),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
