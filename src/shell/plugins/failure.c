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

struct failure {
    double timeout;
    bool reported;
};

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
    shell_send(shell, exception);
}

static int exit_task(const struct hook_call *call, struct error *err)
{
    struct failure *failure = call->state;
    struct shell *shell = call->shell;
    const struct task *task = call->task;
    int code = process_exit_code(task->wait_status);

    if (code == 0 && !task->deserted)
        return 0;
    AUTO(free) char *name = shell_name_task(shell, task->rank);
    AUTO(free) char *how = process_describe_end(task->wait_status);
    AUTO(free) char *cause =
        xasprintf("%s %s%s", name, how, code ? "" : " without finalizing PMI");
    if (WIFSIGNALED(task->wait_status) &&
        !sigismember(&shell->signals_sent, WTERMSIG(task->wait_status)))
        shell_log(shell, LOG_ERR, "%s", cause);
    bool alone =
        shell->taskmap.ntasks == 1 && !shell->spawned && !shell->has_spawned;
    if (!failure->reported && !alone && isfinite(failure->timeout))
        doom_job(shell, failure->timeout, code ? code : 1, cause);
    failure->reported = true;
    return 0;
}

const struct plugin failure_plugin = {
    .state_size = sizeof(struct failure),
    .hooks = {[STAGE_INIT] = init, [STAGE_TASK_EXIT] = exit_task},
};
