/* gpu.c - shows tasks the job's GPUs, as -o gpu-affinity says. */
#include "common/base/buffer.h"
#include "common/topology/division.h"
#include "shell/plugin.h"

static void set_list(struct env *env, const char *name,
                     const struct idset *gpus)
{
    AUTO(buffer) struct buffer list = {0};

    IDSET_FOREACH (gpu, gpus)
        buffer_printf(&list, "%s%d", list.size ? "," : "", gpu);
    env_set(env, name, list.size ? buffer_string(&list) : "-1");
}

/* GPUs that only the configuration knows of may be anybody's. */
static bool may_be_amd(const struct graph *graph)
{
    return graph->ngpus == 0 || graph->gpus[0].maker == MAKER_AMD;
}

static void show(const struct shell *shell, struct env *env,
                 const struct idset *gpus)
{
    AUTO(idset) struct idset renumbered = {0};

    set_list(env, "CUDA_VISIBLE_DEVICES", gpus);
    if (!idset_empty(gpus)) {
        env_set(env, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
        idset_add_range(&renumbered, 0, idset_count(gpus) - 1);
    }
    if (!may_be_amd(shell->node->graph))
        return;
    /* HIP chooses among what ROCr shows it, and would go by CUDA's list if it
     * had none of its own. */
    set_list(env, "ROCR_VISIBLE_DEVICES", gpus);
    set_list(env, "HIP_VISIBLE_DEVICES", &renumbered);
}

static int init(const struct hook_call *call, struct error *err)
{
    struct division *division = call->state;
    struct shell *shell = call->shell;
    AUTO(free) char *option = shell_option(shell, "gpu-affinity");

    if (option && division_decode(division, option, err) < 0)
        return fail(err, "gpu-affinity: %s", err->text);
    if (division->verbose)
        return fail(err,
                    "gpu-affinity: only cpu-affinity has verbose and dry-run");
    if (division->mode != DIVIDE_OFF &&
        (shell->node->graph->ngpus > 0 || shell->here->others_gpus ||
         !idset_empty(&shell->here->gpus)))
        show(shell, &shell->invocation.env, &shell->here->gpus);
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    const struct division *division = call->state;
    const struct shell *shell = call->shell;
    AUTO(idset) struct idset share = {0};

    if (division_is_by_task(division))
        division_share(division, &shell->here->gpus, call->task->local_id,
                       shell->ntasks, &share);
    if (!idset_empty(&share))
        show(shell, &call->task->env, &share);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    division_clear(call->state);
    return 0;
}

const struct plugin gpu_plugin = {
    .state_size = sizeof(struct division),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = init_task,
              [STAGE_EXIT] = clear},
};
