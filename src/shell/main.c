/* flux-shell FD RANK INSTANCE-LEVEL URI RUNDIR INITRC RUNDIR-CLEANUP PATH
 *
 * The warm shell: one to a node, started by the broker's exec module.  It pays
 * once for what every job needs, and forks the job shells.  It stays
 * single-threaded so that it can.
 *
 * It is also its node's memory (ledger.h), may outlive its broker (tether.h),
 * and is the subreaper for whatever a killed job shell leaves. */
#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/text.h"
#include "shell/crew.h"
#include "shell/ledger.h"
#include "shell/plugin.h"
#include "shell/runner.h"
#include "shell/tether.h"

/* A step that has processes. */
struct job {
    struct warm *warm;
    struct entry *entry;
    struct exec_key key;
    struct node node;   /* as its shell knows it */
    struct hand *hand;  /* NULL if its shell has died */
    int code;           /* then */
    struct strv litter; /* what its shell will remove, if it lives */
    ev_timer backstop;
    struct job *next; /* among the wrecks */
};

struct warm {
    struct node node;
    struct ev_loop *loop;
    struct children *children;
    struct crew *crew;
    struct ledger *ledger;
    struct tether *tether;
    struct job
        *wrecks; /* their shells died, and their tasks may not have yet */
    ev_timer lease;
    bool ending;
};

static void exit_if_through(struct warm *warm)
{
    if (warm->ending && ledger_count_running(warm->ledger) == 0)
        ev_break(warm->loop, EVBREAK_ALL);
}

static void conclude(void *arg, struct exec_result result)
{
    AUTO(free) struct job *job = arg;
    struct warm *warm = job->warm;

    ev_timer_stop(warm->loop, &job->backstop);
    strv_clear(&job->litter);
    ledger_conclude(job->entry, result, ev_now(warm->loop));
    exit_if_through(warm);
}

static void clear_wrecks(void *arg)
{
    struct warm *warm = arg;

    if (!warm->wrecks || children_signal_strays(warm->children, SIGKILL) > 0)
        return;
    for (struct job *job; (job = warm->wrecks);) {
        AUTO(free) char *dir = node_job_dir(&job->node, job->key);
        AUTO(free) char *shm_dir = node_shm_dir(&job->node, job->key);
        files_remove_tree(dir);
        files_remove_tree(shm_dir);
        for (size_t i = 0; i < job->litter.count; i++)
            files_remove_matches(job->litter.items[i]);
        warm->wrecks = job->next;
        conclude(job, (struct exec_result){job->code});
    }
}

static void on_shell_died(void *arg, int wait_status)
{
    struct job *job = arg;
    struct warm *warm = job->warm;
    AUTO(free) char *how = process_describe_end(wait_status);
    AUTO(free) char *note =
        xasprintf("the job's shell on rank %d %s", warm->node.rank, how);
    AUTO(msg) struct msg *exception = exec_exception(job->key, "exec", 0, note);

    ledger_hear(job->entry, exception, ev_now(warm->loop));
    ev_timer_stop(warm->loop, &job->backstop);
    job->hand = NULL;
    job->code = MAX(process_exit_code(wait_status), 1);
    LL_PREPEND(warm->wrecks, job);
    clear_wrecks(warm);
}

static void on_shell_message(void *arg, struct msg *msg)
{
    struct job *job = arg;

    if (streq(msg->topic, "shell.litter"))
        strv_add(&job->litter, blob_data(msg->bulk));
    else
        ledger_hear(job->entry, msg, ev_now(job->warm->loop));
}

/* What the ledger has done */

static void tell_broker(void *arg, struct msg *msg)
{
    tether_send(((struct warm *)arg)->tether, msg);
}

static void kill_job(void *work)
{
    struct job *job = work;

    if (job->hand)
        hand_kill(job->hand);
}

/* The shell should have stopped long ago; a plugin may be stuck in a loop. */
static void on_backstop(struct ev_loop *loop, ev_timer *timer, int events)
{
    kill_job(timer->data);
}

static void order_job(void *work, struct msg *order)
{
    struct job *job = work;

    if (!job->hand)
        return;
    hand_send(job->hand, order);
    if (streq(order->topic, "exec.stop"))
        ev_timer_start(job->warm->loop, &job->backstop);
}

/* Of the job's first node, which is this one for the short jobs that care. */
static long first_core(struct msg *start)
{
    json_t *nodes = json_path_get(msg_json(start), "R.execution.R_lite");

    return strtol(json_string_at(json_array_get(nodes, 0), "children.core"),
                  NULL, 10);
}

static void *start_job(void *arg, struct entry *entry, struct exec_key key,
                       struct msg *start, struct error *err)
{
    struct warm *warm = arg;
    AUTO(free) struct job *job = xmalloc(sizeof(*job));

    *job = (struct job){warm, entry, key, warm->node};
    ev_timer_init(&job->backstop, on_backstop, 2 * RUNNER_KILL_DELAY_S, 0);
    job->backstop.data = job;
    if (!(job->hand = crew_hire(warm->crew, first_core(start), job, err)))
        return NULL;
    hand_send(job->hand, start);
    if (!ev_is_active(&warm->lease)) {
        warm->lease.repeat = ledger_tick_s(warm->ledger);
        ev_timer_again(warm->loop, &warm->lease);
    }
    return STEAL(job);
}

/* Ticks forgive the time that we were stopped, or the whole instance was. */
static void on_lease_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct warm *warm = timer->data;

    ev_timer_again(loop, timer);
    if (ledger_count_running(warm->ledger) == 0)
        ev_timer_stop(loop, timer);
    else if (!tether_is_suspended(warm->tether))
        ledger_tick(warm->ledger);
}

/* The broker */

static void on_order(void *arg, struct msg *order)
{
    struct warm *warm = arg;

    if (streq(order->topic, "shell.graph"))
        warm->node.graph = graph_decode(msg_json(order), NULL);
    else
        ledger_order(warm->ledger, order, ev_now(warm->loop));
}

static void on_moved(void *arg)
{
    struct warm *warm = arg;

    crew_dismiss(warm->crew);
    ledger_change_broker(warm->ledger);
}

static void on_ended(void *arg)
{
    struct warm *warm = arg;

    warm->ending = true;
    ledger_kill_all(warm->ledger);
    exit_if_through(warm);
}

static int set_up(struct warm *warm, int argc, char **argv, struct error *err)
{
    static const struct tether_ops tether_ops = {on_order, on_moved, on_ended};
    static const struct ledger_ops ledger_ops = {tell_broker, start_job,
                                                 order_job, kill_job};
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
    warm->ledger = ledger_create(warm->node.rank, &ledger_ops, warm);
    warm->tether = tether_create(warm->loop, &warm->node, fd,
                                 streq(argv[7], "1"), &tether_ops, warm);
    ev_init(&warm->lease, on_lease_tick);
    warm->lease.data = warm;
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
    process_ask_for_short_turns();
    alloc_tune_for_streaming();
    if (set_up(&warm, argc, argv, &err) < 0) {
        fprintf(stderr, "%s\n", err.text);
        return EXIT_FAILURE;
    }
    ev_run(warm.loop, 0);
    crew_dismiss(warm.crew);
    children_end_strays(warm.children);
    plugins_cool_down(&warm.node);
    tether_clean_up(warm.tether);
    return EXIT_SUCCESS;
}
