/* flux-shell FD RANK INSTANCE-LEVEL URI RUNDIR INITRC
 *
 * The warm shell: one to a node, started by the broker's exec module.  It pays
 * once for what every job needs, and forks a job shell for each.  It stays
 * single-threaded so that it can.
 *
 * It is also its node's memory: it knows each job that it was told to start,
 * and keeps the result until rank 0 has stored it.  And it is the subreaper for
 * whatever a killed job shell leaves. */
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/text.h"
#include "common/message/channel.h"
#include "shell/plugin.h"

enum { CHANNEL_FD = 3 };

struct job {
    struct exec_key key;
    struct warm *warm;
    enum { JOB_LIVE, JOB_WRECKED, JOB_DONE } state;
    pid_t pid;               /* 0 once it is reaped */
    struct channel *channel; /* NULL once it has closed */
    int wait_status, code;
    ev_timer backstop;
    UT_hash_handle hh;
};

struct warm {
    struct node node;
    struct ev_loop *loop;
    struct children *children;
    struct channel *broker; /* NULL once it has gone */
    struct job *jobs;
    int unfinished, wrecked;
    json_int_t last_sequence;
    /* The last jobspec, since an ensemble sends the same one each time. */
    struct blob *text;
    struct program program;
};

/* Takes msg. */
static void tell_broker(struct warm *warm, struct msg *msg)
{
    if (warm->broker)
        channel_send(warm->broker, msg);
    msg_unref(msg);
}

static void report_result(struct job *job)
{
    tell_broker(job->warm, shell_news(&job->warm->node, job->key, "exec.exited",
                                      xpack("{s:i}", "code", job->code)));
}

static void conclude(struct job *job, int code)
{
    struct warm *warm = job->warm;

    ev_timer_stop(warm->loop, &job->backstop);
    children_unwatch(warm->children, job->pid);
    channel_destroy(STEAL(job->channel));
    job->state = JOB_DONE;
    job->code = code;
    report_result(job);
    if (--warm->unfinished == 0 && !warm->broker)
        ev_break(warm->loop, EVBREAK_ALL);
}

/* A wrecked job is over when nothing that its shell left is alive. */
static void clear_wrecks(void *arg)
{
    struct warm *warm = arg;

    if (warm->wrecked == 0 ||
        children_signal_strays(warm->children, SIGKILL) > 0)
        return;
    warm->wrecked = 0;
    for (struct job *job = warm->jobs; job; job = job->hh.next) {
        if (job->state != JOB_WRECKED)
            continue;
        AUTO(free) char *dir = node_job_dir(&warm->node, job->key);
        int code = process_exit_code(job->wait_status);
        files_remove_tree(dir);
        conclude(job, code ? code : 1);
    }
}

/* The shell has gone, without a result, when we have its status and all of its
 * messages. */
static void check_for_wreck(struct job *job)
{
    if (job->pid || job->channel)
        return;
    AUTO(free) char *how = process_describe_end(job->wait_status);
    AUTO(free)
    char *note =
        xasprintf("the job's shell on rank %d %s", job->warm->node.rank, how);
    tell_broker(job->warm, exec_exception(job->key, "exec", 0, note));
    job->state = JOB_WRECKED;
    job->warm->wrecked++;
    clear_wrecks(job->warm);
}

static void on_shell_reaped(void *arg, int wait_status)
{
    struct job *job = arg;

    job->pid = 0;
    job->wait_status = wait_status;
    check_for_wreck(job);
}

static void on_shell_closed(void *arg, const struct error *why)
{
    struct job *job = arg;

    channel_destroy(STEAL(job->channel));
    check_for_wreck(job);
}

static void on_shell_message(void *arg, struct msg *msg)
{
    struct job *job = arg;
    int code = 1;

    if (streq(msg->topic, "shell.done")) {
        msg_unpack(msg, NULL, "{s:i}", "code", &code);
        conclude(job, code);
    } else {
        tell_broker(job->warm, msg_ref(msg));
    }
}

static void kill_shell(struct job *job)
{
    if (job->state == JOB_LIVE && job->pid)
        kill(job->pid, SIGKILL);
}

/* The shell should have stopped long ago; a plugin may be stuck in a loop. */
static void on_backstop(struct ev_loop *loop, ev_timer *timer, int events)
{
    kill_shell(timer->data);
}

static void forget_program(struct warm *warm)
{
    blob_unref(STEAL(warm->text));
    json_decref(STEAL(warm->program.json));
    invocation_clear(&warm->program.invocation);
}

static int decode_program(struct warm *warm, struct blob *text,
                          struct error *err)
{
    struct program *program = &warm->program;

    if (warm->text && warm->text->size == blob_size(text) &&
        memcmp(warm->text->data, blob_data(text), warm->text->size) == 0)
        return 0;
    forget_program(warm);
    program->json = json_loads(blob_data(text), 0, NULL);
    if (jobspec_decode(&program->jobspec, program->json, err) < 0 ||
        invocation_decode(&program->invocation, program->jobspec.invocation,
                          err) < 0)
        return -1;
    warm->text = blob_ref(text);
    return 0;
}

/* Moves fd to CHANNEL_FD, and closes all above that. */
static void keep_only(int fd)
{
    dup2(fd, CHANNEL_FD);
    fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC);
    closefrom(CHANNEL_FD + 1);
}

static int fork_shell(struct job *job, struct msg *start, struct error *err)
{
    static const struct channel_ops ops = {.message = on_shell_message,
                                           .closed = on_shell_closed};
    struct warm *warm = job->warm;
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail(err, "cannot start the job's shell: %m");
    AUTO(fd) int theirs = ends[1];
    pid_t pid = fork();
    if (pid == 0) {
        keep_only(theirs);
        shell_main(&warm->node, &warm->program, start, CHANNEL_FD);
    }
    if (pid < 0) {
        auto_fd(&ends[0]);
        return fail(err, "cannot start the job's shell: %m");
    }
    job->pid = pid;
    job->channel = channel_create(warm->loop, ends[0], &ops, job);
    children_watch(warm->children, pid, on_shell_reaped, job);
    return 0;
}

static void start_job(struct warm *warm, struct exec_key key, struct msg *start)
{
    json_int_t sequence;
    struct error err;

    /* Starts come in order, so an old one is for a job that we have forgotten.
     */
    if (msg_unpack(start, NULL, "{s:I}", "sequence", &sequence) < 0 ||
        sequence <= warm->last_sequence)
        return;
    warm->last_sequence = sequence;

    struct job *job = xmalloc(sizeof(*job));
    *job = (struct job){.key = key, .warm = warm};
    ev_timer_init(&job->backstop, on_backstop, 2 * SHELL_KILL_DELAY_S, 0);
    job->backstop.data = job;
    HASH_ADD(hh, warm->jobs, key, sizeof(key), job);
    warm->unfinished++;
    if (decode_program(warm, start->bulk, &err) < 0 ||
        fork_shell(job, start, &err) < 0) {
        tell_broker(warm, exec_exception(key, "exec", 1, err.text));
        conclude(job, 1);
    }
}

static void forget_job(struct warm *warm, struct job *job)
{
    HASH_DEL(warm->jobs, job);
    free(job);
}

static void order_finished_job(struct job *job, struct msg *order)
{
    struct warm *warm = job->warm;

    if (streq(order->topic, "exec.forget"))
        forget_job(warm, job);
    else if (streq(order->topic, "exec.start"))
        report_result(job);
    else if (streq(order->topic, "exec.input")) /* do not wait for us to read */
        tell_broker(warm,
                    exec_consumed(job->key, warm->node.rank, 0, INT64_MAX));
}

static void on_order(void *arg, struct msg *order)
{
    struct warm *warm = arg;
    struct exec_key key;
    struct job *job;

    if (streq(order->topic, "shell.graph")) {
        warm->node.graph = graph_decode(msg_json(order), NULL);
        return;
    }
    if (exec_unpack_key(order, &key, NULL) < 0)
        return;
    HASH_FIND(hh, warm->jobs, &key, sizeof(key), job);
    if (!job && streq(order->topic, "exec.start")) {
        start_job(warm, key, order);
    } else if (job && job->state == JOB_DONE) {
        order_finished_job(job, order);
    } else if (job && job->channel) {
        channel_send(job->channel, order);
        if (streq(order->topic, "exec.stop"))
            ev_timer_start(warm->loop, &job->backstop);
    }
}

static void on_broker_closed(void *arg, const struct error *why)
{
    struct warm *warm = arg;

    channel_destroy(STEAL(warm->broker));
    for (struct job *job = warm->jobs; job; job = job->hh.next)
        kill_shell(job);
    if (warm->unfinished == 0)
        ev_break(warm->loop, EVBREAK_ALL);
}

static int set_up(struct warm *warm, int argc, char **argv, struct error *err)
{
    static const struct channel_ops ops = {.message = on_order,
                                           .closed = on_broker_closed};
    int64_t numbers[3];

    if (argc != 7)
        return fail(err, "this program is for flux-broker to run");
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if (text_to_int(argv[i + 1], 0, INT32_MAX, &numbers[i], err) < 0)
            return -1;
    warm->node = (struct node){(int)numbers[1], (int)numbers[2], argv[4],
                               argv[5], argv[6]};
    keep_only((int)numbers[0]);
    if (!(warm->loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV)))
        return fail(err, "cannot make an event loop: %m");
    if (!(warm->children = children_create(warm->loop, err)))
        return -1;
    children_watch_strays(warm->children, clear_wrecks, warm);
    warm->broker = channel_create(warm->loop, CHANNEL_FD, &ops, warm);
    return plugins_warm_up(err);
}

int main(int argc, char **argv)
{
    static struct warm warm; /* it lasts, and is reachable, until exit */
    struct error err;

    signals_reset(); /* tasks must not inherit what `nohup` or `&` ignored */
    signals_block((int[]){SIGPIPE, 0});
    process_raise_fd_limit();
    alloc_tune_for_streaming();
    if (set_up(&warm, argc, argv, &err) < 0) {
        fprintf(stderr, "%s\n", err.text);
        return EXIT_FAILURE;
    }
    ev_run(warm.loop, 0);
    children_end_strays(warm.children);
    return EXIT_SUCCESS;
}
