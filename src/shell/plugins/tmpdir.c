/* tmpdir.c - FLUX_JOB_TMPDIR: a folder for the job on this node. */
#include <sys/stat.h>

#include "common/base/files.h"
#include "shell/plugin.h"

struct tmpdir {
    char *path;
};

static int make(const struct hook_call *call, struct error *err)
{
    struct tmpdir *tmpdir = call->state;
    struct shell *shell = call->shell;

    tmpdir->path = node_job_dir(shell->node, shell->key);
    if (mkdir(tmpdir->path, S_IRWXU) < 0 && errno != EEXIST)
        return fail(err, "cannot make the job's folder %s: %m", tmpdir->path);
    env_set(shell->env, "FLUX_JOB_TMPDIR", tmpdir->path);
    return 0;
}

static int remove_it(const struct hook_call *call, struct error *err)
{
    struct tmpdir *tmpdir = call->state;

    if (tmpdir->path)
        files_remove_tree(tmpdir->path);
    return 0;
}

const struct plugin tmpdir_plugin = {
    .state_size = sizeof(struct tmpdir),
    .hooks = {[STAGE_PREPARE] = make, [STAGE_EXIT] = remove_it},
};
