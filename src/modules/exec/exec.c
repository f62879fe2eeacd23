/* exec.c - carries a job's orders down the tree to its shells.  runs.c has the
 * way back, and common/message/exec.h the protocol. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "modules/exec/state.h"
#include "modules/exec/warm.h"

enum { PULSES_A_TIMEOUT = 10 };

void exec_send_down(struct exec *exec, struct msg *msg,
                    const struct idset *ranks)
{
    module_fan_out(exec->module, msg, ranks);
    if (idset_has(ranks, exec->rank))
        warm_send(exec->warm, msg);
}

static void on_warm_died(void *arg, const char *how)
{
    struct exec *exec = arg;
    AUTO(free) char *why = xasprintf("the warm shell %s", how);
    struct run *run, *next;

    module_log(exec->module, LOG_ERR, "%s", why);
    HASH_ITER (hh, exec->runs, run, next)
        if (idset_has(&run->running, exec->rank))
            runs_fail_here(exec, run, why);
}

static int on_start(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset ranks = {0};
    struct exec_key key;
    json_int_t sequence, round = 0;
    int nnodes;

    if (exec_unpack_key(msg, &key, err) < 0 ||
        msg_unpack_idset(msg, "ranks", &ranks, err) < 0 ||
        msg_unpack(msg, err, "{s:i s:I s?I}", "nnodes", &nnodes, "sequence",
                   &sequence, "round", &round) < 0)
        return -1;
    /* A late copy may outlive its run, and the shell that it has been to. */
    if (sequence <= exec->last_start)
        return 0;
    exec->last_start = sequence;
    struct run *run = runs_find(exec, key);
    if (run) /* its ranks may have changed, and all will report again */
        runs_remove(exec, run);
    run = runs_add(exec, key, &ranks, nnodes);
    run->sequence = sequence;
    run->round = round;
    if (!ev_is_active(&exec->pulse))
        ev_timer_again(module_loop(exec->module), &exec->pulse);

    bool no_shell =
        idset_has(&ranks, exec->rank) && warm_start(exec->warm, err) < 0;
    module_fan_out(exec->module, msg, &ranks);
    if (idset_has(&ranks, exec->rank) && exec->synced)
        warm_send(exec->warm, msg);
    if (no_shell)
        runs_fail_here(exec, run, err->text);
    if ((run = runs_find(exec, key)))
        runs_give_up_on_lost(exec, run);
    return 0;
}

static int on_order(void *self, struct msg *msg, struct error *err)
{
    AUTO(idset) struct idset ranks = {0};

    if (msg_unpack_idset(msg, "ranks", &ranks, err) < 0)
        return -1;
    exec_send_down(self, msg, &ranks);
    return 0;
}

static int on_sync(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset ranks = {0};

    if (msg_unpack_idset(msg, "ranks", &ranks, err) < 0)
        return -1;
    module_fan_out(exec->module, msg, &ranks);
    if (idset_has(&ranks, exec->rank)) {
        exec->synced = !exec->drowsy;
        warm_sync(exec->warm, msg);
    }
    return 0;
}

/* A start that has waited for us may be of an attempt that is long given up. */
static int on_overslept(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;

    exec->synced = false;
    exec->drowsy = json_is_true(json_object_get(msg_json(msg), "drowsy"));
    return 0;
}

/* A run on any of these ranks that has had no start since is one that rank 0
 * has given up.  Others get none, even if this broker is among the ranks. */
static int on_prune(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset ranks = {0};
    struct run *run, *next;
    json_int_t sequence;

    if (msg_unpack_idset(msg, "ranks", &ranks, err) < 0 ||
        msg_unpack(msg, err, "{s:I}", "sequence", &sequence) < 0)
        return -1;
    HASH_ITER (hh, exec->runs, run, next) {
        if (run->sequence > sequence ||
            idset_count_common(&run->ranks, &ranks) == 0)
            continue;
        questions_refuse(exec->questions, run->key);
        runs_remove(exec, run);
    }
    exec_send_down(exec, msg, &ranks);
    return 0;
}

static void on_pulse_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct exec *exec = timer->data;
    AUTO(idset) struct idset busy = {0};
    AUTO(msg) struct msg *pulse = msg_notice(0, "exec.pulse", json_object());

    for (const struct run *run = exec->runs; run; run = run->hh.next)
        idset_unite(&busy, &run->ranks);
    module_fan_out(exec->module, pulse, &busy);
    if (!exec->runs)
        ev_timer_stop(loop, timer);
}

static int on_ask(void *self, struct msg *request, struct error *err)
{
    struct exec *exec = self;
    struct exec_key key;

    if (exec_unpack_key(request, &key, err) < 0)
        return -1;
    const struct run *run = runs_find(exec, key);
    if (!run || !idset_has(&run->running, exec->rank))
        return fail_code(err, ENOENT, QUESTIONS_TOO_LATE);
    AUTO(msg) struct msg *order =
        questions_add(exec->questions, key, request, err);
    if (!order)
        return -1;
    warm_send(exec->warm, order);
    return 0;
}

static int on_answer(void *self, struct msg *msg, struct error *err)
{
    return questions_answer(((struct exec *)self)->questions, msg, err);
}

/* A run whose ranks have all left our subtree gets no further start here. */
static void forget_moved(struct exec *exec, const struct idset *joined)
{
    const struct idset *reach = module_reach(exec->module);
    struct run *run, *next;

    HASH_ITER (hh, exec->runs, run, next)
        if (idset_count_common(&run->ranks, joined) > 0 &&
            idset_count_common(&run->ranks, reach) == 0)
            runs_remove(exec, run);
}

static int on_online(void *self, struct msg *event, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset joined = {0};
    struct run *run, *next;

    if (msg_unpack_idset(event, "ranks", &exec->online, err) < 0 ||
        msg_unpack_idset(event, "joined", &joined, err) < 0 ||
        msg_unpack_idset(event, "dead", &exec->dead, err) < 0)
        return -1;
    HASH_ITER (hh, exec->runs, run, next)
        runs_give_up_on_lost(exec, run);
    forget_moved(exec, &joined);
    return 0;
}

static void on_graph(void *arg, struct msg *response)
{
    struct exec *exec = arg;
    struct error err;
    json_t *graph;

    if (msg_unpack(response, &err, "{s:o}", "graph", &graph) < 0) {
        module_fail(exec->module, &err);
        return;
    }
    warm_set_graph(exec->warm, graph);
    exec->has_graph = true;
}

static void unload(void *self)
{
    struct exec *exec = self;

    while (exec->runs)
        runs_remove(exec, exec->runs);
    warm_destroy(exec->warm);
    questions_destroy(exec->questions);
    ev_timer_stop(module_loop(exec->module), &exec->pulse);
    idset_clear(&exec->online);
    idset_clear(&exec->dead);
    free(exec);
}

static void *load(struct module *module, struct error *err)
{
    struct exec *exec = xcalloc(1, sizeof(*exec));

    exec->module = module;
    exec->rank = (int)module_rank(module);
    ev_init(&exec->pulse, on_pulse_due);
    exec->pulse.data = exec;
    if (exec->rank == 0 && module_size(module) > 1)
        exec->pulse.repeat = MIN(module_duration(module, "tbon.timeout"), 1e9) /
                             PULSES_A_TIMEOUT;
    exec->questions = questions_create(module);
    exec->warm = warm_create(module, on_warm_died, exec);
    if (warm_start(exec->warm, err) < 0) {
        unload(exec);
        return NULL;
    }
    module_call(module, msg_request(exec->rank, "resource.graph", NULL),
                on_graph, exec);
    return exec;
}

static bool ready(void *self)
{
    return ((struct exec *)self)->has_graph;
}

static bool stopped(void *self)
{
    return warm_stop(((struct exec *)self)->warm);
}

const struct module_type exec_module = {
    .name = "exec",
    .load = load,
    .unload = unload,
    .ready = ready,
    .stopped = stopped,
    .handlers =
        (const struct handler[]){
            {"exec.start", on_start, HANDLER_INTERNAL},
            {"exec.sync", on_sync, HANDLER_INTERNAL},
            {NOTICE_OVERSLEPT, on_overslept, HANDLER_INTERNAL},
            {"exec.prune", on_prune, HANDLER_INTERNAL},
            {"exec.pulse", on_order, HANDLER_INTERNAL},
            {"exec.stored", on_order, HANDLER_INTERNAL},
            {"exec.signal", on_order, HANDLER_INTERNAL},
            {"exec.stop", on_order, HANDLER_INTERNAL},
            {"exec.expiration", on_order, HANDLER_INTERNAL},
            {"exec.input", on_order, HANDLER_INTERNAL},
            {"exec.resize", on_order, HANDLER_INTERNAL},
            {"exec.credit", on_order, HANDLER_INTERNAL},
            {"exec.write", on_order, HANDLER_INTERNAL},
            {"exec.written", on_order, HANDLER_INTERNAL},
            {"exec.release", on_order, HANDLER_INTERNAL},
            {"exec.warn", on_order, HANDLER_INTERNAL},
            {"exec.ask", on_ask},
            {"exec.answer", on_answer, HANDLER_INTERNAL},
            {"exec.forget", on_order, HANDLER_INTERNAL},
            {EVENT_ONLINE, on_online, HANDLER_EVENT | HANDLER_INTERNAL},
            {0},
        },
    .parts = {runs_handlers},
};
