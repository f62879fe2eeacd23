/* options.c - warns of shell options that flux-core acts on and we do not.
 * Other unknown ones pass in silence, since they may be for a
 * site's plugins. */
#include "shell/plugin.h"

static int init(const struct hook_call *call, struct error *err)
{
    static const char *const unsupported[] = {
        "coprocess", "gpu-affinity",  "hwloc",         "input",
        "oom",       "output.stderr", "output.stdout", "per-resource",
        "pty",       "rlimit",        "signal",        "stage-in"};
    struct shell *shell = call->shell;

    for (size_t i = 0; shell->index == 0 && i < ARRAY_SIZE(unsupported); i++)
        if (json_path_get(shell->options, unsupported[i]))
            shell_log(shell, LOG_WARNING,
                      "the option %s is not supported, and has no effect",
                      unsupported[i]);
    return 0;
}

const struct plugin options_plugin = {.hooks = {[STAGE_INIT] = init}};
