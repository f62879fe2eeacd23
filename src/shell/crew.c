#include "shell/crew.h"

#include <sys/socket.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "shell/runner.h"

struct hand {
    struct crew *crew;
    void *arg;               /* NULL while it is idle */
    pid_t pid;               /* 0 once it is reaped */
    struct channel *channel; /* NULL once it has closed */
    int wait_status;
    int vintage;
    long core;
    struct hand *prev, *next;
};

struct crew {
    const struct node *node;
    struct ev_loop *loop;
    struct children *children;
    const struct crew_ops *ops;
    struct hand *idle; /* the latest first */
    int vintage;       /* of the hands that may be kept */
};

struct crew *crew_create(const struct node *node, struct ev_loop *loop,
                         struct children *children, const struct crew_ops *ops)
{
    struct crew *crew = xmalloc(sizeof(*crew));

    *crew = (struct crew){node, loop, children, ops};
    return crew;
}

static void let_go(struct hand *hand)
{
    if (!hand->arg)
        DL_DELETE(hand->crew->idle, hand);
    children_unwatch(hand->crew->children, hand->pid);
    channel_destroy(hand->channel);
    free(hand);
}

void crew_dismiss(struct crew *crew)
{
    crew->vintage++;
    while (crew->idle)
        let_go(crew->idle);
}

/* One with a job has died when we have its status and all of its messages. */
static void check_for_death(struct hand *hand)
{
    struct hand last = *hand;

    if (last.arg && (last.pid || last.channel))
        return;
    let_go(hand);
    if (last.arg)
        last.crew->ops->died(last.arg, last.wait_status);
}

static void on_reaped(void *arg, int wait_status)
{
    struct hand *hand = arg;

    hand->pid = 0;
    hand->wait_status = wait_status;
    check_for_death(hand);
}

static void on_closed(void *arg, const struct error *why)
{
    struct hand *hand = arg;

    channel_destroy(STEAL(hand->channel));
    check_for_death(hand);
}

static void on_message(void *arg, struct msg *msg)
{
    struct hand *hand = arg;
    struct crew *crew = hand->crew;
    void *job = hand->arg;
    struct exec_result result = {.code = 1};

    if (!streq(msg->topic, "shell.done")) {
        crew->ops->message(job, msg);
        return;
    }
    exec_result_decode(&result, msg, NULL);
    if (json_is_true(json_object_get(msg_json(msg), "again")) && hand->pid &&
        hand->vintage == crew->vintage) {
        hand->arg = NULL;
        DL_PREPEND(crew->idle, hand);
    } else {
        let_go(hand);
    }
    crew->ops->done(job, result);
}

static struct hand *fork_hand(struct crew *crew, struct error *err)
{
    static const struct channel_ops ops = {.message = on_message,
                                           .closed = on_closed};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_null(err, "cannot start the job's shell: %m");
    AUTO(fd) int theirs = ends[1];
    pid_t pid = fork();
    if (pid == 0)
        runner_main(crew->node, process_keep_only(theirs));
    if (pid < 0) {
        auto_fd(&ends[0]);
        return fail_null(err, "cannot start the job's shell: %m");
    }
    struct hand *hand = xmalloc(sizeof(*hand));
    *hand = (struct hand){.crew = crew, .pid = pid, .vintage = crew->vintage};
    hand->channel = channel_create(crew->loop, ends[0], &ops, hand);
    children_watch(crew->children, pid, on_reaped, hand);
    return hand;
}

struct hand *crew_hire(struct crew *crew, long core, void *arg,
                       struct error *err)
{
    struct hand *hand;

    DL_SEARCH_SCALAR(crew->idle, hand, core, core);
    if (hand || (hand = crew->idle))
        DL_DELETE(crew->idle, hand);
    else if (!(hand = fork_hand(crew, err)))
        return NULL;
    hand->arg = arg;
    hand->core = core;
    return hand;
}

void hand_send(struct hand *hand, struct msg *order)
{
    if (hand->channel)
        channel_send(hand->channel, order);
}

void hand_kill(struct hand *hand)
{
    if (hand->pid)
        kill(hand->pid, SIGKILL);
}
