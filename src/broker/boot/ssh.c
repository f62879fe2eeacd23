#include "broker/boot/ssh.h"

#include <sys/wait.h>

#include "broker/attrs.h"
#include "broker/boot/ssh_card.h"
#include "broker/lifecycle.h"
#include "broker/overlay/overlay.h"
#include "broker/program.h"
#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/launch/line.h"
#include "common/launch/starter.h"

/* How long we outwait whoever started us, whose host may have vanished. */
#define PLAN_PATIENCE_S 60.0
#define EXTRA_PATIENCE_S 5.0

struct ssh {
    struct broker *broker;
    struct launch_plan plan;
    int rank;
    double seconds; /* that the launch has left */
    struct launch_line line;
    json_t *order; /* from above, and not yet taken */
    int tether;    /* to the process that sshd waits for, or -1 */
    struct starter *starter;
    ev_timer deadline;
    ev_prepare each_turn;
    bool linked;
};

/* A session lasts until its process exits and its streams close.  So that
 * process only waits, for the broker to end or to say that it is free. */
static int fork_from_session(struct error *err)
{
    int ends[2], status = 0;
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) < 0 || (pid = fork()) < 0)
        return fail(err, "cannot fork: %m");
    close(ends[pid == 0 ? 0 : 1]);
    if (pid == 0) {
        setsid();
        return ends[1];
    }
    signals_reset();
    if (read(ends[0], &(char){0}, 1) != 1)
        waitpid(pid, &status, 0);
    _exit(process_exit_code(status));
}

static void point_at_nothing(int fd, int flags)
{
    AUTO(fd) int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup3(nothing, fd, flags);
}

/* Moves a standard stream to where none of our children will inherit it. */
static int set_aside(int fd)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    point_at_nothing(fd, 0);
    return moved;
}

static void let_go(struct ssh *ssh)
{
    if (ssh->tether < 0)
        return;
    point_at_nothing(fileno(stderr), O_CLOEXEC);
    (void)!write(ssh->tether, "", 1); /* the session may have gone already */
    auto_fd(&ssh->tether);
}

static void on_line_closed(struct ssh *ssh)
{
    struct broker *broker = ssh->broker;

    ev_timer_stop(broker->loop, &ssh->deadline);
    ev_prepare_stop(broker->loop, &ssh->each_turn);
    if (!ssh->linked)
        return;
    starter_hang_up(ssh->starter, 0);
    if (ssh->rank > 0 && overlay_has_joined(broker->overlay)) {
        let_go(ssh);
    } else {
        overlay_give_up_joining(broker->overlay);
        lifecycle_stop(broker->lifecycle);
    }
}

static void on_order(void *arg, json_t *order)
{
    struct ssh *ssh = arg;

    json_decref(ssh->order);
    ssh->order = json_incref(order);
    if (!order)
        on_line_closed(ssh);
}

static void on_deadline(struct ev_loop *loop, ev_timer *deadline, int events)
{
    struct ssh *ssh = deadline->data;

    launch_line_close(&ssh->line);
    on_line_closed(ssh);
}

static void set_deadline(struct ssh *ssh, double seconds)
{
    ev_now_update(ssh->broker->loop);
    ev_timer_stop(ssh->broker->loop, &ssh->deadline);
    ev_timer_set(&ssh->deadline, seconds, 0);
    ev_timer_start(ssh->broker->loop, &ssh->deadline);
}

static json_t *await_order(struct ssh *ssh, struct error *err)
{
    while (ssh->line.loop && !ssh->order)
        ev_run(ssh->broker->loop, EVRUN_ONCE);
    if (!ssh->order)
        error_set(err, EINTR, "the launch was called off");
    return STEAL(ssh->order);
}

/* Takes value. */
static void report(struct ssh *ssh, const char *key, json_t *value)
{
    launch_line_send(&ssh->line,
                     xpack("{s:i s:o}", "rank", ssh->rank, key, value));
}

static void on_report(void *arg, json_t *from_below)
{
    struct ssh *ssh = arg;

    if (!json_object_get(from_below, "ended"))
        launch_line_send(&ssh->line, json_incref(from_below));
}

static void on_turn(struct ev_loop *loop, ev_prepare *each_turn, int events)
{
    struct ssh *ssh = each_turn->data;
    struct broker *broker = ssh->broker;

    if (ssh->rank > 0 && overlay_has_joined(broker->overlay)) {
        report(ssh, "joined", json_true());
        ev_prepare_stop(loop, each_turn);
    } else if (ssh->rank == 0 &&
               tree_health(overlay_tree(broker->overlay)) == HEALTH_FULL) {
        report(ssh, "uri", json_text(env_get(&broker->attrs, "local-uri")));
        starter_hang_up(ssh->starter, 0);
        ev_timer_stop(loop, &ssh->deadline);
        ev_prepare_stop(loop, each_turn);
    }
}

static int open_line(struct ssh *ssh, int fd, struct error *err)
{
    int in = fd, out = fd;

    if (fd != STDIN_FILENO) {
        if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
            return fail(err, "--launch-fd=%d: %m", fd);
    } else {
        if ((ssh->tether = fork_from_session(err)) < 0)
            return -1;
        in = set_aside(STDIN_FILENO);
        out = set_aside(STDOUT_FILENO);
        stderr = fdopen(set_aside(STDERR_FILENO), "w");
        setlinebuf(stderr);
    }
    launch_line_open(&ssh->line, ssh->broker->loop, in, out, on_order, ssh);
    return 0;
}

static void move_in(const struct launch_plan *plan)
{
    for (size_t i = 0; i < plan->variables.count; i++) {
        const char *entry = plan->variables.items[i];
        AUTO(free) char *name = xstrndup(entry, strcspn(entry, "="));
        setenv(name, entry + strlen(name) + 1, true);
    }
    /* On a host without that folder, we stay at home. */
    if (chdir(plan->cwd) == 0)
        setenv("PWD", plan->cwd, true);
}

int ssh_open(struct broker *broker, int fd, struct strv *arguments,
             struct error *err)
{
    struct ssh *ssh = broker->ssh = xmalloc(sizeof(*ssh));
    json_t *plan;

    *ssh = (struct ssh){.broker = broker, .tether = -1};
    ev_init(&ssh->deadline, on_deadline);
    ev_prepare_init(&ssh->each_turn, on_turn);
    ssh->deadline.data = ssh->each_turn.data = ssh;
    if (open_line(ssh, fd, err) < 0)
        return -1;
    env_set_number(&broker->attrs, "broker.pid", getpid());
    set_deadline(ssh, PLAN_PATIENCE_S);
    launch_line_send(&ssh->line, xpack("{s:s}", "hello", PACKAGE_VERSION));

    AUTO(json) json_t *order = await_order(ssh, err);
    if (!order ||
        json_take_apart(order, "the launch plan", err, "{s:o s:i s:F}", "plan",
                        &plan, "rank", &ssh->rank, "seconds",
                        &ssh->seconds) < 0 ||
        launch_plan_decode(&ssh->plan, plan, err) < 0)
        return -1;
    set_deadline(ssh, ssh->seconds + EXTRA_PATIENCE_S);
    strv_extend(arguments, ssh->plan.arguments.items);
    if (ssh->rank > 0)
        strv_take(arguments,
                  xasprintf("-Stbon.topo=kary:%d", ssh->plan.fanout));
    if (ssh->tether < 0)
        return 0;
    if (ssh->rank == 0) /* the command runs where it was typed */
        strv_add(arguments, "-Sbroker.rc2_none=1");
    move_in(&ssh->plan);
    return 0;
}

int ssh_rank(const struct ssh *ssh)
{
    return ssh->rank;
}

static void start_children(struct ssh *ssh)
{
    struct broker *broker = ssh->broker;
    const struct tree *tree = overlay_tree(broker->overlay);

    ssh->plan.fanout = attrs_fanout(broker);
    ssh->starter = starter_create(broker->loop, broker->children, &ssh->plan,
                                  ssh->seconds, on_report, ssh);
    for (size_t i = 0; !ssh->plan.flat && i < tree_count_children(tree); i++)
        starter_start(ssh->starter, (int)tree_child(tree, i)->peer.rank);
}

int ssh_join(struct ssh *ssh, struct error *err)
{
    struct broker *broker = ssh->broker;
    json_t *card;

    env_set(&broker->attrs, "broker.boot-method", "ssh");
    if (overlay_create(broker, ssh->rank, ssh->plan.hosts.count, err) < 0 ||
        program_check(broker, err) < 0 || !(card = ssh_card_make(broker, err)))
        return -1;
    report(ssh, "card", card);
    start_children(ssh);

    AUTO(json) json_t *order = await_order(ssh, err);
    json_t *cards = json_object_get(order, "cards");
    if (!order)
        return -1;
    starter_deal(ssh->starter, cards);
    if (ssh_card_link_up(broker, cards, err) < 0)
        return -1;
    ssh->linked = true;
    ev_prepare_start(broker->loop, &ssh->each_turn);
    return 0;
}

void ssh_close(struct ssh *ssh)
{
    if (!ssh)
        return;
    starter_destroy(ssh->starter);
    launch_line_close(&ssh->line);
    ev_timer_stop(ssh->broker->loop, &ssh->deadline);
    ev_prepare_stop(ssh->broker->loop, &ssh->each_turn);
    json_decref(ssh->order);
    launch_plan_clear(&ssh->plan);
    auto_fd(&ssh->tether);
    free(ssh);
}
