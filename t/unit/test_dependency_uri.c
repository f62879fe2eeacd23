#include "check.h"

#include "common/format/dependency_uri.h"

static json_t *decode(const char *text)
{
    AUTO(json) json_t *list = json_array();
    return dependency_uri_decode(list, text, &err) < 0 ? NULL : STEAL(list);
}

static void reads_the_uris_of_rfc26(void **state)
{
    assert_json(decode("afterok:f1"), "[{'scheme':'afterok','value':'f1'}]");
    assert_json(decode("singleton"), "[{'scheme':'singleton','value':''}]");
    assert_json(decode("string:a:b,c?type=out;n=1&scope=user"),
                "[{'scheme':'string','value':'a:b,c','type':'out','n':1,'scope'"
                ":'user'}]");
}

static void reads_the_lists_of_slurm(void **state)
{
    assert_json(
        decode("afterok:1:2,afterany:3"),
        "[{'scheme':'afterok','value':'1'},{'scheme':'afterok','value':'2'},"
        "{'scheme':'afterany','value':'3'}]");
}

static void refuses_a_missing_part(void **state)
{
    assert_not_made(decode(""), "no scheme");
    assert_not_made(decode(":1"), "no scheme");
    assert_not_made(decode("afterok"), "names no job");
    assert_not_made(decode("afterok:"), "names no job");
    assert_not_made(decode("afterok:1?afterok:2"), "KEY=VALUE");
    assert_not_made(decode("a:\xff"), "UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_uris_of_rfc26),
        cmocka_unit_test(reads_the_lists_of_slurm),
        cmocka_unit_test(refuses_a_missing_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
