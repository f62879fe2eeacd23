/* affinity.c - keeps tasks on the job's cores, and shows them its GPUs.
 *
 * -o cpu-affinity=on (the default), off or per-task.  The shell binds itself,
 * and each task inherits that, so that even its first page is local. */
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "shell/plugin.h"

struct affinity {
    bool per_task, aside;
};

/* What the warm shell may use. */
static struct cpu_mask unbound;

static int warm_up(struct error *err)
{
    return cpu_mask_get(&unbound, err);
}

static void show_gpus(struct shell *shell)
{
    AUTO(buffer) struct buffer list = {0};

    IDSET_FOREACH (gpu, &shell->here->gpus)
        buffer_printf(&list, "%s%d", list.size ? "," : "", gpu);
    if (list.size > 0)
        env_set(&shell->invocation.env, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    if (shell->node->graph->ngpus > 0)
        env_set(&shell->invocation.env, "CUDA_VISIBLE_DEVICES",
                list.size ? buffer_string(&list) : "-1");
}

static int bind_to_job(const struct hook_call *call, struct error *err)
{
    return graph_bind(call->shell->node->graph, &call->shell->here->cores, err);
}

static int init(const struct hook_call *call, struct error *err)
{
    struct affinity *affinity = call->state;
    AUTO(free) char *mode = shell_option(call->shell, "cpu-affinity");

    show_gpus(call->shell);
    if (!mode || streq(mode, "on") || streq(mode, "1"))
        return bind_to_job(call, err);
    if (streq(mode, "off"))
        return cpu_mask_apply(&unbound, err);
    if (!(affinity->per_task = streq(mode, "per-task")))
        return fail(
            err, "cpu-affinity=%s is not supported (use on, off or per-task)",
            mode);
    return 0;
}

/* The task's even share of the cores; one of them, if there are too few. */
static int bind_to_task(const struct hook_call *call, struct error *err)
{
    const struct affinity *affinity = call->state;
    const struct shell *shell = call->shell;
    AUTO(idset) struct idset share = {0};

    if (!affinity->per_task)
        return 0;
    int64_t count = idset_count(&shell->here->cores), index = 0;
    int64_t first = count * call->task->local_id / shell->ntasks;
    int64_t end = count * (call->task->local_id + 1) / shell->ntasks;
    IDSET_FOREACH (core, &shell->here->cores) {
        if (index == first || (index > first && index < end))
            idset_add(&share, core);
        index++;
    }
    return graph_bind(shell->node->graph, &share, err);
}

static int start(const struct hook_call *call, struct error *err)
{
    const struct affinity *affinity = call->state;
    return affinity->per_task ? bind_to_job(call, err) : 0;
}

/* Credit comes only with a flood of output, and carrying that on the tasks' own
 * cores would take their time. */
static int step_aside(const struct hook_call *call, struct error *err)
{
    struct affinity *affinity = call->state;
    bool done = affinity->aside;

    affinity->aside = true;
    return done ? 0 : cpu_mask_apply(&unbound, err);
}

const struct plugin affinity_plugin = {
    .state_size = sizeof(struct affinity),
    .warm_up = warm_up,
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = bind_to_task,
              [STAGE_START] = start},
    .receives = {{"exec.credit", step_aside}},
};
