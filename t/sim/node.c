/* node.c - each node's broker: started as under [bootstrap], and again whenever
 * it has ended, as by systemd. */
#include <math.h>
#include <signal.h>

#include "broker/attrs.h"
#include "broker/host.h"
#include "broker/lifecycle.h"
#include "broker/local.h"
#include "broker/overlay/overlay.h"
#include "broker/router.h"
#include "broker/settings.h"
#include "common/base/signals.h"
#include "common/topology/graph.h"
#include "sim.h"

/* A broker watches one child at a time: its warm shell. */
struct children {
    pid_t pid;
    child_fn *callback;
    void *arg;
    ev_timer reaping;
};

static struct machine {
    int rank;
    struct broker broker; /* its loop is NULL while there is none */
    struct children children;
    struct sim_end *client;
    ev_timer boot;
    double started;
    bool stalled; /* it is stopped until its start-up would be overdue */
} machines[SIM_MOST_NODES];

/* What a broker asks of its system */

int signals_start(struct signals *signals, struct ev_loop *loop,
                  const int *signums, signal_fn *callback, void *arg,
                  struct error *err)
{
    return 0;
}

json_t *graph_discover(struct error *err)
{
    _Static_assert(SIM_CORES == 2, "the graph has two");
    return xpack("{s:[s s] s:[{s:s s:s s:i}] s:[] s:b}", "cores", "0", "1",
                 "domains", "type", "NUMANode", "cores", "0-1", "bytes",
                 1 << 30, "gpus", "simulated", true);
}

void children_watch(struct children *children, pid_t pid, child_fn *callback,
                    void *arg)
{
    children->pid = pid;
    children->callback = callback;
    children->arg = arg;
}

/* A simulated task dies with its shell, so there are no strays. */
void children_watch_strays(struct children *children,
                           void (*callback)(void *arg), void *arg)
{
}

size_t children_visit_strays(struct children *children,
                             bool (*visit)(void *arg, pid_t pid), void *arg)
{
    return 0;
}

void children_unwatch(struct children *children, pid_t pid)
{
    if (children->pid != pid)
        return;
    children->pid = 0;
    ev_timer_stop(NULL, &children->reaping);
}

static void on_reaped(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct children *children = timer->data;

    children->pid = 0;
    children->callback(children->arg, SIGKILL);
}

void sim_broker_reap(int rank, pid_t pid)
{
    struct machine *machine = &machines[rank];

    if (machine->broker.loop && machine->children.pid == pid)
        sim_after(machine->broker.loop, &machine->children.reaping,
                  sim_scale(1e-5, 1e-2), on_reaped, &machine->children);
}

/* The local socket, which has one client, on rank 0 */

const struct module_type local_service = {
    .name = "connector-local",
    .handlers = (const struct handler[]){{0}},
};

void local_respond(struct local *local, struct msg *response, const char *hop)
{
    sim_end_send(machines[0].client, response);
}

void local_publish(struct local *local, struct msg *event)
{
}

struct call *module_await_reader(struct module *module,
                                 const struct msg *request, reply_fn *callback,
                                 void *arg)
{
    return module_call(module, msg_request(0, "broker.ping", json_object()),
                       callback, arg);
}

static void hear_client(void *arg, struct msg *request)
{
    struct broker *broker = arg;

    request->userid = broker->userid;
    request->rolemask = ROLE_OWNER;
    msg_push_hop(request, HOP_CLIENT, 0, 1ULL);
    router_receive(broker->router, msg_ref(request));
}

struct sim_end *sim_broker_connect(void)
{
    struct machine *leader = machines;

    if (!leader->broker.loop)
        return NULL;
    leader->client = sim_pipe_create(0, 0);
    sim_end_attach(leader->client, leader->broker.loop, hear_client,
                   &leader->broker);
    return sim_end_peer(leader->client);
}

/* A broker's life */

static sim_timer_fn on_boot;

static void tear_down(struct machine *machine, double down_s)
{
    struct broker *broker = &machine->broker;

    host_destroy(broker->host);
    overlay_destroy(broker->overlay);
    lifecycle_destroy(broker->lifecycle);
    router_destroy(broker->router);
    env_clear(&broker->attrs);
    env_clear(&broker->assigned);
    config_clear(&broker->config);
    sim_loop_destroy(STEAL(broker->loop));
    sim_after(sim.loop, &machine->boot, down_s, on_boot, machine);
}

static bool is_up(const struct machine *machine)
{
    return tree_has_reported(overlay_tree(machine->broker.overlay));
}

static void on_ended(void *arg)
{
    struct machine *machine = arg;

    /* A start-up that outlasts broker.phase-timeout is meant to give up. */
    if (machine->rank == 0 && (!machine->stalled || is_up(machine)))
        sim_fail("rank 0 has shut down by itself");
    sim_trace("broker %d exits", machine->rank);
    tear_down(machine, sim_scale(0.01, 1));
}

static void set_attrs(struct broker *broker, int rank)
{
    AUTO(strv) struct strv settings = {0};
    AUTO(free) char *hosts = xasprintf("n[0-%d]", sim.size - 1);
    struct error err;

    attrs_init(broker);
    env_set(&broker->attrs, "hostlist", hosts);
    env_set(&broker->attrs, "broker.mapping", "");
    strv_split(&settings,
               "broker.rc2_none=1 log-ring-size=1 rundir=/sim/run "
               "rundir-cleanup=0 local-uri=local:///sim/run/local",
               " ");
    strv_take(&settings, xasprintf("hostname=n%d", rank));
    strv_take(&settings, xasprintf("tbon.topo=kary:%d", sim.fanout));
    strv_take(&settings, xasprintf("tbon.timeout=%g", SIM_TIMEOUT_S));
    strv_take(&settings, xasprintf("broker.grace-period=%g", SIM_GRACE_S));
    strv_take(&settings, xasprintf("broker.quorum=%d", sim.quorum));
    if (sim.durable)
        strv_add(&settings, "statedir=/sim/state");
    for (size_t i = 0; i < settings.count; i++)
        if (attrs_assign(broker, settings.items[i], &err) < 0)
            sim_fail("%s", err.text);
}

static int set_up(struct broker *broker, int rank, struct error *err)
{
    AUTO(free) char *endpoint = xasprintf("tcp://%d", rank);

    set_attrs(broker, rank);
    broker->router = router_create(broker);
    broker->host = host_create(broker);
    if (!(broker->lifecycle = lifecycle_create(broker, err)) ||
        overlay_create(broker, rank, sim.size, err) < 0 ||
        (rank > 0 &&
         overlay_connect(broker->overlay, "parent", "shared", err) < 0) ||
        (tree_count_children(overlay_tree(broker->overlay)) > 0 &&
         overlay_listen_at(broker->overlay, endpoint, err) < 0) ||
        host_load(broker->host, err) < 0)
        return -1;
    return rank == 0 ? settings_start(broker, err) : 0;
}

/* A real one would be there already, and blocked until its parent answers. */
static void on_boot(struct ev_loop *loop, ev_timer *timer, int events)
{
    static char *const no_command[] = {NULL};
    struct machine *machine = timer->data;
    int rank = machine->rank;
    struct error err;

    if (rank > 0 && !sim_network_can_call(rank, (rank - 1) / sim.fanout)) {
        sim_after(loop, timer, sim_between(0.05, 1), on_boot, machine);
        return;
    }
    sim_trace("broker %d starts", rank);
    machine->started = sim.now;
    machine->stalled = false;
    machine->children = (struct children){0};
    machine->broker = (struct broker){
        .loop = sim_loop_create("broker", rank, on_ended, machine),
        .children = &machine->children,
        .config = config_empty(),
        .command = no_command,
        .on_its_own = true,
    };
    if (set_up(&machine->broker, rank, &err) < 0)
        sim_fail("broker %d cannot start: %s", rank, err.text);
    lifecycle_run(machine->broker.lifecycle);
}

/* Its memory is freed in good order, but only once nobody can hear it. */
void sim_broker_kill(int rank, double down_s)
{
    struct machine *machine = &machines[rank];

    if (!machine->broker.loop)
        return;
    sim_pipes_sever(machine->broker.loop);
    tear_down(machine, down_s);
}

void sim_broker_stop(int rank, double seconds)
{
    const double rest_of_start_s = 10; /* on a disk that stalls */
    struct machine *machine = &machines[rank];

    if (!machine->broker.loop)
        return;
    sim_loop_stop_until(machine->broker.loop, sim.now + seconds);
    machine->stalled |=
        sim.now + seconds + rest_of_start_s >=
        machine->started +
            attrs_duration(&machine->broker, "broker.phase-timeout");
}

void sim_nodes_boot(void)
{
    for (int rank = 0; rank < sim.size; rank++) {
        machines[rank] = (struct machine){rank};
        bool late = rank >= sim.quorum && sim_chance(0.3);
        double most_s = late ? fmin(sim.busy_s, SIM_TIMEOUT_S) : rank * 0.1;
        sim_after(sim.loop, &machines[rank].boot, sim_between(0, most_s),
                  on_boot, &machines[rank]);
    }
}

void sim_nodes_clear(void)
{
    for (int rank = 0; rank < sim.size; rank++)
        sim_broker_kill(rank, 0);
}
