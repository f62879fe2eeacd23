#include "cmd/env.h"

#include "cmd/command.h"
#include "common/base/install.h"
#include "common/base/process.h"

static void print_export(const struct env *env, const char *name)
{
    const char *value = env_get(env, name);

    if (!value)
        return;
    printf("export %s=\"", name);
    for (; *value; value++)
        printf("%s%c", strchr("\"$\\`", *value) ? "\\" : "", *value);
    puts("\"");
}

static void load_with_our_paths(struct env *env)
{
    env_load(env);
    install_put_on_path(env);
    install_put_on_python_path(env);
}

int become_with_our_paths(char *const *argv)
{
    AUTO(env) struct env env = {0};

    load_with_our_paths(&env);
    setenv("PATH", env_get(&env, "PATH") ?: PROCESS_DEFAULT_PATH, true);
    setenv("PYTHONPATH", env_get(&env, "PYTHONPATH") ?: "", true);
    execvp(argv[0], argv);
    struct error why = {errno};
    complain("cannot run %s: %m", argv[0]);
    return process_spawn_exit_code(&why);
}

static int run(struct cli *cli)
{
    AUTO(env) struct env env = {0};

    cli_next(cli);
    if (cli->argc > 0)
        return become_with_our_paths(cli->argv);
    load_with_our_paths(&env);
    print_export(&env, "PATH");
    print_export(&env, "PYTHONPATH");
    print_export(&env, "FLUX_URI");
    return 0;
}

const struct command env_command = {
    "env", "[COMMAND [ARGS...]]",
    "Print the variables that find this flux, or run with them", .wraps = true,
    .run = run};
