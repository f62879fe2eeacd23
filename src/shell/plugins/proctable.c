/* proctable.c - tells debuggers which processes the tasks are.
 *
 *     ask.proctable  ->  host; ntasks, of the job; held, if they started
 *                        stopped; tasks, the rank, pid and executable of each
 *                        that runs here */
#include "common/base/alloc.h"
#include "shell/plugin.h"

static json_t *describe(const struct task *task)
{
    /* What it runs now, which a wrapper script may have changed. */
    AUTO(free) char *link = xasprintf("/proc/%d/exe", task->pid);
    AUTO(free) char *file = realpath(link, NULL);

    return xpack("{s:i s:i s:o}", "rank", task->rank, "pid", task->pid,
                 "executable", json_text(file ? file : task->argv[0]));
}

static int answer(const struct hook_call *call, struct error *err)
{
    struct shell *shell = call->shell;
    json_t *tasks = json_array();

    for (int i = 0; i < shell->ntasks; i++)
        if (shell->tasks[i].pid && !shell->tasks[i].exited)
            json_array_append_new(tasks, describe(&shell->tasks[i]));
    shell_answer(shell, call->msg,
                 xpack("{s:s s:i s:b s:o}", "host", shell->here->host, "ntasks",
                       shell->taskmap.ntasks, "held",
                       shell_flag(shell, "stop-tasks-in-exec"), "tasks",
                       tasks));
    return 0;
}

const struct plugin proctable_plugin = {
    .receives = {{"ask.proctable", answer}}};
