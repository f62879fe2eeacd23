/* share.c - tells a task that is a nested broker what it owns.
 *
 *     ask.share  task  ->  cores, gpus, properties; shell, this process;
 *                          others-gpus (see rset.h); memory, if it is counted
 *
 * The tasks on a node divide what the job has there, however they are bound.
 * If they outnumber the cores they share them, since a node needs one. */
#include "common/base/alloc.h"
#include "common/topology/division.h"
#include "shell/plugin.h"

static json_t *divide(const struct idset *all, int task, int ntasks,
                      bool may_share)
{
    const struct division evenly = {.mode = DIVIDE_PER_TASK};
    AUTO(idset) struct idset share = {0}, previous = {0};

    division_share(&evenly, all, task, ntasks, &share);
    if (task > 0 && !may_share)
        division_share(&evenly, all, task - 1, ntasks, &previous);
    idset_subtract(&share, &previous);
    return idset_to_json(&share);
}

static json_t *list_properties(const struct shell *shell)
{
    json_t *names = json_array();

    for (size_t i = 0; i < shell->rset.nproperties; i++) {
        const struct rset_property *property = &shell->rset.properties[i];
        if (idset_has(&property->ranks, shell->here->rank))
            json_array_append_new(names, json_string(property->name));
    }
    return names;
}

static int answer(const struct hook_call *call, struct error *err)
{
    struct shell *shell = call->shell;
    int rank = -1;

    msg_unpack(call->msg, NULL, "{s:i}", "task", &rank);
    const struct task *task = shell_find_task(shell, rank);
    if (!task) {
        error_set(err, ENOENT, "task %d does not run on this node", rank);
        shell_refuse(shell, call->msg, err);
        return 0;
    }
    const struct rset_node *here = shell->here;
    json_t *gpus = divide(&here->gpus, task->local_id, shell->ntasks, false);
    bool others_gpus = json_string_length(gpus) == 0 &&
                       (here->others_gpus || !idset_empty(&here->gpus));
    shell_answer(
        shell, call->msg,
        xpack("{s:o s:o s:b s:o* s:o s:i}", "cores",
              divide(&here->cores, task->local_id, shell->ntasks, true), "gpus",
              gpus, "others-gpus", others_gpus, "memory",
              here->memory ? json_integer(here->memory / shell->ntasks) : NULL,
              "properties", list_properties(shell), "shell", getpid()));
    return 0;
}

const struct plugin share_plugin = {.receives = {{"ask.share", answer}}};
