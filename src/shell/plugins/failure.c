/* failure.c - says why a task died, and sees that the others do not wait for it
 * for ever.
 *
 * They get -o exit-timeout to finish (30s; "none" for no limit), or no time at
 * all with -o exit-on-error.  Rank 0 keeps the timer, since this shell may be
 * gone by then. */
#include <math.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "shell/plugin.h"
#include "shell/plugins/cause.h"

/* Counting the OOM kills so far would slow a short job, which is also over too
 * soon to fill a node's memory. */
#define OOM_COUNT_DELAY_S 0.05

struct failure {
    double timeout;
    bool reported;
    int64_t oom_kills; /* on this node, early in the job; or -1 */
    ev_timer oom_timer;
};

static void on_oom_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    ((struct failure *)timer->data)->oom_kills = cause_count_oom_kills();
}

static int init(const struct hook_call *call, struct error *err)
{
    struct failure *failure = call->state;
    AUTO(free) char *timeout = shell_option(call->shell, "exit-timeout");

    failure->timeout = timeout && streq(timeout, "none") ? INFINITY : 30;
    if (timeout && isfinite(failure->timeout) &&
        duration_decode(timeout, &failure->timeout, err) < 0)
        return fail(err, "exit-timeout: %s", err->text);
    if (shell_flag(call->shell, "exit-on-error"))
        failure->timeout = 0;
    failure->oom_kills = -1;
    ev_timer_init(&failure->oom_timer, on_oom_timer, OOM_COUNT_DELAY_S, 0);
    failure->oom_timer.data = failure;
    ev_timer_start(call->shell->loop, &failure->oom_timer);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct failure *failure = call->state;

    ev_timer_stop(call->shell->loop, &failure->oom_timer);
    return 0;
}

static void doom_job(struct shell *shell, double timeout, int code,
                     const char *cause)
{
    AUTO(free) char *delay = duration_encode(timeout);
    AUTO(free) char *note =
        timeout > 0 ? xasprintf("%s, and the job was still running %s later "
                                "(exit-timeout)",
                                cause, delay)
                    : xstrdup(cause);
    struct msg *exception = exec_exception(shell->key, "exec", code, note);

    json_object_set_new(exception->json, "delay", json_real(timeout));
    json_object_set_new(exception->json, "failure", json_text(cause));
    shell_send(shell, exception);
}

/* Whether it did no more than heed a signal that the shell sent. */
static bool was_told(const struct task *task)
{
    const sigset_t *sent = &task->shell->signals_sent;

    return WIFSIGNALED(task->wait_status)
               ? sigismember(sent, WTERMSIG(task->wait_status))
               : task->shell->stopping;
}

static int exit_task(const struct hook_call *call, struct error *err)
{
    struct failure *failure = call->state;
    struct shell *shell = call->shell;
    const struct task *task = call->task;
    int code = process_exit_code(task->wait_status);

    if (code == 0 && !task->deserted)
        return 0;
    /* Every crash is news, but of plain statuses only the first. */
    bool crashed = WIFSIGNALED(task->wait_status), told = was_told(task);
    if (failure->reported && (told || !crashed))
        return 0;
    AUTO(free) char *name = shell_name_task(shell, task->rank);
    AUTO(free) char *how = process_describe_end(task->wait_status);
    AUTO(free) char *why = told ? NULL : cause_find(task, failure->oom_kills);
    const char *deserted = code ? "" : " without finalizing PMI";
    AUTO(free) char *cause = xasprintf("%s %s%s%s%s", name, how, deserted,
                                       why ? "; " : "", why ?: "");
    bool alone =
        shell->taskmap.ntasks == 1 && !shell->spawned && !shell->has_spawned;

    /* The job's own status speaks for a lone task, and an immediate exception
     * for any. */
    if (!told && (crashed || why || (code && !alone && failure->timeout > 0)))
        shell_log(shell, LOG_ERR, "%s", cause);
    if (!failure->reported && !alone && isfinite(failure->timeout))
        doom_job(shell, failure->timeout, code ? code : 1, cause);
    failure->reported = true;
    return 0;
}

const struct plugin failure_plugin = {
    .state_size = sizeof(struct failure),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_EXIT] = exit_task,
              [STAGE_EXIT] = clear},
};
