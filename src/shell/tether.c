#include "shell/tether.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "common/message/haven.h"

struct tether {
    struct ev_loop *loop;
    struct node *node;
    const struct tether_ops *ops;
    void *arg;
    struct channel *broker; /* NULL while there is none */
    pid_t broker_pid;
    ev_io listener;
    ev_timer grace;
    bool staying; /* if this broker goes */
    bool ended;
    bool cleanup;            /* of the present rundir */
    struct strv old_uris;    /* of earlier brokers */
    struct strv old_folders; /* to remove at exit */
    struct strv strings;     /* that the node has pointed to */
};

static void attach(struct tether *tether, int fd);

static void end(struct tether *tether)
{
    if (tether->ended)
        return;
    tether->ended = true;
    if (ev_is_active(&tether->listener)) {
        ev_io_stop(tether->loop, &tether->listener);
        close(tether->listener.fd);
    }
    tether->ops->ended(tether->arg);
}

static void on_grace_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    end(timer->data);
}

/* Only the holder of the statedir knows our address, so a broker that still has
 * us is one that has yet to notice that its instance is gone. */
static void on_successor(struct ev_loop *loop, ev_io *listener, int events)
{
    struct tether *tether = listener->data;
    int fd = haven_accept(listener->fd);

    if (fd < 0)
        return;
    channel_destroy(tether->broker);
    ev_timer_stop(loop, &tether->grace);
    tether->staying = tether->node->rank == 0;
    attach(tether, fd);
}

static void await_successors(struct tether *tether, struct msg *sync)
{
    const char *instance;
    struct error err;
    double grace;

    if (msg_unpack(sync, NULL, "{s:s s:F}", "instance", &instance, "grace",
                   &grace) < 0)
        return;
    ev_timer_set(&tether->grace, MIN(grace, 1e9), 0);
    if (ev_is_active(&tether->listener))
        return;
    int fd = haven_listen(instance, tether->node->rank, &err);
    if (fd < 0) {
        fprintf(stderr, "jobs will not outlive this broker: %s\n", err.text);
        return;
    }
    ev_io_set(&tether->listener, fd, EV_READ);
    ev_io_start(tether->loop, &tether->listener);
    tether->staying = tether->node->rank == 0;
}

static const char *keep(struct tether *tether, const char *text)
{
    strv_add(&tether->strings, text);
    return tether->strings.items[tether->strings.count - 1];
}

static void redirect(const char *old_uri, const char *uri)
{
    const char *from = text_after(old_uri, "local://");

    if (streq(old_uri, uri))
        return;
    unlink(from);
    if (symlink(text_after(uri, "local://"), from) < 0)
        fprintf(stderr, "running jobs cannot use %s: %m\n", old_uri);
}

static void move(struct tether *tether, struct msg *order)
{
    struct node *node = tether->node;
    const char *uri = blob_data(order->bulk), *rundir = uri + strlen(uri) + 1;
    bool cleanup = json_is_true(json_object_get(msg_json(order), "cleanup"));

    strv_add(&tether->old_uris, node->uri);
    for (size_t i = 0; i < tether->old_uris.count; i++)
        redirect(tether->old_uris.items[i], uri);
    if (tether->cleanup && !streq(rundir, node->rundir))
        strv_add(&tether->old_folders, node->rundir);
    tether->cleanup = cleanup;
    node->uri = keep(tether, uri);
    node->rundir = keep(tether, rundir);
    tether->ops->moved(tether->arg);
}

static void on_order(void *arg, struct msg *order)
{
    struct tether *tether = arg;

    if (tether->ended)
        return;
    if (streq(order->topic, "exec.sync"))
        await_successors(tether, order);
    if (streq(order->topic, "shell.exit"))
        end(tether);
    else if (streq(order->topic, "shell.stay"))
        tether->staying = ev_is_active(&tether->listener);
    else if (streq(order->topic, "shell.move"))
        move(tether, order);
    else
        tether->ops->order(tether->arg, order);
}

static void on_closed(void *arg, const struct error *why)
{
    struct tether *tether = arg;

    channel_destroy(STEAL(tether->broker));
    if (tether->staying && !tether->ended)
        ev_timer_start(tether->loop, &tether->grace);
    else
        end(tether);
}

static void attach(struct tether *tether, int fd)
{
    static const struct channel_ops ops = {.message = on_order,
                                           .closed = on_closed};

    tether->broker_pid = haven_peer(fd);
    tether->broker = channel_create(tether->loop, fd, &ops, tether);
}

struct tether *tether_create(struct ev_loop *loop, struct node *node, int fd,
                             bool cleanup, const struct tether_ops *ops,
                             void *arg)
{
    struct tether *tether = xmalloc(sizeof(*tether));

    *tether = (struct tether){loop, node, ops, arg, .cleanup = cleanup};
    ev_init(&tether->listener, on_successor);
    ev_init(&tether->grace, on_grace_over);
    tether->listener.data = tether->grace.data = tether;
    attach(tether, fd);
    return tether;
}

void tether_send(struct tether *tether, struct msg *msg)
{
    if (tether->broker && !tether->ended)
        channel_send(tether->broker, msg);
}

bool tether_is_suspended(const struct tether *tether)
{
    struct process_status broker = process_look_up(tether->broker_pid);

    return tether->broker && broker.stopped &&
           process_look_up(broker.parent).stopped;
}

void tether_clean_up(struct tether *tether)
{
    /* Other ranks may share their folder with a rank 0 that lives. */
    bool ours = tether->node->rank == 0 || tether->staying;

    if (!tether->broker && tether->cleanup && ours)
        files_remove_tree(tether->node->rundir);
    for (size_t i = 0; i < tether->old_folders.count; i++)
        files_remove_tree(tether->old_folders.items[i]);
}

void tether_destroy(struct tether *tether)
{
    if (ev_is_active(&tether->listener)) {
        ev_io_stop(tether->loop, &tether->listener);
        close(tether->listener.fd);
    }
    ev_timer_stop(tether->loop, &tether->grace);
    channel_destroy(tether->broker);
    strv_clear(&tether->old_uris);
    strv_clear(&tether->old_folders);
    strv_clear(&tether->strings);
    free(tether);
}
