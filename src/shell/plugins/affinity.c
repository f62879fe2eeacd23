/* affinity.c - keeps tasks on the job's cores, as -o cpu-affinity or the job's
 * placement says.
 *
 * The shell binds itself, and each task inherits that, so that even its first
 * page is local. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/topology/division.h"
#include "common/topology/drawing.h"
#include "shell/plugin.h"
#include "shell/plugins/outfile.h"

enum { REPORT_CHUNK_BYTES = 64 << 10 };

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

static bool binds_each_task(const struct hook_call *call)
{
    const struct affinity *affinity = call->state;

    return division_is_by_task(&affinity->division) ||
           (affinity->division.mode == DIVIDE_ON &&
            call->shell->arrangement.placement.nranges > 0);
}

/* A map names CPUs, while a share is of whole cores. */
static void find_tasks_cpus(const struct hook_call *call, struct idset *cpus)
{
    const struct division *division =
        &((struct affinity *)call->state)->division;
    const struct shell *shell = call->shell;
    const struct placement *placement = &shell->arrangement.placement;
    AUTO(idset) struct idset share = {0};
    int rank = call->task->rank;

    if (division->mode == DIVIDE_ON) {
        const struct idset threads = placement_threads(placement, rank);
        hardware_to_kernel(
            placement_hardware(placement, placement->tasks[rank].host),
            &threads, cpus);
        return;
    }
    division_share(division, &shell->here->cores, call->task->local_id,
                   shell->ntasks, &share);
    if (division->mode == DIVIDE_MAP)
        idset_assign(cpus, &share);
    else
        graph_find_cpus(shell->node->graph, &share, cpus);
}

static int bind_to_task(const struct hook_call *call, struct error *err)
{
    const struct affinity *affinity = call->state;
    const struct division *division = &affinity->division;
    struct shell *shell = call->shell;
    AUTO(idset) struct idset cpus = {0};

    if (!binds_each_task(call))
        return 0;
    find_tasks_cpus(call, &cpus);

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

/* For --report-bindings.  It goes where the first task's standard error does,
 * and ahead of that. */
static int report(const struct hook_call *call, struct error *err)
{
    struct shell *shell = call->shell;
    const struct placement *placement = &shell->arrangement.placement;

    if (placement->ntasks == 0 || call->task->rank != 0)
        return 0;
    const char *form = json_string_value(
        json_path_get(shell->program->jobspec.system, "placement.report"));
    if (!form)
        return 0;
    AUTO(free) char *text =
        streq(form, "json") ? drawing_json(placement) : drawing_text(placement);
    struct output_record record = {.stream = OUTPUT_STDERR, .data = text};
    for (size_t left = strlen(text); left > 0; left -= record.size) {
        record.data += record.size;
        record.size = MIN(left, REPORT_CHUNK_BYTES);
        if (!shell->outfiles ||
            !outfiles_write(shell->outfiles, call->task, record))
            shell_emit(shell, record);
    }
    return 0;
}

static int start(const struct hook_call *call, struct error *err)
{
    const struct affinity *affinity = call->state;

    return binds_each_task(call) ? bind_to(call, &affinity->cpus, err) : 0;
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
              [STAGE_TASK_EXEC] = report,
              [STAGE_START] = start,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.credit", step_aside}},
};
