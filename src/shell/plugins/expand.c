/* expand.c - fills in the {{tags}} in the tasks' arguments, and sets the
 * variables that -o env-expand.NAME=TEMPLATE gives. */
#include "common/base/text.h"
#include "common/format/mustache.h"
#include "shell/plugin.h"
#include "shell/template.h"

/* Sets those that differ from task to task, or with no task the others.  They
 * are the user's own, and so are not undone for a nested job. */
static void expand_variables(struct shell *shell, struct task *task)
{
    struct env *env = task ? &task->env : &shell->invocation.env;
    bool recording = env->recording;
    const char *name;
    json_t *value;

    env->recording = false;
    json_object_foreach (json_object_get(shell->options, "env-expand"), name,
                         value) {
        AUTO(free) char *template = json_to_plain(value);
        if ((mustache_scope(template) == MUSTACHE_TASK) != (task != NULL))
            continue;
        AUTO(free) char *text = shell_render(shell, task, template);
        env_set(env, name, text);
    }
    env->recording = recording;
}

static int init(const struct hook_call *call, struct error *err)
{
    json_t *option = json_object_get(call->shell->options, "env-expand"),
           *value;
    const char *name;

    if (option && !json_is_object(option))
        return fail(err, "the option env-expand needs a variable's name (use "
                         "--env=NAME=TEMPLATE)");
    json_object_foreach (option, name, value)
        if (!*name || strchr(name, '='))
            return fail(err, "env-expand: '%s' is not a variable's name", name);
    expand_variables(call->shell, NULL);
    return 0;
}

static bool has_tags(char *const *argv)
{
    while (*argv && !strstr(*argv, "{{"))
        argv++;
    return *argv;
}

/* What a program passes to MPI_Comm_spawn is not a template. */
static int init_task(const struct hook_call *call, struct error *err)
{
    struct task *task = call->task;

    expand_variables(call->shell, task);
    if (call->shell->spawned || !has_tags(task->argv))
        return 0;
    for (char *const *arg = task->argv; *arg; arg++)
        strv_take(&task->own_argv, shell_render(call->shell, task, *arg));
    task->argv = task->own_argv.items;
    return 0;
}

const struct plugin expand_plugin = {
    .hooks = {[STAGE_INIT] = init, [STAGE_TASK_INIT] = init_task}};
