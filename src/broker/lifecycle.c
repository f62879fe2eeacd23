#include "broker/lifecycle.h"

#include <signal.h>

#include "broker/attrs.h"
#include "broker/boot/launcher.h"
#include "broker/boot/slurm_job.h"
#include "broker/host.h"
#include "broker/log.h"
#include "broker/nest/parent.h"
#include "broker/overlay/overlay.h"
#include "broker/program.h"
#include "broker/router.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/base/text.h"

enum phase { INIT, QUORUM, RUN, CLEANUP, SHUTDOWN, FINALIZE, EXIT };

/* What the initial program gets after a hang-up, as a task does to stop. */
#define FAREWELL_S 5.0

struct lifecycle {
    struct broker *broker;
    struct module *module; /* once it is loaded */
    enum phase phase;
    double entered; /* on the steady clock */
    bool stopping;
    bool alone; /* it leaves, and its children are to find another parent */
    int exit_code;
    struct program program;
    struct signals signals;
    ev_prepare each_turn;
    ev_timer deadline;
    ev_timer grace; /* for rank 0 to act on a SIGTERM that all have had */
    ev_timer farewell;
    struct slurm_job *slurm_job;
    char awaited[256]; /* what the phase is waiting for */
};

static const int handled[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                              SIGUSR1, SIGUSR2, SIGALRM, 0};

static struct tree *tree_of(struct lifecycle *lifecycle)
{
    return overlay_tree(lifecycle->broker->overlay);
}

void lifecycle_say(const struct broker *broker, const char *text)
{
    AUTO(free) char *line = text_printable(text);

    if (broker->rank == 0)
        fprintf(stderr, "flux-broker: %s\n", line);
    else
        fprintf(stderr, "flux-broker[%u]: %s\n", broker->rank, line);
}

static void stop(struct lifecycle *lifecycle, int exit_code)
{
    if (lifecycle->exit_code == 0)
        lifecycle->exit_code = exit_code;
    if (!lifecycle->stopping)
        program_signal(&lifecycle->program, SIGTERM);
    lifecycle->stopping = true;
}

void lifecycle_stop(struct lifecycle *lifecycle)
{
    stop(lifecycle, 0);
}

void lifecycle_fail(struct lifecycle *lifecycle, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *why = xvasprintf(format, args);
    va_end(args);

    if (!lifecycle->stopping) {
        lifecycle_say(lifecycle->broker, why);
        stop(lifecycle, EXIT_FAILURE);
    }
}

void lifecycle_strand(struct lifecycle *lifecycle, const char *why)
{
    struct broker *broker = lifecycle->broker;

    if (lifecycle->stopping)
        return;
    broker->stranded = true;
    broker->restarting = broker->on_its_own;
    if (why)
        lifecycle_say(broker, why);
    stop(lifecycle, why ? EXIT_FAILURE : 0);
}

int lifecycle_hang_up(struct lifecycle *lifecycle, struct error *err)
{
    if (lifecycle->stopping)
        return fail(err, "the instance is already shutting down");
    lifecycle->stopping = true;
    program_signal(&lifecycle->program, SIGHUP);
    if (lifecycle->program.pid > 0)
        ev_timer_start(lifecycle->broker->loop, &lifecycle->farewell);
    return 0;
}

static void on_farewell_over(struct ev_loop *loop, ev_timer *farewell,
                             int events)
{
    stop(farewell->data, 128 + SIGHUP);
}

void lifecycle_set_expiration(struct broker *broker, double expiration)
{
    AUTO(free) char *text = xasprintf("%.17g", expiration);

    if (streq(text, env_get(&broker->attrs, "expiration")))
        return;
    env_set(&broker->attrs, "expiration", text);
    if (broker->lifecycle->module)
        module_send(broker->lifecycle->module,
                    msg_notice(0, "job-manager.expiration", NULL));
}

/* Notes what is awaited, and returns false: the phase is not over. */
static PRINTF(2) bool await(struct lifecycle *lifecycle, const char *format,
                            ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(lifecycle->awaited, sizeof(lifecycle->awaited), format, args);
    va_end(args);
    return false;
}

static bool modules_agree(struct lifecycle *lifecycle,
                          enum host_question question)
{
    const char *name = host_ask(lifecycle->broker->host, question);
    return !name || await(lifecycle, "the module %s", name);
}

static bool init_is_over(struct lifecycle *lifecycle)
{
    if (!overlay_has_joined(lifecycle->broker->overlay))
        return await(
            lifecycle, "an answer from the parent at %s",
            env_get(&lifecycle->broker->attrs, "tbon.parent-endpoint"));
    if (!slurm_job_is_settled(lifecycle->slurm_job))
        return await(lifecycle, "an answer from squeue");
    return modules_agree(lifecycle, HOST_READY);
}

static void begin_quorum(struct lifecycle *lifecycle)
{
    tree_set_ready(tree_of(lifecycle));
}

static bool quorum_is_over(struct lifecycle *lifecycle)
{
    AUTO(idset) struct idset missing = {0};
    enum health health = tree_health(tree_of(lifecycle));

    if (lifecycle->broker->rank > 0 || tree_has_reported(tree_of(lifecycle)))
        return true;
    idset_add_range(&missing, 0, (int)lifecycle->broker->size - 1);
    idset_subtract(&missing, tree_online(tree_of(lifecycle)));
    AUTO(free) char *ranks = idset_encode(&missing);
    if (health != HEALTH_DEGRADED || lifecycle->broker->on_its_own)
        return await(lifecycle, "the brokers of rank %s", ranks);
    lifecycle_fail(lifecycle, "a broker was lost during start-up");
    return true;
}

static void on_program_ended(void *arg, int exit_code)
{
    struct lifecycle *lifecycle = arg;

    log_printf(lifecycle->broker, LOG_INFO,
               "the initial program ended with status %d", exit_code);
    ev_timer_stop(lifecycle->broker->loop, &lifecycle->farewell);
    if (!lifecycle->stopping)
        parent_note_program_end(lifecycle->broker->parent);
    stop(lifecycle, exit_code);
}

static void begin_run(struct lifecycle *lifecycle)
{
    struct error err;

    parent_announce(lifecycle->broker->parent);
    if (!program_is_wanted(lifecycle->broker))
        return;
    lifecycle->program =
        (struct program){.ended = on_program_ended, .arg = lifecycle};
    if (program_start(&lifecycle->program, lifecycle->broker, &err) < 0) {
        lifecycle_say(lifecycle->broker, err.text);
        stop(lifecycle, process_spawn_exit_code(&err));
    }
}

static bool run_is_over(struct lifecycle *lifecycle)
{
    return lifecycle->stopping && !ev_is_active(&lifecycle->farewell);
}

static bool cleanup_is_over(struct lifecycle *lifecycle)
{
    return modules_agree(lifecycle, HOST_DRAINED);
}

static void begin_shutdown(struct lifecycle *lifecycle)
{
    if (!lifecycle->alone)
        tree_dismiss_children(tree_of(lifecycle), lifecycle->broker->stranded);
}

static bool shutdown_is_over(struct lifecycle *lifecycle)
{
    return lifecycle->alone || !tree_has_live_children(tree_of(lifecycle)) ||
           await(lifecycle, "the brokers below this one");
}

static bool finalize_is_over(struct lifecycle *lifecycle)
{
    return modules_agree(lifecycle, HOST_STOPPED);
}

static void begin_exit(struct lifecycle *lifecycle)
{
    ev_break(lifecycle->broker->loop, EVBREAK_ALL);
}

/* Every phase but RUN has a deadline.  A shutdown that is asked for before RUN
 * goes straight to CLEANUP. */
static const struct {
    const char *name;
    void (*begin)(struct lifecycle *lifecycle);
    bool (*is_over)(struct lifecycle *lifecycle);
} phases[] = {
    [INIT] = {"init", NULL, init_is_over},
    [QUORUM] = {"quorum", begin_quorum, quorum_is_over},
    [RUN] = {"run", begin_run, run_is_over},
    [CLEANUP] = {"cleanup", NULL, cleanup_is_over},
    [SHUTDOWN] = {"shutdown", begin_shutdown, shutdown_is_over},
    [FINALIZE] = {"finalize", NULL, finalize_is_over},
    [EXIT] = {"exit", begin_exit, NULL},
};

static void enter(struct lifecycle *lifecycle, enum phase phase)
{
    struct broker *broker = lifecycle->broker;

    lifecycle->phase = phase;
    lifecycle->entered = clock_steady();
    log_printf(broker, LOG_INFO, "entering the phase %s", phases[phase].name);
    ev_now_update(broker->loop);
    if (phase == RUN)
        ev_timer_stop(broker->loop, &lifecycle->deadline);
    else
        ev_timer_again(broker->loop, &lifecycle->deadline);
    if (phases[phase].begin)
        phases[phase].begin(lifecycle);
}

static bool advance(struct lifecycle *lifecycle)
{
    enum phase phase = lifecycle->phase;

    if (phase == EXIT)
        return false;
    bool over = phases[phase].is_over(lifecycle);
    if (lifecycle->stopping && phase < RUN)
        enter(lifecycle, CLEANUP);
    else if (over)
        enter(lifecycle, phase + 1);
    return lifecycle->phase != phase;
}

static void on_turn(struct ev_loop *loop, ev_prepare *each_turn, int events)
{
    struct lifecycle *lifecycle = each_turn->data;
    struct broker *broker = lifecycle->broker;

    do {
        router_drain(broker->router);
        overlay_announce(broker->overlay);
    } while (router_drain(broker->router) || advance(lifecycle) ||
             router_drain(broker->router));
}

static void on_deadline(struct ev_loop *loop, ev_timer *deadline, int events)
{
    struct lifecycle *lifecycle = deadline->data;
    struct broker *broker = lifecycle->broker;

    /* Hosts that are started one by one may take any time to boot. */
    if (lifecycle->phase == QUORUM && broker->on_its_own &&
        !attrs_was_assigned(broker, "broker.phase-timeout")) {
        log_printf(broker, LOG_ERR, "still waiting for %s", lifecycle->awaited);
        return;
    }
    AUTO(free) char *why =
        xasprintf("%s: gave up waiting for %s after %s (broker.phase-timeout)",
                  phases[lifecycle->phase].name, lifecycle->awaited,
                  env_get(&lifecycle->broker->attrs, "broker.phase-timeout"));

    lifecycle_say(lifecycle->broker, why);
    stop(lifecycle, EXIT_FAILURE);
    if (lifecycle->phase > RUN)
        enter(lifecycle, lifecycle->phase + 1);
}

static void on_grace_over(struct ev_loop *loop, ev_timer *grace, int events)
{
    stop(grace->data, 0);
}

/* A launcher that ends its job signals every broker.  Leaving at once would
 * look to the jobs and the initial program like the failure of this node. */
static void leave(struct lifecycle *lifecycle)
{
    struct broker *broker = lifecycle->broker;

    if (lifecycle->phase == RUN && launcher_signals_all()) {
        ev_timer_start(broker->loop, &lifecycle->grace);
        return;
    }
    overlay_give_up_joining(broker->overlay);
    broker->restarting = false;
    lifecycle->alone |= lifecycle->phase == RUN && !lifecycle->stopping;
    stop(lifecycle, 0);
}

/* A job's shell signals all of the job's brokers, each with its process group
 * unless that is the shell's own. */
static bool needs_no_more(struct lifecycle *lifecycle, int signum, pid_t shell)
{
    if (lifecycle->phase != RUN)
        return false;
    if (lifecycle->broker->rank > 0)
        return true;
    if (lifecycle->program.pid == 0)
        return signum == SIGUSR1 || signum == SIGUSR2;
    return getpgrp() != shell && program_has_had(&lifecycle->program, signum);
}

static void on_signal(void *arg, int signum, bool from_terminal)
{
    struct lifecycle *lifecycle = arg;
    pid_t sender = lifecycle->signals.sender;

    if (parent_take_signal(lifecycle->broker->parent, signum, sender) &&
        needs_no_more(lifecycle, signum, sender))
        return;
    if (lifecycle->broker->rank > 0) {
        /* What goes to the whole group is for rank 0 to act on. */
        if (signum == SIGTERM ||
            (signum == SIGINT && lifecycle->broker->on_its_own))
            leave(lifecycle);
    } else if (lifecycle->program.pid == 0) {
        /* With no program, SIGTERM is the usual end, as under systemd. */
        bool usual = signum == SIGTERM && !program_is_wanted(lifecycle->broker);
        if (!lifecycle->stopping)
            stop(lifecycle, usual ? 0 : 128 + signum);
    } else if (!from_terminal || signum == SIGHUP) {
        /* A key reaches the program itself; a hangup may reach only us. */
        program_signal(&lifecycle->program, signum);
    }
}

void lifecycle_block_signals(void)
{
    signals_block(handled);
    signals_block((int[]){SIGCHLD, SIGPIPE, SIGTTOU, SIGXFSZ, 0});
}

struct lifecycle *lifecycle_create(struct broker *broker, struct error *err)
{
    AUTO(free) struct lifecycle *lifecycle = xcalloc(1, sizeof(*lifecycle));

    lifecycle->broker = broker;
    ev_prepare_init(&lifecycle->each_turn, on_turn);
    ev_timer_init(&lifecycle->deadline, on_deadline, 0,
                  attrs_duration(broker, "broker.phase-timeout"));
    ev_timer_init(&lifecycle->grace, on_grace_over, lifecycle->deadline.repeat,
                  0);
    ev_timer_init(&lifecycle->farewell, on_farewell_over, FAREWELL_S, 0);
    lifecycle->each_turn.data = lifecycle->deadline.data =
        lifecycle->farewell.data = lifecycle->grace.data = lifecycle;
    if (signals_start(&lifecycle->signals, broker->loop, handled, on_signal,
                      lifecycle, err) < 0)
        return NULL;
    return STEAL(lifecycle);
}

int lifecycle_run(struct lifecycle *lifecycle)
{
    struct broker *broker = lifecycle->broker;

    enter(lifecycle, INIT);
    lifecycle->slurm_job = slurm_job_follow(broker);
    ev_prepare_start(broker->loop, &lifecycle->each_turn);
    ev_run(broker->loop, 0);
    slurm_job_destroy(lifecycle->slurm_job);
    if (lifecycle->program.pid > 0) /* it outlasted a failure; it is a stray */
        children_unwatch(broker->children, lifecycle->program.pid);
    return lifecycle->exit_code;
}

void lifecycle_destroy(struct lifecycle *lifecycle)
{
    if (!lifecycle)
        return;
    struct ev_loop *loop = lifecycle->broker->loop;
    ev_prepare_stop(loop, &lifecycle->each_turn);
    ev_timer_stop(loop, &lifecycle->deadline);
    ev_timer_stop(loop, &lifecycle->grace);
    ev_timer_stop(loop, &lifecycle->farewell);
    signals_stop(&lifecycle->signals, loop);
    free(lifecycle);
}

/* state-machine.get: the phase, and how long it has lasted. */
static int on_get(void *self, struct msg *request, struct error *err)
{
    const struct lifecycle *lifecycle = module_broker(self)->lifecycle;

    return module_respond(self, request,
                          xpack("{s:s s:f}", "state",
                                phases[lifecycle->phase].name, "duration",
                                clock_steady() - lifecycle->entered));
}

static void *load(struct module *module, struct error *err)
{
    return module_broker(module)->lifecycle->module = module;
}

const struct module_type lifecycle_service = {
    .name = "state-machine",
    .load = load,
    .handlers = (const struct handler[]){{"state-machine.get", on_get}, {0}},
};
