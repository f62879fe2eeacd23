#include "broker/program.h"

#include <signal.h>

#include "broker/attrs.h"
#include "broker/boot/launcher.h"
#include "broker/nest/enclosure.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"
#include "common/base/text.h"

bool program_is_wanted(const struct broker *broker)
{
    return broker->rank == 0 && !attrs_number(broker, "broker.rc2_none");
}

int program_check(const struct broker *broker, struct error *err)
{
    if (program_is_wanted(broker) && !broker->command[0] &&
        !isatty(STDIN_FILENO))
        return fail(err,
                    "cannot start an interactive shell: standard input is "
                    "not a terminal (give a command to run%s)",
                    getenv("SLURM_STEP_NUM_TASKS") ? ", or use srun --pty"
                                                   : "");
    return 0;
}

static void build_environment(struct env *env, const struct broker *broker)
{
    static const char *const not_ours[] = {"FLUX_JOB_ID", "FLUX_JOB_SIZE",
                                           "FLUX_JOB_NNODES", "FLUX_TASK_RANK",
                                           "FLUX_TASK_LOCAL_ID"};

    env_load_user(env);
    launcher_hide(env);
    for (size_t i = 0; i < ARRAY_SIZE(not_ours); i++)
        env_unset(env, not_ours[i]);
    env_set(env, "FLUX_URI", env_get(&broker->attrs, "local-uri"));
    install_put_on_path(env);
    enclosure_export(broker, env);
}

static void on_exit_of_program(void *arg, int wait_status)
{
    struct program *program = arg;

    program->pid = 0;
    if (program->had_terminal) /* a shell that was killed cannot give it back */
        tcsetpgrp(STDIN_FILENO, getpgrp());
    program->ended(program->arg, process_exit_code(wait_status));
}

int program_start(struct program *program, struct broker *broker,
                  struct error *err)
{
    AUTO(env) struct env env = {0};
    AUTO(strv) struct strv argv = {0};

    build_environment(&env, broker);
    program->interactive = !broker->command[0];
    program->had_terminal =
        program->interactive && tcgetpgrp(STDIN_FILENO) == getpgrp();
    process_add_command(&argv, broker->command, &env);

    struct spawn spawn = {
        .argv = argv.items, .env = &env, .death_signal = SIGHUP};
    pid_t pid = process_spawn(&spawn, err);
    if (pid < 0)
        return -1;
    program->pid = pid;
    sigpending(&program->missed);
    children_watch(broker->children, pid, on_exit_of_program, program);
    return 0;
}

void program_signal(const struct program *program, int signum)
{
    /* An interactive shell may ignore these, and leaves on SIGHUP. */
    bool ends = signum == SIGTERM || signum == SIGALRM;

    if (program->pid > 0)
        kill(program->pid, program->interactive && ends ? SIGHUP : signum);
}

bool program_has_had(struct program *program, int signum)
{
    bool missed = sigismember(&program->missed, signum);

    sigdelset(&program->missed, signum);
    return !missed && !program->interactive &&
           getpgid(program->pid) == getpgrp();
}
