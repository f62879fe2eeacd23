#include "check.h"
#include "seeded.h"

#include "common/base/env.h"

/* The environment of a task whose shell changed, added and removed one each. */
static struct env in_a_job(void)
{
    struct env env = {0};

    strv_split(&env.vars, "KEPT=1 CHANGED=old REMOVED=2", " ");
    env.recording = true;
    env_set(&env, "CHANGED", "first");
    env_set(&env, "CHANGED", "second");
    env_set_number(&env, "ADDED", 3);
    env_unset(&env, "REMOVED");
    env_write_undo(&env);
    return env;
}

static void a_name_matches_only_as_a_whole(void **state)
{
    AUTO(env) struct env env = {0};

    env_set(&env, "PATHS", "a=b");
    assert_null(env_get(&env, "PATH"));
    env_set(&env, "PATH", "");
    env_set(&env, "PATHS", env_get(&env, "PATHS"));
    assert_string_equal(env_get(&env, "PATH"), "");
    env_unset(&env, "PATH");
    assert_text(strv_join(&env.vars, " "), "PATHS=a=b");
}

static void undoing_restores_the_values_from_before_the_job(void **state)
{
    AUTO(env) struct env env = in_a_job();

    assert_string_equal(env_get(&env, "CHANGED"), "second");
    env_undo(&env);
    assert_text(strv_join(&env.vars, " "), "KEPT=1 CHANGED=old REMOVED=2");
}

static void what_the_user_changed_since_is_theirs(void **state)
{
    AUTO(env) struct env env = in_a_job();

    env_unset(&env, "CHANGED");
    env_set(&env, "ADDED", "mine");
    env_set(&env, "REMOVED", "");
    env_undo(&env);
    assert_text(strv_join(&env.vars, " "), "KEPT=1 ADDED=mine REMOVED=");
}

static void a_damaged_note_is_only_removed(void **state)
{
    static const char *const notes[] = {"",     "x",       "0",       "0,",
                                        "0,0:", "0,9:B=2", "0,-1:B=2"};

    FOREACH (note, notes) {
        AUTO(env) struct env env = {0};
        env_set(&env, "A", "1");
        env_set(&env, "FLUX_ENV_UNDO", *note);
        env_undo(&env);
        assert_text(strv_join(&env.vars, " "), "A=1");
    }
}

static void any_changes_can_be_undone(void **state)
{
    static const char *const names[] = {"A", "AB", "1,2:", " \xff"};

    for (int round = 0; round < ROUNDS; round++) {
        AUTO(env) struct env before = {0}, env = {0};
        FOREACH (name, names)
            if (pick(0, 1))
                env_set(&before, *name, pick_text());
        env_copy(&env, &before);
        env.recording = true;
        for (int changes = pick(0, 8); changes > 0; changes--) {
            const char *name = names[pick(0, ARRAY_SIZE(names) - 1)];
            if (pick(0, 2))
                env_set(&env, name, pick_text());
            else
                env_unset(&env, name);
        }
        env_write_undo(&env);
        env_undo(&env);

        assert_int_equal(env.vars.count, before.vars.count);
        FOREACH (name, names)
            if (env_get(&before, *name))
                assert_string_equal(env_get(&env, *name),
                                    env_get(&before, *name));
    }
}

static void a_borrower_never_changes_the_lender(void **state)
{
    AUTO(env) struct env lender = {0};
    struct env shell = {0}, task = {0};

    strv_split(&lender.vars, "A=1 B=2 C=3", " ");
    strv_borrow(&shell.vars, &lender.vars, 3);
    env_set(&shell, "A", "4");
    env_copy(&task, &shell);
    env_clear(&shell);
    env_unset(&task, "C");
    assert_text(strv_join(&task.vars, " "), "B=2 A=4");
    env_clear(&task);
    assert_text(strv_join(&lender.vars, " "), "A=1 B=2 C=3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_matches_only_as_a_whole),
        cmocka_unit_test(undoing_restores_the_values_from_before_the_job),
        cmocka_unit_test(what_the_user_changed_since_is_theirs),
        cmocka_unit_test(a_damaged_note_is_only_removed),
        cmocka_unit_test(any_changes_can_be_undone),
        cmocka_unit_test(a_borrower_never_changes_the_lender),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
