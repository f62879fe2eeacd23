/* affinity.c - keeps tasks on the job's cores, as -o cpu-affinity says.
 *
 * The shell binds itself, and each task inherits that, so that even its first
 * page is local. */
#include "common/base/alloc.h"
#include "common/topology/division.h"
#include "shell/plugin.h"

struct affinity {
    struct division division;
    struct idset cpus; /* the job's */
    bool aside;
};

/* What the warm shell may use. */
static struct cpu_mask unbound;

static int warm_up(struct error *err)
{
    return cpu_mask_get(&unbound, err);
}

static int bind_to(const struct hook_call *call, const struct idset *cpus,
                   struct error *err)
{
    const struct affinity *affinity = call->state;

    if (idset_empty(cpus) || affinity->division.dry_run)
        return cpu_mask_apply(&unbound, err);
    return graph_bind(call->shell->node->graph, cpus, err);
}

static int init(const struct hook_call *call, struct error *err)
{
    struct affinity *affinity = call->state;
    struct shell *shell = call->shell;
    AUTO(free) char *option = shell_option(shell, "cpu-affinity");

    if (option && division_decode(&affinity->division, option, err) < 0)
        return fail(err, "cpu-affinity: %s", err->text);
    if (affinity->division.mode == DIVIDE_OFF)
        return cpu_mask_apply(&unbound, err);
    graph_find_cpus(shell->node->graph, &shell->here->cores, &affinity->cpus);
    if (affinity->division.verbose) {
        AUTO(free) char *list = idset_encode(&affinity->cpus);
        shell_log(shell, LOG_NOTICE, "cpu-affinity: cpus: %s", list);
    }
    return bind_to(call, &affinity->cpus, err);
}

/* A map names CPUs, while a share is of whole cores. */
static int bind_to_task(const struct hook_call *call, struct error *err)
{
    const struct affinity *affinity = call->state;
    const struct division *division = &affinity->division;
    struct shell *shell = call->shell;
    AUTO(idset) struct idset share = {0}, cpus = {0};

    if (!division_is_by_task(division))
        return 0;
    division_share(division, &shell->here->cores, call->task->local_id,
                   shell->ntasks, &share);
    if (division->mode == DIVIDE_MAP)
        idset_assign(&cpus, &share);
    else
        graph_find_cpus(shell->node->graph, &share, &cpus);

    AUTO(free) char *list = idset_encode(&cpus);
    if (division->verbose)
        shell_log(shell, LOG_NOTICE, "cpu-affinity: task %d: cpus: %s",
                  call->task->rank, list);
    if (bind_to(call, &cpus, err) == 0)
        return 0;
    AUTO(free) char *name = shell_name_task(shell, call->task->rank);
    return fail(err,
                "cpu-affinity: %s cannot be bound to CPUs %s, which are "
                "missing or not allowed",
                name, list);
}

static int start(const struct hook_call *call, struct error *err)
{
    const struct affinity *affinity = call->state;

    return division_is_by_task(&affinity->division)
               ? bind_to(call, &affinity->cpus, err)
               : 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct affinity *affinity = call->state;

    division_clear(&affinity->division);
    idset_clear(&affinity->cpus);
    return 0;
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
              [STAGE_START] = start,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.credit", step_aside}},
};
