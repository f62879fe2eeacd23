#include "check.h"
#include "scratch.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/base/buffer.h"
#include "common/base/process.h"

#define ARGV(...) ((char *[]){__VA_ARGS__, NULL})

static const struct env no_env;

/* Returns the wait status, or -1 with err set. */
static int run(struct spawn spawn)
{
    int status = -1;

    spawn.env = spawn.env ? spawn.env : &no_env;
    pid_t pid = process_spawn(&spawn, &err);
    if (pid > 0)
        assert_int_equal(waitpid(pid, &status, 0), pid);
    return status;
}

static char *output_of(struct spawn spawn)
{
    struct buffer output = {0};
    int ends[2];

    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    spawn.stdio[STDOUT_FILENO] = ends[1];
    assert_ok(run(spawn));
    close(ends[1]);
    buffer_read(&output, ends[0], 4096);
    close(ends[0]);
    return buffer_finish(&output);
}

static void write_script(const char *path, const char *text, mode_t mode)
{
    write_text(path, text);
    assert_int_equal(chmod(path, mode), 0);
}

static void arguments_and_environment_arrive_byte_for_byte(void **state)
{
    AUTO(env) struct env env = {0};

    env_set(&env, "A", "\xff $B");
    assert_text(output_of((struct spawn){ARGV("env", "C=\xfe *"), &env}),
                "A=\xff $B\nC=\xfe *\n");
}

static void a_relative_path_is_searched_from_the_new_folder(void **state)
{
    AUTO(env) struct env env = {0};

    assert_int_equal(mkdir("bin", 0700), 0);
    write_script("bin/plain", "echo found\n", 0700);
    env_set(&env, "PATH", ".");
    assert_text(output_of((struct spawn){ARGV("plain"), &env, "bin"}),
                "found\n");
}

static void an_exit_is_told_as_a_shell_would(void **state)
{
    int status = run((struct spawn){ARGV("sh", "-c", "exit 3")});

    assert_int_equal(process_exit_code(status), 3);
    assert_text(process_describe_end(status), "exited with status 3");
}

static void a_signal_that_we_block_still_kills_it(void **state)
{
    sigset_t blocked, before;

    sigemptyset(&blocked);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_BLOCK, &blocked, &before);
    int status = run(
        (struct spawn){ARGV("sh", "-c", "kill -TERM -$$"), .new_group = true});
    sigprocmask(SIG_SETMASK, &before, NULL);
    assert_int_equal(process_exit_code(status), 128 + SIGTERM);
    assert_text(process_describe_end(status),
                "was killed by signal 15 (Terminated)");
}

static void a_failed_start_says_why_and_leaves_no_child(void **state)
{
    static const struct {
        char *program;
        const char *cwd, *why;
        int exit_code;
    } cases[] = {
        {"no-such-program", NULL, "no-such-program: No such file", 127},
        {"./locked", NULL, "./locked: Permission denied", 126},
        {"./crlf", NULL, "its interpreter is missing", 127},
        {"../crlf", "below", "its interpreter is missing", 127},
        {"true", "missing", "cannot enter the directory missing", 126},
    };
    assert_int_equal(mkdir("below", 0700), 0);
    write_script("locked", "#!/bin/sh\n", 0600);
    write_script("crlf", "#!/bin/sh\r\n", 0700);
    FOREACH (each, cases) {
        assert_refused(
            run((struct spawn){ARGV(each->program), .cwd = each->cwd}),
            each->why);
        assert_int_equal(process_spawn_exit_code(&err), each->exit_code);
        assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    }
}

static void with_no_environment_it_gets_ours(void **state)
{
    int status;

    setenv("OUR_CODE", "7", true);
    pid_t pid = process_spawn(
        &(struct spawn){.argv = ARGV("sh", "-c", "exit $OUR_CODE")}, &err);
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(process_exit_code(status), 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arguments_and_environment_arrive_byte_for_byte),
        cmocka_unit_test(a_relative_path_is_searched_from_the_new_folder),
        cmocka_unit_test(with_no_environment_it_gets_ours),
        cmocka_unit_test(an_exit_is_told_as_a_shell_would),
        cmocka_unit_test(a_signal_that_we_block_still_kills_it),
        cmocka_unit_test(a_failed_start_says_why_and_leaves_no_child),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
