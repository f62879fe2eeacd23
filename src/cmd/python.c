#include "cmd/command.h"
#include "common/base/install.h"
#include "common/base/process.h"

/* The arguments are Python's, so none but the first is looked at. */
static int run(struct cli *cli)
{
    AUTO(env) struct env env = {0};

    if (cli->argv[1] && streq(cli->argv[1], "--help"))
        cli_next(cli);
    if (cli->argv[1] && streq(cli->argv[1], "--get-path")) {
        AUTO(free) char *ours = install_path(INSTALL_PYTHON);
        puts(ours);
        return 0;
    }
    env_load(&env);
    install_put_on_path(&env);
    install_put_on_python_path(&env);
    setenv("PYTHONPATH", env_get(&env, "PYTHONPATH") ?: "", true);
    setenv("PATH", env_get(&env, "PATH") ?: PROCESS_DEFAULT_PATH, true);
    cli->argv[0] = "python3";
    execvp(cli->argv[0], cli->argv);

    struct error why = {errno};
    complain("cannot run python3: %m");
    return process_spawn_exit_code(&why);
}

static const struct flag flags[] = {
    {FLAG_LONG_ONLY, "get-path", NULL, "Print the folder that has the package"},
    {0},
};

const struct command python_command = {
    "python", "[ARGS...]",   "Run python3, with the flux package importable",
    {flags},  .wraps = true, .run = run};
