/* pty.c - gives tasks terminals.  The input and output plugins find the master
 * in task->terminal, and use it in place of their pipes. */
#include <sys/ioctl.h>

#include "shell/plugin.h"
#include "shell/plugins/plan.h"

static int init(const struct hook_call *call, struct error *err)
{
    return shell_plan_io(call->shell, call->state, err);
}

static void set_size(int terminal, int rows, int columns)
{
    ioctl(terminal, TIOCSWINSZ,
          &(struct winsize){.ws_row = rows, .ws_col = columns});
}

static int open_terminal(struct task *task)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

    if (master < 0)
        return -1;
    task->terminal = master;
    if (unlockpt(master) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_SIZE(task->stdio); i++)
        if ((task->stdio[i] =
                 ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
            return -1;
    return 0;
}

static int init_task(const struct hook_call *call, struct error *err)
{
    const struct io_plan *plan = call->state;
    struct task *task = call->task;

    if (!idset_has(&plan->pty_tasks, task->rank))
        return 0;
    if (open_terminal(task) < 0)
        return fail(err, "cannot make a terminal for task %d on %s: %m",
                    task->rank, call->shell->here->host);
    set_size(task->terminal, plan->rows, plan->columns);
    return 0;
}

static int receive_size(const struct hook_call *call, struct error *err)
{
    const struct task *task = shell_find_task(call->shell, 0);
    struct winsize old = {0};
    int rows, columns;
    pid_t group;

    if (msg_unpack(call->msg, err, "{s:i s:i}", "rows", &rows, "columns",
                   &columns) < 0)
        return -1;
    if (!task || !task->terminal)
        return 0;
    ioctl(task->terminal, TIOCGWINSZ, &old);
    set_size(task->terminal, rows, columns);
    /* The kernel signals only a change, but a new client needs a redraw. */
    if (old.ws_row == rows && old.ws_col == columns &&
        (group = tcgetpgrp(task->terminal)) > 0)
        kill(-group, SIGWINCH);
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    for (int i = 0; i < call->shell->ntasks; i++)
        if (call->shell->tasks[i].terminal)
            close(call->shell->tasks[i].terminal);
    io_plan_clear(call->state);
    return 0;
}

const struct plugin pty_plugin = {
    .state_size = sizeof(struct io_plan),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_INIT] = init_task,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.resize", receive_size}},
};
