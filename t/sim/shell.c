/* shell.c - warm shells, and the sockets between them and their brokers.
 *
 * It joins a real tether to a real ledger, as src/shell/main.c does, but with
 * the tasks of task.c in place of processes. */
#include <assert.h>
#include <utlist.h>

#include "common/base/lines.h"
#include "common/base/process.h"
#include "common/message/channel.h"
#include "common/message/haven.h"
#include "shell/ledger.h"
#include "shell/tether.h"
#include "sim.h"

/* Closing a descriptor this high does nothing. */
enum { FIRST_FD = 1 << 30, MOST_FDS = 4096, NO_FD = FIRST_FD + MOST_FDS };

struct warm_shell {
    pid_t pid;
    struct node node;
    struct ev_loop *loop;
    struct ledger *ledger;
    struct tether *tether;
    ev_timer lease;
    ev_prepare each_turn;
    char *instance;        /* that it listens for */
    struct buffer backlog; /* of descriptors */
    bool ending;
    struct warm_shell *next;
};

static struct warm_shell *shells;
static pid_t last_pid;
static struct sim_end *descriptors[MOST_FDS];
static int ndescriptors;

/* Sockets */

struct channel {
    struct sim_end *end;
    const struct channel_ops *ops;
    void *arg;
};

int __wrap_socketpair(int domain, int type, int protocol, int fds[2]);
int __wrap_socketpair(int domain, int type, int protocol, int fds[2])
{
    struct sim_end *end = sim_pipe_create(0, 0);

    assert(ndescriptors + 2 <= MOST_FDS);
    for (int i = 0; i < 2; i++, end = sim_end_peer(end)) {
        fds[i] = FIRST_FD + ndescriptors;
        descriptors[ndescriptors++] = end;
    }
    return 0;
}

static void hear_channel(void *arg, struct msg *msg)
{
    struct channel *channel = arg;

    if (msg)
        channel->ops->message(channel->arg, msg);
    else
        channel->ops->closed(channel->arg, &(struct error){.code = ECONNRESET});
}

struct channel *channel_create(struct ev_loop *loop, int fd,
                               const struct channel_ops *ops, void *arg)
{
    struct channel *channel = xmalloc(sizeof(*channel));

    *channel = (struct channel){descriptors[fd - FIRST_FD], ops, arg};
    sim_end_attach(channel->end, loop, hear_channel, channel);
    return channel;
}

void channel_destroy(struct channel *channel)
{
    if (channel)
        sim_end_close(channel->end, false);
    free(channel);
}

void channel_send(struct channel *channel, struct msg *msg)
{
    sim_end_send(channel->end, msg);
}

void channel_flush(struct channel *channel)
{
}

int lines_open(struct lines *lines, struct ev_loop *loop, double idle_seconds,
               lines_fn *callback, void *arg)
{
    return NO_FD;
}

static struct warm_shell *find_listener(const char *instance, int rank)
{
    for (struct warm_shell *shell = shells; shell; shell = shell->next)
        if (shell->node.rank == rank && sim_loop_reader(shell->loop) &&
            streq(shell->instance, instance))
            return shell;
    return NULL;
}

int haven_listen(const char *instance, int rank, struct error *err)
{
    struct warm_shell *shell = sim_running();

    if (find_listener(instance, rank))
        return fail(err, "the address is in use");
    shell->instance = xstrdup(instance);
    return NO_FD;
}

int haven_connect(const char *instance, int rank)
{
    struct warm_shell *shell = find_listener(instance, rank);
    int fds[2];

    if (!shell)
        return -1;
    __wrap_socketpair(0, 0, 0, fds);
    sim_end_attach(descriptors[fds[1] - FIRST_FD], shell->loop, NULL, NULL);
    buffer_append(&shell->backlog, &fds[1], sizeof(int));
    ev_feed_event(shell->loop, sim_loop_reader(shell->loop), EV_READ);
    return fds[0];
}

int haven_accept(int listener)
{
    struct warm_shell *shell = sim_running();
    int fd;

    memcpy(&fd, shell->backlog.data, sizeof(fd));
    buffer_consume(&shell->backlog, sizeof(fd));
    return fd;
}

/* Nobody's child, and so never reaped. */
pid_t haven_peer(int fd)
{
    return 1;
}

/* The shell */

static void on_lease_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct warm_shell *shell = timer->data;

    if (ledger_count_running(shell->ledger) == 0)
        ev_timer_stop(loop, timer);
    else
        ledger_tick(shell->ledger);
}

static void tell_broker(void *arg, struct msg *msg)
{
    tether_send(((struct warm_shell *)arg)->tether, msg);
}

static void *start_task(void *arg, struct entry *entry, struct exec_key key,
                        struct msg *start, struct error *err)
{
    struct warm_shell *shell = arg;

    if (!ev_is_active(&shell->lease)) {
        shell->lease.repeat = ledger_tick_s(shell->ledger);
        ev_timer_again(shell->loop, &shell->lease);
    }
    return sim_task_start(shell->loop, shell->node.rank, entry, key, start);
}

static void order_task(void *work, struct msg *order)
{
    sim_task_order(work, order);
}

static void kill_task(void *work)
{
    sim_task_kill(work);
}

static void on_order(void *arg, struct msg *order)
{
    struct warm_shell *shell = arg;
    ledger_order(shell->ledger, order, ev_now(shell->loop));
}

static void on_moved(void *arg)
{
    ledger_change_broker(((struct warm_shell *)arg)->ledger);
}

static void on_ended(void *arg)
{
    struct warm_shell *shell = arg;

    shell->ending = true;
    ledger_kill_all(shell->ledger);
}

static void on_turn(struct ev_loop *loop, ev_prepare *each_turn, int events)
{
    struct warm_shell *shell = each_turn->data;

    if (shell->ending && ledger_count_running(shell->ledger) == 0)
        ev_break(loop, EVBREAK_ALL);
}

static void destroy(void *arg)
{
    struct warm_shell *shell = arg;

    sim_trace("%s has gone", sim_loop_name(shell->loop));
    LL_DELETE(shells, shell);
    sim_pipes_sever(shell->loop);
    sim_tasks_vanish(shell->loop);
    tether_destroy(shell->tether);
    ledger_destroy(shell->ledger);
    sim_loop_destroy(shell->loop);
    sim_broker_reap(shell->node.rank, shell->pid);
    buffer_clear(&shell->backlog);
    free(shell->instance);
    free(shell);
}

/* A broker starts no other program here. */
pid_t process_spawn(const struct spawn *spawn, struct error *err)
{
    static const struct tether_ops tether_ops = {on_order, on_moved, on_ended};
    static const struct ledger_ops ledger_ops = {tell_broker, start_task,
                                                 order_task, kill_task};
    struct warm_shell *shell = xmalloc(sizeof(*shell));
    int rank = (int)strtol(spawn->argv[2], NULL, 10);

    *shell = (struct warm_shell){
        .pid = 1 + ++last_pid,
        .node = {.rank = rank,
                 .uri = "local:///sim/run/local",
                 .rundir = "/sim/run"},
        .loop = sim_loop_create("shell", rank, destroy, shell),
        .ledger = ledger_create(rank, &ledger_ops, shell),
    };
    shell->tether = tether_create(shell->loop, &shell->node, spawn->inherit_fd,
                                  false, &tether_ops, shell);
    ev_init(&shell->lease, on_lease_tick);
    ev_prepare_init(&shell->each_turn, on_turn);
    shell->lease.data = shell->each_turn.data = shell;
    ev_prepare_start(shell->loop, &shell->each_turn);
    LL_PREPEND(shells, shell);
    return shell->pid;
}

void sim_shells_kill(int rank)
{
    struct warm_shell *shell, *next;

    LL_FOREACH_SAFE (shells, shell, next)
        if (shell->node.rank == rank)
            destroy(shell);
}

void sim_shells_clear(void)
{
    while (shells)
        destroy(shells);
    last_pid = ndescriptors = 0;
}
