#include "shell/plugin.h"

#include "common/base/alloc.h"
#include "common/base/text.h"

/* In the order in which they run, so Lua sees what all the others have done.
 * STAGE_EXIT goes backwards.  outfile is early, to hear what the others log;
 * memory knows why a task was killed before failure guesses; files needs
 * tmpdir's folder; and oom is late, to affect the tasks alone. */
#define PLUGINS(X)                                                             \
    X(environment_plugin)                                                      \
    X(options_plugin)                                                          \
    X(outfile_plugin)                                                          \
    X(affinity_plugin)                                                         \
    X(gpu_plugin)                                                              \
    X(rlimit_plugin)                                                           \
    X(pty_plugin)                                                              \
    X(input_plugin)                                                            \
    X(output_plugin)                                                           \
    X(world_plugin)                                                            \
    X(pmi_plugin)                                                              \
    X(pmix_plugin)                                                             \
    X(barrier_plugin)                                                          \
    X(memory_plugin)                                                           \
    X(failure_plugin)                                                          \
    X(signal_plugin)                                                           \
    X(tmpdir_plugin)                                                           \
    X(files_plugin)                                                            \
    X(expand_plugin)                                                           \
    X(stage_plugin)                                                            \
    X(oom_plugin)                                                              \
    X(proctable_plugin)                                                        \
    X(share_plugin)                                                            \
    X(lua_plugin)

#define DECLARE(name) extern const struct plugin name;
#define ADDRESS(name) &name,
PLUGINS(DECLARE)

static const struct plugin *const stack[] = {PLUGINS(ADDRESS)};

struct plugins {
    struct shell *shell;
    void *states[ARRAY_SIZE(stack)];
};

int plugins_warm_up(struct error *err)
{
    for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
        if (stack[i]->warm_up && stack[i]->warm_up(err) < 0)
            return -1;
    return 0;
}

void plugins_cool_down(const struct node *node)
{
    for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
        if (stack[i]->cool_down)
            stack[i]->cool_down(node);
}

struct plugins *plugins_create(struct shell *shell)
{
    struct plugins *plugins = xcalloc(1, sizeof(*plugins));

    plugins->shell = shell;
    shell->plugins = plugins;
    for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
        if (stack[i]->state_size)
            plugins->states[i] = xcalloc(1, stack[i]->state_size);
    return plugins;
}

void plugins_destroy(struct plugins *plugins)
{
    for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
        free(plugins->states[i]);
    free(plugins);
}

static int invoke(hook_fn *hook, const struct hook_call *call)
{
    struct error err;

    if (!hook || hook(call, &err) == 0)
        return 0;
    shell_fail(call->shell, 1, "%s", err.text);
    return -1;
}

static int run_stage(struct plugins *plugins, struct hook_call call)
{
    int result = 0;

    call.shell = plugins->shell;
    for (size_t n = 0; n < ARRAY_SIZE(stack); n++) {
        size_t i = call.stage == STAGE_EXIT ? ARRAY_SIZE(stack) - 1 - n : n;
        call.state = plugins->states[i];
        result |= invoke(stack[i]->hooks[call.stage], &call);
        if (result < 0 && call.stage < STAGE_TASK_EXIT)
            break;
    }
    return result;
}

int plugins_run(struct plugins *plugins, enum stage stage, struct task *task)
{
    return run_stage(plugins, (struct hook_call){.stage = stage, .task = task});
}

void plugins_announce_put(struct plugins *plugins, const char *key,
                          const char *value)
{
    run_stage(plugins, (struct hook_call){
                           .stage = STAGE_PMI_PUT, .key = key, .value = value});
}

void plugins_deliver(struct plugins *plugins, struct msg *order)
{
    bool heard = false;

    for (size_t i = 0; i < ARRAY_SIZE(stack); i++) {
        for (size_t n = 0; n < ARRAY_SIZE(stack[i]->receives); n++) {
            const char *topic = stack[i]->receives[n].topic;
            if (!topic || !streq(topic, order->topic))
                continue;
            heard = true;
            invoke(stack[i]->receives[n].hook,
                   &(struct hook_call){plugins->shell, plugins->states[i],
                                       .msg = order});
        }
    }
    if (!heard && text_after(order->topic, "ask."))
        shell_refuse(plugins->shell, order,
                     &(struct error){ENOSYS, "no plugin answers that"});
}
