/* environment.c - tells each task its place in the job. */
#include <string.h>

#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "shell/plugin.h"

static int prepare(const struct hook_call *call, struct error *err)
{
    struct shell *shell = call->shell;
    struct env *env = &shell->invocation.env;
    const struct node *node = shell->node;
    const char *enclosing = strrchr(node->id_path, '/');
    AUTO(free) char *path =
        xasprintf("%s/%s", node->id_path, JOBID(shell->key.id));

    if (enclosing)
        env_set(env, "FLUX_ENCLOSING_ID", enclosing + 1);
    else
        env_unset(env, "FLUX_ENCLOSING_ID");
    env_set(env, "FLUX_JOB_ID_PATH", path);
    env_set_number(env, "FLUX_JOB_ATTEMPT", shell->key.attempt);
    env_set(env, "FLUX_URI", node->uri);
    env_set(env, "FLUX_JOB_ID", JOBID(shell->key.id));
    env_set_number(env, "FLUX_JOB_SIZE", shell->taskmap.ntasks);
    env_set_number(env, "FLUX_JOB_NNODES", (long long)shell->rset.count);
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    const struct apps *apps = &call->shell->program->apps;
    struct task *task = call->task;

    if (apps->count > 0)
        env_update(&task->env, &apps->items[task->app].invocation.env);
    env_set_number(&task->env, "FLUX_TASK_RANK", task->rank);
    env_set_number(&task->env, "FLUX_TASK_LOCAL_ID", task->local_id);
    return 0;
}

const struct plugin environment_plugin = {
    .hooks = {[STAGE_PREPARE] = prepare, [STAGE_TASK_INIT] = init_task},
};
