#include "cmd/mpirun/instance.h"

#include <signal.h>
#include <sys/wait.h>

#include "cmd/mpirun/hosts.h"
#include "cmd/support/this_host.h"
#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/process.h"

#define INITIAL_PROGRAM "echo \"$FLUX_URI\"; read -r never; exit 0"

static char *ssh_command(const struct line *line)
{
    const char *ssh = line->ssh ?: getenv("FLUX_SSH");

    ssh = ssh && *ssh ? ssh : "ssh";
    return line->ssh_args ? xasprintf("%s %s", ssh, line->ssh_args)
                          : xstrdup(ssh);
}

static void add_ssh_options(struct strv *argv, const struct line *line,
                            const struct strv *hosts)
{
    AUTO(free) char *ssh = ssh_command(line);

    strv_take(argv, xasprintf("--ssh=%s", ssh));
    strv_extend(argv, line->start_options.items);
    for (size_t i = 0; i < hosts->count; i++)
        strv_take(argv, xasprintf("--hosts=%s", hosts->items[i]));
}

/* Returns its exit code. */
static int await_end(struct instance *instance)
{
    int status = 0;

    close(instance->lifeline);
    TEMP_FAILURE_RETRY(waitpid(instance->pid, &status, 0));
    instance->pid = 0;
    return process_exit_code(status);
}

/* Returns its standard output.  In a session of its own, it hears no Ctrl-C. */
static FILE *spawn(struct instance *instance, const struct strv *argv)
{
    AUTO(env) struct env env = {0};
    int input[2], output[2];
    struct error err;

    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0)
        die("cannot make a pipe: %m");
    env_load(&env);
    env_set(&env, "FLUX_PMI_CLIENT_METHODS", "single"); /* we may be a task */
    instance->pid =
        process_spawn(&(struct spawn){.argv = argv->items,
                                      .env = &env,
                                      .stdio = {input[0], output[1]},
                                      .new_session = true,
                                      .death_signal = SIGTERM},
                      &err);
    if (instance->pid < 0)
        die("cannot run %s", err.text);
    close(input[0]);
    close(output[1]);
    instance->lifeline = input[1];
    return fdopen(output[0], "r");
}

void instance_start(struct instance *instance, const struct line *line,
                    const struct strv *names)
{
    AUTO(strv) struct strv argv = {0};
    AUTO(free) char *uri = NULL;

    strv_add(&instance->hosts, "localhost");
    for (size_t i = 0; i < names->count; i++)
        if (!this_host_is(host_without_user(names->items[i])))
            strv_add(&instance->hosts, names->items[i]);
    strv_take(&argv, install_path(INSTALL_FLUX));
    strv_add(&argv, "start");
    if (instance->hosts.count > 1)
        add_ssh_options(&argv, line, &instance->hosts);
    strv_extend(&argv, (char *[]){"/bin/sh", "-c", INITIAL_PROGRAM, NULL});

    AUTO(file) FILE *output = spawn(instance, &argv);
    if (getline(&uri, &(size_t){0}, output) < 0)
        _exit(await_end(instance) ?: EXIT_FAILURE);
    uri[strcspn(uri, "\n")] = '\0';
    setenv("FLUX_URI", uri, true);
}

void instance_stop(struct instance *instance)
{
    if (instance->pid)
        await_end(instance);
    strv_clear(&instance->hosts);
}
