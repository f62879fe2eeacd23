#include "shell/template.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/format/mustache.h"

char *shell_render(const struct shell *shell, const struct task *task,
                   const char *text)
{
    if (!strstr(text, "{{"))
        return xstrdup(text);
    AUTO(free) char *name = jobspec_name(&shell->program->jobspec, shell->cc);
    AUTO(free) char *tmpdir = node_job_dir(shell->node, shell->key);
    AUTO(idset) struct idset tasks = {0};

    taskmap_get_tasks(&shell->taskmap, shell->index, &tasks);
    return mustache_render(text,
                           &(struct mustache_facts){
                               .scope = task ? MUSTACHE_TASK : MUSTACHE_NODE,
                               .id = shell->key.id,
                               .name = name,
                               .nnodes = (int)shell->rset.count,
                               .ntasks = shell->taskmap.ntasks,
                               .node_id = shell->index,
                               .node = shell->here,
                               .node_tasks = &tasks,
                               .tmpdir = tmpdir,
                               .task_id = task ? task->rank : 0,
                               .task_index = task ? task->local_id : 0,
                           });
}
