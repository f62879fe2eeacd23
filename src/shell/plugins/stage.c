/* stage.c - -o stage-in: extracts archives on each node before the tasks start.
 *
 * `flux archive stage` does the work, so that the shell neither blocks nor
 * links libarchive.  It also waits for the other nodes: one of them may be
 * filling a folder that all share, and if one fails, no task has run. */
#include <sys/mman.h>

#include "common/base/alloc.h"
#include "common/base/install.h"
#include "common/base/text.h"
#include "shell/plugin.h"

struct stage_in {
    struct shell *shell; /* NULL if the job has no stage-in */
    int messages;        /* the command's standard error */
};

static void on_ended(void *arg, int wait_status)
{
    struct stage_in *stage = arg;
    struct shell *shell = stage->shell;
    char text[2048] = "";

    if (pread(stage->messages, text, sizeof(text) - 1, 0) > 0)
        text[strcspn(text, "\n")] = '\0';
    const char *after = text_after(text, "flux-archive: ");
    const char *said = after ? after : text;
    AUTO(free) char *end = process_describe_end(wait_status);

    if (wait_status != 0)
        shell_fail(shell, process_exit_code(wait_status), "stage-in on %s%s %s",
                   shell->here->host, *said ? ":" : "", *said ? said : end);
    else if (*said && shell->index == 0)
        shell_log(shell, LOG_WARNING, "stage-in: %s", said);
}

static char *setting(const struct shell *shell, const char *name,
                     const char *otherwise)
{
    char *value = shell_option(shell, name);

    return value ? value : xstrdup(otherwise);
}

static void make_command(const struct shell *shell, struct strv *argv)
{
    AUTO(free) char *tmpdir = node_job_dir(shell->node, shell->key);
    AUTO(free) char *names = setting(shell, "stage-in.names", "main");
    AUTO(free) char *pattern = shell_option(shell, "stage-in.pattern");
    AUTO(free) char *destination =
        setting(shell, "stage-in.destination", tmpdir);
    const char *global = text_after(destination, "global:");
    const char *local = text_after(destination, "local:");

    strv_take(argv, install_path(INSTALL_FLUX));
    strv_split(argv, "archive stage", " ");
    strv_take(argv, xasprintf("--directory=%s", global  ? global
                                                : local ? local
                                                        : destination));
    if (pattern)
        strv_take(argv, xasprintf("--pattern=%s", pattern));
    strv_take(argv,
              xasprintf("--barrier=stage-in-%lld-%lld-%lld", shell->key.id,
                        shell->key.attempt, shell->key.step));
    strv_take(argv, xasprintf("--nodes=%zu", shell->rset.count));
    strv_add(argv, "--");
    if (!global || shell->index == 0)
        strv_split(argv, names, ",");
}

static int start(const struct hook_call *call, struct error *err)
{
    struct stage_in *stage = call->state;
    struct shell *shell = call->shell;
    AUTO(strv) struct strv argv = {0};
    AUTO(env) struct env env = {0};

    /* Spawned tasks have a folder of their own, but no other destination. */
    if (!shell_flag(shell, "stage-in") ||
        (shell->spawned &&
         json_path_get(shell->options, "stage-in.destination")))
        return 0;
    if ((stage->messages = memfd_create("stage-in", MFD_CLOEXEC)) < 0)
        return fail(err, "stage-in: cannot make a file in memory: %m");
    stage->shell = shell;
    make_command(shell, &argv);
    env_load(&env);
    env_set(&env, "FLUX_URI", shell->node->uri);

    struct spawn spawn = {.argv = argv.items,
                          .env = &env,
                          .stdio[STDERR_FILENO] = stage->messages};
    if (shell_run_first(shell, &spawn, on_ended, stage, err) < 0)
        return fail(err, "stage-in: cannot run %s", err->text);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    const struct stage_in *stage = call->state;

    if (stage->shell)
        close(stage->messages);
    return 0;
}

const struct plugin stage_plugin = {
    .state_size = sizeof(struct stage_in),
    .hooks = {[STAGE_POST_INIT] = start, [STAGE_EXIT] = clear},
};
