/* flux-shell FD RANK INSTANCE-LEVEL URI RUNDIR INITRC RUNDIR-CLEANUP PATH
 *
 * The warm shell: one to a node, started by the broker's exec module.  It pays
 * once for what every job needs, and forks the job shells.  It stays
 * single-threaded so that it can.
 *
 * It is also its node's memory: it knows each job that it was told to start,
 * and keeps the result until rank 0 has stored it.  And it is the subreaper for
 * whatever a killed job shell leaves. */
#include <sys/param.h>
#include <uthash.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/text.h"
#include "shell/crew.h"
#include "shell/plugin.h"
#include "shell/runner.h"

struct job {
    struct exec_key key;
    struct warm *warm;
    struct hand *hand; /* NULL once its shell is through with it */
    bool wrecked;      /* its shell died, and its processes may not have yet */
    struct exec_result result;
    struct strv litter; /* what its shell will remove, if it lives */
    ev_timer backstop;
    UT_hash_handle hh;
};

struct warm {
    struct node node;
    struct ev_loop *loop;
    struct children *children;
    struct crew *crew;
    struct channel *broker; /* NULL once it has gone */
    bool orphaned;          /* it went without a word */
    struct job *jobs;
    int unfinished, wrecks;
    json_int_t last_sequence;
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
    tell_broker(job->warm, node_news(&job->warm->node, job->key, "exec.exited",
                                     exec_result_encode(job->result)));
}

static void conclude(void *arg, struct exec_result result)
{
    struct job *job = arg;
    struct warm *warm = job->warm;

    ev_timer_stop(warm->loop, &job->backstop);
    job->hand = NULL;
    job->wrecked = false;
    strv_clear(&job->litter);
    job->result = result;
    report_result(job);
    if (--warm->unfinished == 0 && !warm->broker)
        ev_break(warm->loop, EVBREAK_ALL);
}

static void clear_wrecks(void *arg)
{
    struct warm *warm = arg;

    if (warm->wrecks == 0 ||
        children_signal_strays(warm->children, SIGKILL) > 0)
        return;
    warm->wrecks = 0;
    for (struct job *job = warm->jobs; job; job = job->hh.next) {
        if (!job->wrecked)
            continue;
        AUTO(free) char *dir = node_job_dir(&warm->node, job->key);
        AUTO(free) char *shm_dir = node_shm_dir(&warm->node, job->key);
        files_remove_tree(dir);
        files_remove_tree(shm_dir);
        for (size_t i = 0; i < job->litter.count; i++)
            files_remove_matches(job->litter.items[i]);
        conclude(job, job->result);
    }
}

static void on_shell_died(void *arg, int wait_status)
{
    struct job *job = arg;
    struct warm *warm = job->warm;
    AUTO(free) char *how = process_describe_end(wait_status);
    AUTO(free) char *note =
        xasprintf("the job's shell on rank %d %s", warm->node.rank, how);

    tell_broker(warm, exec_exception(job->key, "exec", 0, note));
    ev_timer_stop(warm->loop, &job->backstop);
    job->hand = NULL;
    job->wrecked = true;
    job->result.code = MAX(process_exit_code(wait_status), 1);
    warm->wrecks++;
    clear_wrecks(warm);
}

static void on_shell_message(void *arg, struct msg *msg)
{
    struct job *job = arg;

    if (streq(msg->topic, "shell.litter"))
        strv_add(&job->litter, blob_data(msg->bulk));
    else
        tell_broker(job->warm, msg_ref(msg));
}

/* The shell should have stopped long ago; a plugin may be stuck in a loop. */
static void on_backstop(struct ev_loop *loop, ev_timer *timer, int events)
{
    hand_kill(((struct job *)timer->data)->hand);
}

static void start_job(struct warm *warm, struct exec_key key, struct msg *start)
{
    json_int_t sequence;
    struct error err;

    /* Starts come in order, so an old one is for a job that we
     * have forgotten. */
    if (msg_unpack(start, NULL, "{s:I}", "sequence", &sequence) < 0 ||
        sequence <= warm->last_sequence)
        return;
    warm->last_sequence = sequence;

    struct job *job = xmalloc(sizeof(*job));
    *job = (struct job){.key = key, .warm = warm};
    ev_timer_init(&job->backstop, on_backstop, 2 * RUNNER_KILL_DELAY_S, 0);
    job->backstop.data = job;
    HASH_ADD(hh, warm->jobs, key, sizeof(key), job);
    warm->unfinished++;
    if ((job->hand = crew_hire(warm->crew, job, &err))) {
        hand_send(job->hand, start);
    } else {
        tell_broker(warm, exec_exception(key, "exec", 1, err.text));
        conclude(job, (struct exec_result){.code = 1});
    }
}

static void order_finished_job(struct job *job, struct msg *order)
{
    struct warm *warm = job->warm;

    if (streq(order->topic, "exec.forget")) {
        HASH_DEL(warm->jobs, job);
        free(job);
    } else if (streq(order->topic, "exec.start")) {
        report_result(job);
    } else if (streq(order->topic, "exec.input")) { /* do not wait for us */
        tell_broker(warm,
                    exec_consumed(job->key, warm->node.rank, 0, INT64_MAX));
    }
}

static void wind_up(struct warm *warm)
{
    channel_destroy(STEAL(warm->broker));
    for (struct job *job = warm->jobs; job; job = job->hh.next)
        if (job->hand)
            hand_kill(job->hand);
    if (warm->unfinished == 0)
        ev_break(warm->loop, EVBREAK_ALL);
}

static void on_broker_closed(void *arg, const struct error *why)
{
    struct warm *warm = arg;

    warm->orphaned = true;
    wind_up(warm);
}

static void on_order(void *arg, struct msg *order)
{
    struct warm *warm = arg;
    bool start = streq(order->topic, "exec.start");
    struct exec_key key;
    struct job *job;

    if (streq(order->topic, "shell.graph")) {
        warm->node.graph = graph_decode(msg_json(order), NULL);
        return;
    }
    if (streq(order->topic, "shell.exit")) {
        wind_up(warm);
        return;
    }
    if (exec_unpack_key(order, &key, NULL) < 0)
        return;
    HASH_FIND(hh, warm->jobs, &key, sizeof(key), job);
    if (!job && start) {
        start_job(warm, key, order);
    } else if (job && job->hand && !start) {
        hand_send(job->hand, order);
        if (streq(order->topic, "exec.stop"))
            ev_timer_start(warm->loop, &job->backstop);
    } else if (job && !job->hand && !job->wrecked) {
        order_finished_job(job, order);
    }
}

static int set_up(struct warm *warm, int argc, char **argv, struct error *err)
{
    static const struct channel_ops broker_ops = {.message = on_order,
                                                  .closed = on_broker_closed};
    static const struct crew_ops crew_ops = {on_shell_message, conclude,
                                             on_shell_died};
    int64_t numbers[3];

    if (argc != 9)
        return fail(err, "this program is for flux-broker to run");
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        if (text_to_int(argv[i + 1], 0, INT32_MAX, &numbers[i], err) < 0)
            return -1;
    warm->node = (struct node){(int)numbers[1], (int)numbers[2], argv[4],
                               argv[5],         argv[6],         argv[8]};
    if (access("/dev/shm", W_OK | X_OK) == 0)
        warm->node.shm_prefix = xasprintf("/dev/shm/flux-%d-%llx", getpid(),
                                          (long long)(clock_wall() * 1e6));
    int fd = process_keep_only((int)numbers[0]);
    if (!(warm->loop = ev_loop_new(EVBACKEND_EPOLL | EVFLAG_NOENV)))
        return fail(err, "cannot make an event loop: %m");
    if (!(warm->children = children_create(warm->loop, err)))
        return -1;
    children_watch_strays(warm->children, clear_wrecks, warm);
    warm->crew =
        crew_create(&warm->node, warm->loop, warm->children, &crew_ops);
    warm->broker = channel_create(warm->loop, fd, &broker_ops, warm);
    return plugins_warm_up(err);
}

int main(int argc, char **argv)
{
    static struct warm warm; /* it lasts, and is reachable, until exit */
    struct error err;

    signals_reset(); /* tasks must not inherit what `nohup` or `&` ignored */
    /* A launcher such as Slurm may signal every process of its job.  That is
     * for the broker and the tasks to act on. */
    signals_block((int[]){SIGPIPE, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1,
                          SIGUSR2, SIGALRM, 0});
    process_raise_fd_limit();
    alloc_tune_for_streaming();
    if (set_up(&warm, argc, argv, &err) < 0) {
        fprintf(stderr, "%s\n", err.text);
        return EXIT_FAILURE;
    }
    ev_run(warm.loop, 0);
    crew_dismiss_idle(warm.crew);
    children_end_strays(warm.children);
    plugins_cool_down(&warm.node);
    if (warm.orphaned && warm.node.rank == 0 && streq(argv[7], "1"))
        files_remove_tree(warm.node.rundir); /* as the broker would have */
    return EXIT_SUCCESS;
}
