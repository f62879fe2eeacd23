#include "check.h"
#include "seeded.h"

#include "common/format/invocation.h"

/* The four fields as one object. */
static json_t *encode(const struct invocation *invocation)
{
    struct invocation_json json = invocation_encode(invocation);
    return xpack("{s:o s:o* s:o* s:o*}", "command", json.command, "environment",
                 json.environment, "cwd", json.cwd, "raw", json.raw);
}

static int decode(struct invocation *invocation, const char *text)
{
    AUTO(json) json_t *json = json_loads(text, 0, NULL);
    struct invocation_json fields = {
        json_object_get(json, "command"), json_object_get(json, "environment"),
        json_object_get(json, "cwd"), json_object_get(json, "raw")};

    assert_non_null(json);
    return invocation_decode(invocation, fields, &err);
}

static int decode_quoted(struct invocation *invocation, const char *text)
{
    AUTO(free) char *quoted = text_replace(text, "'", "\"");
    return decode(invocation, quoted);
}

static void utf8_needs_no_raw_field(void **state)
{
    AUTO(invocation) struct invocation plain = {.cwd = xstrdup("/é")};

    strv_split(&plain.argv, "echo ƒ", " ");
    env_set(&plain.env, "A", "b=c");
    assert_json(
        encode(&plain),
        "{'command':['echo','ƒ'],'environment':{'A':'b=c'},'cwd':'/é'}");
}

static void other_bytes_are_replaced_and_kept_in_base64(void **state)
{
    AUTO(invocation) struct invocation latin = {.cwd = xstrdup("/\xe9")};

    strv_split(&latin.argv, "echo \xff", " ");
    env_set(&latin.env, "A", "\xfe");
    assert_json(encode(&latin),
                "{'command':['echo','\uFFFD'],'environment':{'A':'\uFFFD'},"
                "'cwd':'/\uFFFD','raw':{'command':{'1':'/w=='},"
                "'environment':['QT3+'],'cwd':'L+k='}}");
}

static void reads_a_string_as_a_command_and_null_as_unset(void **state)
{
    AUTO(invocation) struct invocation read = {0};

    assert_ok(
        decode_quoted(&read, "{'command':'a b','environment':{'A':null}}"));
    assert_text(strv_join(&read.argv, "|"), "a b");
    assert_int_equal(read.env.vars.count, 0);
    assert_null(read.cwd);
}

static void refuses_malformed_fields(void **state)
{
    static const struct example examples[] = {
        {"{'command':[]}", "one or more strings"},
        {"{'command':['a',1]}", "each part of the command must be a string"},
        {"{'command':'a','cwd':1}", "directory must be a string"},
        {"{'command':'a','environment':[]}", "must be an object"},
        {"{'command':'a','environment':{'A':1}}", "'A' is malformed"},
        {"{'command':'a','environment':{'A=':''}}", "'A=' is malformed"},
        {"{'command':'a','environment':{'':''}}", "'' is malformed"},
        {"{'command':'a','raw':{'command':{'0':'!'}}}", "must be base64"},
        {"{'command':'a','raw':{'command':{'0':'AA=='}}}", "no NUL"},
        {"{'command':'a','raw':{'environment':['QQ==']}}", "NAME=VALUE"},
    };
    FOREACH (each, examples) {
        AUTO(invocation) struct invocation read = {0};
        assert_refused(decode_quoted(&read, each->input), each->result);
    }
}

static void a_relative_folder_is_taken_from_the_current_one(void **state)
{
    static const struct example examples[] = {
        {NULL, "/usr"}, {"bin", "/usr/bin"}, {"/etc", "/etc"}};

    assert_int_equal(chdir("/usr"), 0);
    FOREACH (each, examples) {
        AUTO(invocation) struct invocation invocation = {0};
        assert_ok(invocation_set_cwd(&invocation, each->input, &err));
        assert_string_equal(invocation.cwd, each->result);
    }
}

static void any_bytes_survive_a_round_trip(void **state)
{
    static const char *const names[] = {"A", "B.c", "\xfe", "\xff", "é"};

    for (int round = 0; round < ROUNDS; round++) {
        AUTO(invocation) struct invocation sent = {.cwd = xstrdup(pick_text())},
                                           read = {0};
        for (int count = pick(1, 12); count > 0; count--)
            strv_add(&sent.argv, pick_text());
        FOREACH (name, names)
            env_set(&sent.env, *name, pick_text());

        AUTO(json) json_t *json = encode(&sent);
        AUTO(free) char *text = json_print(json);
        assert_ok(decode(&read, text));
        assert_string_equal(read.cwd, sent.cwd);
        assert_int_equal(read.argv.count, sent.argv.count);
        for (size_t i = 0; i < sent.argv.count; i++)
            assert_string_equal(read.argv.items[i], sent.argv.items[i]);
        assert_int_equal(read.env.vars.count, ARRAY_SIZE(names));
        FOREACH (name, names)
            assert_string_equal(env_get(&read.env, *name),
                                env_get(&sent.env, *name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_needs_no_raw_field),
        cmocka_unit_test(other_bytes_are_replaced_and_kept_in_base64),
        cmocka_unit_test(reads_a_string_as_a_command_and_null_as_unset),
        cmocka_unit_test(refuses_malformed_fields),
        cmocka_unit_test(a_relative_folder_is_taken_from_the_current_one),
        cmocka_unit_test(any_bytes_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
