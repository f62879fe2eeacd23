#include "shell/shell.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "common/message/channel.h"
#include "common/topology/mapper.h"
#include "shell/plugin.h"

/* poll needs no setting up, and epoll wins only with many descriptors. */
enum { FEW_TASKS = 16 };

/* The shell, and what its plugins need not know. */
struct runner {
    struct shell shell;
    struct channel *channel;
    struct children *children;
    struct plugins *plugins;
    int live_tasks, holds;
    int code; /* the worst so far */
    enum { RUNNING, STOPPING, KILLING, FINISHING } phase;
    bool launching;
    ev_timer kill_timer;
};

static struct runner *runner_of(struct shell *shell)
{
    return (struct runner *)shell;
}

char *node_job_dir(const struct node *node, struct exec_key key)
{
    return xasprintf("%s/jobtmp-%d-%s", node->rundir, node->rank,
                     JOBID(key.id));
}

void shell_send(struct shell *shell, struct msg *notice)
{
    if (runner_of(shell)->channel)
        channel_send(runner_of(shell)->channel, notice);
    msg_unref(notice);
}

struct msg *shell_news(const struct node *node, struct exec_key key,
                       const char *topic, json_t *json)
{
    struct msg *news = exec_notice(node->rank, topic, key, json);

    json_object_set_new(news->json, "ranks", json_sprintf("%d", node->rank));
    return news;
}

void shell_emit(struct shell *shell, struct output_record record)
{
    record.timestamp = clock_wall();
    struct blob *bytes = output_record_encode(&record);
    struct msg *notice =
        exec_notice(0, "job-exec.output", shell->key,
                    xpack("{s:i s:I}", "shell", shell->index, "offset",
                          (json_int_t)shell->output_sent));

    shell->output_sent += (int64_t)bytes->size;
    shell_send(shell, msg_with_bulk(notice, bytes));
}

void shell_log(struct shell *shell, int level, const char *format, ...)
{
    if (level == LOG_DEBUG && !shell_flag(shell, "verbose"))
        return;
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    shell_emit(shell, (struct output_record){.stream = OUTPUT_LOG,
                                             .source = shell->index,
                                             .level = level,
                                             .data = text,
                                             .size = strnlen(text, 64 << 10)});
}

char *shell_name_task(const struct shell *shell, int rank)
{
    return xasprintf("task %d on %s", rank, shell->here->host);
}

char *shell_option(const struct shell *shell, const char *name)
{
    const json_t *value = json_path_get(shell->options, name);
    return value ? json_to_plain(value) : NULL;
}

bool shell_flag(const struct shell *shell, const char *name)
{
    AUTO(free) char *value = shell_option(shell, name);
    return value && !streq(value, "0") && !streq(value, "false");
}

static void signal_tasks(struct shell *shell, int signum)
{
    bool grouped = !shell_flag(shell, "nosetpgrp");

    sigaddset(&shell->signals_sent, signum);
    for (struct task *task = shell->tasks; task < shell->tasks + shell->ntasks;
         task++) {
        /* A group can outlive its leader; but if the leader's pid is in use
         * again, the group is someone else's. */
        if (task->pid == 0 ||
            (task->exited && (!grouped || kill(task->pid, 0) == 0)))
            continue;
        kill(grouped ? -task->pid : task->pid, signum);
    }
}

static _Noreturn void finish(struct runner *runner)
{
    struct shell *shell = &runner->shell;

    runner->phase = FINISHING;
    plugins_run(runner->plugins, STAGE_FINISH, NULL);
    plugins_run(runner->plugins, STAGE_EXIT, NULL);
    shell_send(shell, exec_notice(RANK_ANY, "shell.done", shell->key,
                                  xpack("{s:i}", "code", runner->code)));
    if (runner->channel)
        channel_flush(runner->channel);
    _exit(EXIT_SUCCESS);
}

/* A job that is told to stop waits for all of its processes, since a wrapper
 * script dies before the program that is saving its state.  One that ends by
 * itself kills what is left once nothing holds its output open. */
static void finish_if_done(void *arg)
{
    struct runner *runner = arg;

    if (runner->launching || runner->phase == FINISHING ||
        runner->live_tasks > 0 ||
        (runner->phase == RUNNING && runner->holds > 0))
        return;
    if (children_signal_strays(runner->children,
                               runner->phase == STOPPING ? 0 : SIGKILL) == 0)
        finish(runner);
}

void shell_hold(struct shell *shell)
{
    runner_of(shell)->holds++;
}

void shell_release(struct shell *shell)
{
    runner_of(shell)->holds--;
    finish_if_done(shell);
}

static void kill_all(struct runner *runner)
{
    runner->phase = KILLING;
    signal_tasks(&runner->shell, SIGKILL);
    finish_if_done(runner);
}

static void on_kill_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    kill_all(timer->data);
}

static void stop(struct runner *runner, int signum)
{
    if (runner->phase != RUNNING)
        return;
    runner->phase = STOPPING;
    signal_tasks(&runner->shell, signum);
    signal_tasks(&runner->shell, SIGCONT); /* or a stopped task never sees it */
    ev_now_update(runner->shell.loop);
    ev_timer_start(runner->shell.loop, &runner->kill_timer);
}

void shell_fail(struct shell *shell, int code, const char *format, ...)
{
    struct runner *runner = runner_of(shell);
    va_list args;
    va_start(args, format);
    AUTO(free) char *note = xvasprintf(format, args);
    va_end(args);

    shell_send(shell, exec_exception(shell->key, "exec", code, note));
    runner->code = MAX(runner->code, code);
    stop(runner, SIGTERM);
}

static void on_task_reaped(void *arg, int wait_status)
{
    struct task *task = arg;
    struct runner *runner = runner_of(task->shell);

    task->exited = true;
    task->wait_status = wait_status;
    runner->code = MAX(runner->code, process_exit_code(wait_status));
    plugins_run(runner->plugins, STAGE_TASK_EXIT, task);
    runner->live_tasks--;
    finish_if_done(runner);
}

static void spawn_task(struct runner *runner, struct task *task)
{
    struct shell *shell = &runner->shell;
    struct error err;

    env_write_undo(&task->env);
    pid_t pid = process_spawn(
        &(struct spawn){
            .argv = shell->program->invocation.argv.items,
            .env = &task->env,
            .stdio = {task->stdio[0], task->stdio[1], task->stdio[2]},
            .inherit_fd = task->inherit_fd,
            .new_group = !shell_flag(shell, "nosetpgrp")},
        &err);
    if (pid < 0) {
        AUTO(free) char *name = shell_name_task(shell, task->rank);
        shell_fail(shell, process_spawn_exit_code(&err), "%s cannot start %s",
                   name, err.text);
        return;
    }
    task->pid = pid;
    runner->live_tasks++;
    children_watch(runner->children, pid, on_task_reaped, task);
}

static void start_task(struct runner *runner, struct task *task)
{
    env_copy(&task->env, runner->shell.env);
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

static void launch(struct runner *runner)
{
    static const enum stage before[] = {STAGE_PREPARE, STAGE_INIT,
                                        STAGE_POST_INIT};
    struct shell *shell = &runner->shell;

    for (size_t i = 0; i < ARRAY_SIZE(before) && runner->phase == RUNNING; i++)
        plugins_run(runner->plugins, before[i], NULL);
    for (int i = 0; i < shell->ntasks && runner->phase == RUNNING; i++)
        start_task(runner, &shell->tasks[i]);
    if (runner->phase != RUNNING)
        return;
    shell_send(shell,
               shell_news(shell->node, shell->key, "exec.started", NULL));
    plugins_run(runner->plugins, STAGE_START, NULL);
}

static void on_message(void *arg, struct msg *msg)
{
    struct runner *runner = arg;
    bool stopping = streq(msg->topic, "exec.stop");
    int signum;

    if (!stopping && !streq(msg->topic, "exec.signal")) {
        plugins_deliver(runner->plugins, msg);
    } else if (msg_unpack(msg, NULL, "{s:i}", "signum", &signum) == 0) {
        if (stopping)
            stop(runner, signum);
        else
            signal_tasks(&runner->shell, signum);
    }
    finish_if_done(runner);
}

/* The warm shell has died, so nobody would hear how the job ends. */
static void on_closed(void *arg, const struct error *why)
{
    struct runner *runner = arg;

    channel_destroy(STEAL(runner->channel));
    kill_all(runner);
}

static int place_tasks(struct shell *shell, struct error *err)
{
    AUTO(mapping) struct mapping mapping = {0};
    AUTO(idset) struct idset ranks = {0};
    json_t *option = json_object_get(shell->options, "taskmap");
    const char *scheme = "block", *value = "";

    if ((option && json_take_apart(option, "option", err, "{s:s s?s}", "scheme",
                                   &scheme, "value", &value) < 0) ||
        mapping_decode(&mapping, scheme, value, err) < 0 ||
        mapper_place(&shell->taskmap, &mapping, &shell->program->jobspec,
                     &shell->rset, err) < 0)
        return fail(err, "taskmap: %s", err->text);

    taskmap_get_tasks(&shell->taskmap, shell->index, &ranks);
    shell->tasks = xcalloc(idset_count(&ranks), sizeof(*shell->tasks));
    IDSET_FOREACH (rank, &ranks) {
        shell->tasks[shell->ntasks] = (struct task){
            .rank = rank, .local_id = shell->ntasks, .shell = shell};
        shell->ntasks++;
    }
    return 0;
}

static int read_start(struct shell *shell, struct msg *start, struct error *err)
{
    struct invocation *invocation = &shell->program->invocation;

    if (msg_unpack(start, err, "{s:o s:i}", "R", &shell->R, "cc", &shell->cc) <
            0 ||
        rset_decode(&shell->rset, shell->R, err) < 0)
        return -1;
    if (!(shell->here = rset_find(&shell->rset, shell->node->rank)))
        return fail(err, "rank %d is not one of the job's", shell->node->rank);
    shell->index = (int)(shell->here - shell->rset.nodes);
    jobspec_apply_cc(invocation, shell->cc);
    shell->env = &invocation->env;
    shell->env->recording = true;
    if (invocation->cwd && chdir(invocation->cwd) < 0)
        return fail(err, "cannot enter the working directory %s on %s: %m",
                    invocation->cwd, shell->here->host);
    return place_tasks(shell, err);
}

_Noreturn void shell_main(const struct node *node, struct program *program,
                          struct msg *start, int fd)
{
    static const struct channel_ops ops = {.message = on_message,
                                           .closed = on_closed};
    struct runner runner = {.shell = {.node = node, .program = program}};
    struct shell *shell = &runner.shell;
    json_t *options = json_path_get(program->jobspec.system, "shell.options");
    struct error err;

    shell->options = options ? options : json_object();
    exec_unpack_key(start, &shell->key, NULL);
    int result = read_start(shell, start, &err);

    shell->loop =
        ev_loop_new((shell->ntasks > FEW_TASKS ? EVBACKEND_EPOLL : 0) |
                    EVBACKEND_POLL | EVFLAG_NOENV);
    runner.channel = channel_create(shell->loop, fd, &ops, &runner);
    runner.plugins = plugins_create(shell);
    ev_timer_init(&runner.kill_timer, on_kill_timer, SHELL_KILL_DELAY_S, 0);
    runner.kill_timer.data = &runner;
    if (result < 0 || !(runner.children = children_create(shell->loop, &err))) {
        shell_fail(shell, 1, "%s", err.text);
        finish(&runner);
    }
    children_watch_strays(runner.children, finish_if_done, &runner);

    runner.launching = true;
    launch(&runner);
    runner.launching = false;
    finish_if_done(&runner);
    ev_run(shell->loop, 0);
    abort(); /* the loop ends only in finish */
}
