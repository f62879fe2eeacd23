/* memory.c - holds the job to the memory that R gives it on this node.
 *
 * The kernel does that where there is a cgroup to be had, and otherwise the
 * shell takes samples. */
#include <sys/param.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/memory.h"
#include "shell/plugin.h"
#include "shell/plugins/cgroup.h"
#include "shell/plugins/footprint.h"

#define SAMPLE_S 0.25
#define SECOND_LOOK_S 0.02
#define REST_FACTOR 50 /* times as long as a sample took, if that is longer */

struct memory {
    struct shell *shell; /* NULL if there is no limit */
    struct cgroup *cgroup;
    ev_timer sampler;
    bool suspect; /* the last sample was over */
    bool stopped;
};

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* `used` is 0 if it is not known. */
static void stop_job(struct memory *memory, int64_t used)
{
    struct shell *shell = memory->shell;
    AUTO(free) char *limit = memory_encode(shell->here->memory);
    AUTO(free) char *amount = memory_encode(used);

    memory->stopped = true;
    /* No grace, since it may be growing at its neighbours' cost. */
    shell_signal(shell, SIGKILL);
    shell_fail(shell, EXIT_FAILURE,
               "out of memory: the job %s %s on %s, and its limit there is %s "
               "(see --mem)",
               used ? "used" : "needed", used ? amount : "more",
               shell->here->host, limit);
}

/* The processes are read one by one, so a page counts twice if it is shared
 * out meanwhile, as by a fork.  It therefore takes two samples in a row. */
static void on_sample(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct memory *memory = timer->data;
    int64_t limit = memory->shell->here->memory;
    double start = cpu_seconds();
    int64_t used = footprint_measure(limit);

    if (used > limit && memory->suspect) {
        ev_timer_stop(loop, timer);
        stop_job(memory, used);
        return;
    }
    memory->suspect = used > limit;
    double rest = REST_FACTOR * (cpu_seconds() - start);
    timer->repeat = memory->suspect ? SECOND_LOOK_S : MAX(SAMPLE_S, rest);
    ev_timer_again(loop, timer);
}

static void remove_even_if_killed(struct shell *shell, const char *path)
{
    /* systemd writes '-' in a unit's name as \x2d. */
    AUTO(free) char *pattern = text_replace(path, "\\", "\\\\");
    shell_remove_at_exit(shell, pattern);
}

static int enter(const struct hook_call *call, struct error *err)
{
    struct memory *memory = call->state;
    struct shell *shell = call->shell;
    struct error why;

    if (shell->here->memory == 0)
        return 0;
    memory->shell = shell;
    ev_timer_init(&memory->sampler, on_sample, SAMPLE_S, SAMPLE_S);
    memory->sampler.data = memory;

    AUTO(free) char *name = xasprintf("job-%s-%d", shell->name, getpid());
    if ((memory->cgroup = cgroup_create(name, &why))) {
        remove_even_if_killed(shell, cgroup_path(memory->cgroup));
        if (cgroup_enter(memory->cgroup, &why) == 0)
            return 0;
        cgroup_destroy(STEAL(memory->cgroup));
    }
    shell_log(shell, LOG_DEBUG, "sampling the job's memory, since %s",
              why.text);
    if (footprint_check(&why) < 0)
        shell_log(shell, LOG_WARNING,
                  "the memory limit is not enforced on %s: %s",
                  shell->here->host, why.text);
    return 0;
}

static int enforce(const struct hook_call *call, struct error *err)
{
    struct memory *memory = call->state;

    if (memory->cgroup)
        return cgroup_seal(memory->cgroup, call->shell->here->memory, err);
    if (memory->shell)
        ev_timer_start(call->shell->loop, &memory->sampler);
    return 0;
}

static int exit_task(const struct hook_call *call, struct error *err)
{
    struct memory *memory = call->state;

    if (memory->cgroup && !memory->stopped && cgroup_ran_out(memory->cgroup))
        stop_job(memory, 0);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct memory *memory = call->state;

    if (memory->shell)
        ev_timer_stop(call->shell->loop, &memory->sampler);
    cgroup_destroy(memory->cgroup);
    return 0;
}

const struct plugin memory_plugin = {
    .state_size = sizeof(struct memory),
    .hooks = {[STAGE_POST_INIT] = enter,
              [STAGE_START] = enforce,
              [STAGE_TASK_EXIT] = exit_task,
              [STAGE_EXIT] = clear},
};
