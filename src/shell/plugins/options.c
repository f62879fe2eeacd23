/* options.c - warns of shell options that will have no effect: those that
 * flux-core acts on and we do not, and those that look like typos.  Any other
 * may be for a site's plugins, and so is any that Lua has read. */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "shell/plugin.h"

struct known {
    const char *name;
    const struct known *keys; /* NULL if it has none, or checks its own */
    bool left_out;
};

#define KEYS(...) ((const struct known[]){__VA_ARGS__, {0}})

static const struct known stream[] = {
    {"type"}, {"path"}, {"label"}, {"buffer", KEYS({"type"})}, {0}};

static const struct known top[] = {
    {"rlimit"},
    {"cpu-affinity"},
    {"env-expand"},
    {"exit-on-error"},
    {"exit-timeout"},
    {"gpu-affinity"},
    {"initrc"},
    {"input", KEYS({"stdin", KEYS({"type"}, {"path"}, {"ranks"})}, {"limit"},
                   {"batch-timeout"})},
    {"lua-timeout"},
    {"mpi"},
    {"nosetpgrp"},
    {"oom", KEYS({"adjust"})},
    {"output",
     KEYS({"stdout", stream}, {"stderr", stream}, {"mode"}, {"ordered"},
          {"limit"}, {"batch-timeout"}, {"client", KEYS({"lwm"}, {"hwm"})})},
    {"per-resource", KEYS({"type"}, {"count"})},
    {"pmi"},
    {"pmi-simple", KEYS({"nomap"}, {"exchange", .left_out = true})},
    {"pty", KEYS({"ranks"}, {"capture"}, {"interactive"})},
    {"signal", KEYS({"signum"}, {"timeleft"})},
    {"stage-in", KEYS({"names"}, {"pattern"}, {"destination"})},
    {"stop-tasks-in-exec"},
    {"taskmap", KEYS({"scheme"}, {"value"})},
    {"userrc"},
    {"verbose"},
    {"coprocess", .left_out = true},
    {"coprocess-kill-timeout", .left_out = true},
    {"hwloc", .left_out = true},
    {"rexec", .left_out = true},
    {"rexec-shutdown-timeout", .left_out = true},
    {"sysmon", .left_out = true},
    {0},
};

static void suggest(struct shell *shell, const char *prefix, const char *name,
                    const struct known *choices)
{
    AUTO(strv) struct strv names = {0};

    for (; choices->name; choices++)
        strv_add(&names, choices->name);
    const char *meant = text_closest(name, (const char *const *)names.items);
    if (meant)
        shell_log(shell, LOG_WARNING,
                  "the option %s%s is unknown, and has no effect; did you "
                  "mean %s%s?",
                  prefix, name, prefix, meant);
}

/* NOLINTNEXTLINE(misc-no-recursion): it goes as deep as the table does */
static void check(struct shell *shell, const char *prefix, json_t *options,
                  const struct known *choices)
{
    const char *name;
    json_t *value;

    json_object_foreach (options, name, value) {
        const struct known *known = choices;
        while (known->name && !streq(known->name, name))
            known++;
        if (known->keys) {
            AUTO(free) char *path = xasprintf("%s%s.", prefix, name);
            check(shell, path, value, known->keys);
        } else if (!*prefix && json_object_get(shell->claimed, name)) {
            continue;
        } else if (known->left_out) {
            shell_log(shell, LOG_WARNING,
                      "the option %s%s is not supported, and has no effect",
                      prefix, name);
        } else if (!known->name) {
            suggest(shell, prefix, name, choices);
        }
    }
}

/* It is the user's options that count, and not those that Lua has set. */
static int post_init(const struct hook_call *call, struct error *err)
{
    struct shell *shell = call->shell;

    if (shell_speaks_for_job(shell))
        check(shell, "",
              json_path_get(shell->program->jobspec.system, "shell.options"),
              top);
    return 0;
}

const struct plugin options_plugin = {.hooks = {[STAGE_POST_INIT] = post_init}};
