/* plan.h - where this shell's streams lead. */
#pragma once

#include "common/format/ioplan.h"
#include "shell/shell.h"

/* On failure the plan must still be cleared. */
static inline int shell_plan_io(const struct shell *shell, struct io_plan *plan,
                                struct error *err)
{
    if (!shell->spawned)
        return io_plan_decode(plan, shell->options, shell->taskmap.ntasks, err);

    /* Spawned tasks inherit the options, but share only the output. */
    AUTO(json) json_t *options =
        xpack("{s:O*}", "output", json_object_get(shell->options, "output"));
    return io_plan_decode(plan, options, shell->taskmap.ntasks, err);
}
