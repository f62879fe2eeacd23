#include "shell/runner.h"

#include <fcntl.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/children.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/spares.h"
#include "common/base/text.h"
#include "shell/plugin.h"
#include "shell/script.h"
#include "shell/usage.h"

enum { QUICK_TASK_MS = 2 };

enum phase { IDLE, RUNNING, STOPPING, KILLING, FINISHING };

struct runner {
    struct shell shell; /* first, so that a plugin's shell leads back here */
    struct children *children;
    struct program program;
    int home; /* the directory that we started in */
    ev_timer kill_timer;
    ev_idle review; /* never started, only fed */

    /* Of the current job. */
    enum phase phase;
    struct plugins *plugins;
    int live_tasks, holds;
    struct {
        pid_t pid; /* while it runs, it counts as a live task */
        child_fn *ended;
        void *arg;
    } first;                   /* see shell_run_first */
    struct exec_result result; /* so far */
    int64_t last_rss;          /* of the child that was just reaped */
    int stop_signal;
    bool lingering;
    struct idset told; /* the process groups that have had it */
};

static struct runner *runner_of(struct shell *shell)
{
    return (struct runner *)shell;
}

/* The job may be over; see once the running callback has returned. */
static void review_soon(void *arg)
{
    struct runner *runner = arg;
    ev_feed_event(runner->shell.loop, &runner->review, EV_IDLE);
}

void shell_hold(struct shell *shell)
{
    runner_of(shell)->holds++;
}

void shell_linger(struct shell *shell, bool lingering)
{
    runner_of(shell)->lingering = lingering;
    review_soon(shell);
}

void shell_release(struct shell *shell)
{
    runner_of(shell)->holds--;
    review_soon(shell);
}

void shell_signal(struct shell *shell, int signum)
{
    bool grouped = !shell_flag(shell, "nosetpgrp");

    sigaddset(&shell->signals_sent, signum);
    if (runner_of(shell)->first.pid > 0)
        kill(-runner_of(shell)->first.pid, signum);
    for (int i = 0; i < shell->ntasks; i++) {
        const struct task *task = &shell->tasks[i];
        /* A group can outlive its leader; but if the leader's pid is in use
         * again, the group is someone else's. */
        if (task->pid == 0 ||
            (task->exited && (!grouped || kill(task->pid, 0) == 0)))
            continue;
        if (grouped)
            kill(-task->pid, signum);
        if (!task->exited && (!grouped || getpgid(task->pid) != task->pid))
            kill(task->pid, signum);
    }
}

static void kill_all(struct runner *runner)
{
    runner->phase = KILLING;
    runner->shell.tainted = runner->shell.stopping = true;
    shell_signal(&runner->shell, SIGKILL);
    review_soon(runner);
}

static void on_kill_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    kill_all(timer->data);
}

static void stop(struct runner *runner, int signum)
{
    runner->shell.tainted = runner->shell.stopping = true;
    if (runner->phase != RUNNING)
        return;
    runner->phase = STOPPING;
    runner->stop_signal = signum;
    for (int i = 0; i < runner->shell.ntasks; i++)
        idset_add(&runner->told, runner->shell.tasks[i].pid);
    shell_signal(&runner->shell, signum);
    shell_signal(&runner->shell, SIGCONT); /* or a stopped task never sees it */
    ev_now_update(runner->shell.loop);
    ev_timer_start(runner->shell.loop, &runner->kill_timer);
    review_soon(runner);
}

void shell_condemn(struct shell *shell, int code, const char *note)
{
    struct runner *runner = runner_of(shell);

    if (shell->overhear)
        shell->overhear(shell, LOG_CRIT, note);
    shell_send(shell, exec_exception(shell->key, "exec", code, note));
    runner->result.code = MAX(runner->result.code, code);
    shell->tainted = shell->stopping = true;
}

void shell_fail(struct shell *shell, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *note = xvasprintf(format, args);
    va_end(args);

    shell_condemn(shell, code, note);
    stop(runner_of(shell), SIGTERM);
}

static void on_usage(void *arg, const struct rusage *usage)
{
    struct runner *runner = arg;
    struct exec_result used = usage_to_result(usage);

    runner->last_rss = used.max_rss;
    exec_result_merge(&runner->result, used);
}

static void on_task_reaped(void *arg, int wait_status)
{
    struct task *task = arg;
    struct runner *runner = runner_of(task->shell);

    task->exited = true;
    task->wait_status = wait_status;
    task->max_rss = runner->last_rss;
    runner->result.code =
        MAX(runner->result.code, process_exit_code(wait_status));
    runner->live_tasks--;
    plugins_run(runner->plugins, STAGE_TASK_EXIT, task);
    review_soon(runner);
}

static void spawn_task(struct runner *runner, struct task *task)
{
    struct shell *shell = &runner->shell;
    struct spawn spawn = {
        .argv = task->argv,
        .cwd = task->cwd,
        .env = &task->env,
        .limits = &shell->limits,
        .stdio = {task->stdio[0], task->stdio[1], task->stdio[2]},
        .inherit_fd = task->inherit_fd,
        .on_terminal = task->terminal > 0,
        .new_group = !shell_flag(shell, "nosetpgrp"),
        /* No debugger would know to let spawned ones go. */
        .stopped = !shell->spawned && shell_flag(shell, "stop-tasks-in-exec")};
    struct error err;

    env_write_undo(&task->env);
    pid_t pid = task->spawn ? task->spawn(task, &spawn, &err)
                            : process_spawn(&spawn, &err);
    if (pid < 0) {
        AUTO(free) char *name = shell_name_task(shell, task->rank);
        script_explain_failure(task, &err);
        shell_fail(shell, process_spawn_exit_code(&err), "%s cannot start%s %s",
                   name, err.code == ECANCELED ? ":" : "", err.text);
        return;
    }
    task->pid = pid;
    runner->live_tasks++;
    children_watch(runner->children, pid, on_task_reaped, task);
}

static void start_task(struct runner *runner, struct task *task)
{
    env_copy(&task->env, &runner->shell.invocation.env);
    if (plugins_run(runner->plugins, STAGE_TASK_INIT, task) == 0 &&
        plugins_run(runner->plugins, STAGE_TASK_EXEC, task) == 0)
        spawn_task(runner, task);
    for (size_t i = 0; i < ARRAY_SIZE(task->stdio); i++)
        if (task->stdio[i] > 0)
            close(task->stdio[i]);
    if (task->inherit_fd > 0)
        close(task->inherit_fd);
    if (task->pid > 0)
        plugins_run(runner->plugins, STAGE_TASK_FORK, task);
    env_clear(&task->env);
}

static void start_tasks(struct runner *runner)
{
    struct shell *shell = &runner->shell;

    for (int i = 0; i < shell->ntasks && runner->phase == RUNNING; i++)
        start_task(runner, &shell->tasks[i]);
    if (runner->phase != RUNNING)
        return;
    shell_send(shell,
               exec_news(shell->node->rank, shell->key, "exec.started", NULL));
    plugins_run(runner->plugins, STAGE_START, NULL);
}

static void on_first_reaped(void *arg, int wait_status)
{
    struct runner *runner = arg;

    runner->first.pid = 0;
    runner->live_tasks--;
    runner->result.code =
        MAX(runner->result.code, process_exit_code(wait_status));
    if (runner->phase == RUNNING)
        runner->first.ended(runner->first.arg, wait_status);
    start_tasks(runner);
    review_soon(runner);
}

int shell_run_first(struct shell *shell, struct spawn *spawn, child_fn *ended,
                    void *arg, struct error *err)
{
    struct runner *runner = runner_of(shell);

    spawn->new_group = true;
    pid_t pid = process_spawn(spawn, err);
    if (pid < 0)
        return -1;
    runner->first.pid = pid;
    runner->first.ended = ended;
    runner->first.arg = arg;
    runner->live_tasks++;
    children_watch(runner->children, pid, on_first_reaped, runner);
    return 0;
}

static void start_job(struct runner *runner, struct msg *start)
{
    static const enum stage before[] = {STAGE_PREPARE, STAGE_INIT,
                                        STAGE_POST_INIT};
    struct shell *shell = &runner->shell;
    struct error err;

    runner->phase = RUNNING;
    runner->result = (struct exec_result){0};
    runner->holds = 0;
    runner->plugins = plugins_create(shell);
    if (shell_load(shell, &runner->program, start, &err) < 0)
        shell_fail(shell, 1, "%s", err.text);
    for (size_t i = 0; i < ARRAY_SIZE(before) && runner->phase == RUNNING; i++)
        plugins_run(runner->plugins, before[i], NULL);
    if (runner->first.pid == 0)
        start_tasks(runner);
}

static void finish_job(struct runner *runner)
{
    struct shell *shell = &runner->shell;

    runner->phase = FINISHING;
    plugins_run(runner->plugins, STAGE_FINISH, NULL);
    plugins_run(runner->plugins, STAGE_EXIT, NULL);
    bool again = !shell->tainted && shell->channel && fchdir(runner->home) == 0;
    json_t *result = exec_result_encode(runner->result);
    json_object_set_new(result, "again", json_boolean(again));
    shell_send(shell, msg_notice(RANK_ANY, "shell.done", result));
    if (shell->channel)
        channel_flush(shell->channel);

    /* The rest overlaps with the way to the scheduler and back. */
    plugins_destroy(STEAL(runner->plugins));
    shell_clear(shell);
    *shell = (struct shell){shell->node, shell->loop, shell->channel};
    runner->phase = IDLE;
    if (!again) {
        ev_break(shell->loop, EVBREAK_ALL);
        return;
    }
    spares_restock();
    usage_forget_own_peak();
}

/* Each gets the signal once: a second could cut short its handling of the
 * first. */
static bool stop_stray(void *arg, pid_t pid)
{
    struct runner *runner = arg;
    pid_t group = getpgid(pid);
    pid_t target = group > 1 && group != getpgrp() ? -group : pid;

    if (idset_has(&runner->told, abs(target)))
        return kill(pid, 0) == 0;
    idset_add(&runner->told, abs(target));
    bool reached = kill(target, runner->stop_signal) == 0;
    kill(target, SIGCONT);
    return reached;
}

/* A job that is told to stop waits for all of its processes, since a wrapper
 * script dies before the program that is saving its state.  One that ends by
 * itself kills what is left once nothing holds its output open. */
static void on_review(struct ev_loop *loop, ev_idle *review, int events)
{
    struct runner *runner = review->data;

    if (runner->phase == IDLE || runner->live_tasks > 0)
        return;
    int signum = runner->phase == RUNNING && runner->holds > 0 ? 0 : SIGKILL;
    size_t left =
        runner->phase == STOPPING
            ? children_visit_strays(runner->children, stop_stray, runner)
            : children_signal_strays(runner->children, signum);
    if (left == 0 && !(runner->lingering && runner->shell.channel))
        finish_job(runner);
}

/* Looking away from a lone task for a moment may save half of a short job's
 * context switches: its streams then close unwatched, and its start and its end
 * travel together. */
static void await_quick_end(struct runner *runner)
{
    if (runner->live_tasks != 1 || runner->shell.taskmap.ntasks != 1)
        return;
    children_await(runner->children, QUICK_TASK_MS);
    ev_invoke(runner->shell.loop, &runner->review, EV_IDLE);
}

/* Orders for a job that has ended all come before the next job's start. */
static void on_order(void *arg, struct msg *order)
{
    struct runner *runner = arg;
    int signum = 0;

    if (runner->phase == IDLE) {
        if (streq(order->topic, "exec.start")) {
            start_job(runner, order);
            await_quick_end(runner);
        }
        return;
    }
    msg_unpack(order, NULL, "{s?i}", "signum", &signum);
    if (streq(order->topic, "exec.stop"))
        stop(runner, signum);
    else if (signum == SIGKILL)
        kill_all(runner);
    else if (streq(order->topic, "exec.signal"))
        shell_signal(&runner->shell, signum);
    plugins_deliver(runner->plugins, order);
}

/* We are dismissed; or the warm shell has died, and nobody would hear how the
 * job ends. */
static void on_closed(void *arg, const struct error *why)
{
    struct runner *runner = arg;

    channel_destroy(STEAL(runner->shell.channel));
    if (runner->phase == IDLE)
        ev_break(runner->shell.loop, EVBREAK_ALL);
    else
        kill_all(runner);
}

_Noreturn void runner_main(const struct node *node, int fd)
{
    static const struct channel_ops ops = {.message = on_order,
                                           .closed = on_closed};
    static struct runner runner;
    struct ev_loop *loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV);
    struct error err = {.text = "cannot make an event loop"};

    if (!loop || !(runner.children = children_create(loop, &err))) {
        fprintf(stderr, "%s\n", err.text);
        _exit(EXIT_FAILURE);
    }
    /* Under -o nosetpgrp the tasks share our group, and may `kill 0`. */
    setpgid(0, 0);
    signals_block(
        (int[]){SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, 0});
    runner.shell =
        (struct shell){node, loop, channel_create(loop, fd, &ops, &runner)};
    runner.home = open(".", O_PATH | O_CLOEXEC);
    ev_timer_init(&runner.kill_timer, on_kill_timer, RUNNER_KILL_DELAY_S, 0);
    ev_idle_init(&runner.review, on_review);
    ev_set_priority(&runner.review, EV_MINPRI);
    runner.kill_timer.data = runner.review.data = &runner;
    children_watch_strays(runner.children, review_soon, &runner);
    children_watch_usage(runner.children, on_usage, &runner);
    usage_forget_own_peak();
    ev_run(loop, 0);
    exit(EXIT_SUCCESS);
}
