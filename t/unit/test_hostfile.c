#include "check.h"
#include "scratch.h"

#include "common/format/hostfile.h"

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

static void a_bad_line_is_refused_by_its_number(void **state)
{
    write_text("hosts", "n0\n\nn[3-1]\n");
    assert_not_made(load("hosts"), "hosts:3: 'n[3-1]' is not a list of hosts");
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
        cmocka_unit_test(a_bad_line_is_refused_by_its_number),
        cmocka_unit_test(utf16_is_refused),
        cmocka_unit_test(a_file_with_no_host_is_refused),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
