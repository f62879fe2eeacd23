/* tmpdir.c - the job's folders on this node, FLUX_JOB_TMPDIR and (in memory)
 * FLUX_JOB_SHMDIR, and the removal of what it leaves.
 *
 * On a disk, making and removing a folder can take longer than running a short
 * job.  So one that is left as it was made is renamed, and kept for the next
 * job on the same core, which no other job can have meanwhile. */
#include <dirent.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "shell/plugin.h"

struct tmpdir {
    char *path, *spare, *shm;
    struct stat as_made;
};

static char *spare_path(const struct node *node, int core)
{
    return xasprintf("%s/spare-%d-%d", node->rundir, node->rank, core);
}

static int make(const struct hook_call *call, struct error *err)
{
    struct tmpdir *tmpdir = call->state;
    struct shell *shell = call->shell;

    tmpdir->path = node_job_dir(shell->node, shell->key);
    tmpdir->spare =
        spare_path(shell->node, idset_next(&shell->here->cores, IDSET_NONE));
    if ((rename(tmpdir->spare, tmpdir->path) < 0 &&
         mkdir(tmpdir->path, S_IRWXU) < 0 && errno != EEXIST) ||
        lstat(tmpdir->path, &tmpdir->as_made) < 0)
        return fail(err, "cannot make the job's folder %s: %m", tmpdir->path);
    env_set(&shell->invocation.env, "FLUX_JOB_TMPDIR", tmpdir->path);

    tmpdir->shm = node_shm_dir(shell->node, shell->key);
    if (shell->node->shm_prefix && mkdir(tmpdir->shm, S_IRWXU) < 0)
        return fail(err, "cannot make the job's folder %s: %m", tmpdir->shm);
    env_set(&shell->invocation.env, "FLUX_JOB_SHMDIR", tmpdir->shm);
    return 0;
}

/* It need not be listed again until a name is added to it. */
static bool is_empty(const char *path, const struct stat *now)
{
    static struct stat listed;
    bool settled = files_time_is_settled(now->st_mtim);
    int entries = 0;

    if (now->st_ino == listed.st_ino &&
        timespec_equal(now->st_mtim, listed.st_mtim))
        return true;
    DIR *dir = opendir(path);
    if (!dir)
        return false;
    while (entries <= 2 && readdir(dir))
        entries++;
    closedir(dir);
    if (entries != 2) /* "." and ".." */
        return false;
    if (settled)
        listed = *now;
    return true;
}

static bool is_as_made(const struct tmpdir *tmpdir)
{
    const struct stat *made = &tmpdir->as_made;
    struct stat now;

    return lstat(tmpdir->path, &now) == 0 && now.st_ino == made->st_ino &&
           now.st_mode == made->st_mode && now.st_gid == made->st_gid &&
           timespec_equal(now.st_ctim, made->st_ctim) &&
           is_empty(tmpdir->path, &now);
}

static int remove_it(const struct hook_call *call, struct error *err)
{
    struct tmpdir *tmpdir = call->state;

    for (size_t i = 0; i < call->shell->litter.count; i++)
        files_remove_matches(call->shell->litter.items[i]);
    if (tmpdir->shm && call->shell->node->shm_prefix && rmdir(tmpdir->shm) < 0)
        files_remove_tree(tmpdir->shm);
    if (tmpdir->path &&
        !(is_as_made(tmpdir) && rename(tmpdir->path, tmpdir->spare) == 0))
        files_remove_tree(tmpdir->path);
    free(tmpdir->path);
    free(tmpdir->spare);
    free(tmpdir->shm);
    return 0;
}

static void remove_spares(const struct node *node)
{
    for (size_t core = 0; node->graph && core < node->graph->ncores; core++) {
        AUTO(free) char *path = spare_path(node, (int)core);
        rmdir(path);
    }
}

const struct plugin tmpdir_plugin = {
    .state_size = sizeof(struct tmpdir),
    .cool_down = remove_spares,
    .hooks = {[STAGE_PREPARE] = make, [STAGE_EXIT] = remove_it},
};
