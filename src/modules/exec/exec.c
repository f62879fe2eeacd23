/* exec.c - carries a job's orders down the tree, and merges its news on the way
 * up, so that each link carries one message however many nodes lie beyond it.
 * common/message/exec.h has the protocol. */
#include <sys/param.h>
#include <uthash.h>

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"
#include "common/message/exec.h"
#include "modules/exec/gathering.h"
#include "modules/exec/questions.h"
#include "modules/exec/warm.h"

enum { PULSES_A_TIMEOUT = 10 };

static const struct exec_result lost_result = {.code = 1};

/* The part of a job that is at or below this broker. */
struct run {
    struct exec_key key;
    struct idset ranks;
    bool whole;                     /* it is all of the job */
    json_int_t sequence, round;     /* of its latest start */
    struct idset starting, running; /* the ranks that have yet to report each */
    double started;                 /* when the last did, in a later round */
    struct exec_result result;
    struct gatherings barriers;
    json_int_t doomed; /* the first barrier that a task has left unfinished */
    UT_hash_handle hh;
};

struct exec {
    struct module *module;
    int rank;
    struct warm *warm;
    bool has_graph;
    bool
        synced; /* until it is, our shell gets no start: each will come again */
    bool drowsy;           /* a sync may be as old as the starts behind it */
    json_int_t last_start; /* its sequence */
    struct idset online, dead;
    ev_timer pulse; /* on rank 0, while there are runs */
    struct run *runs;
    struct questions *questions;
};

static struct run *find_run(struct exec *exec, struct exec_key key)
{
    struct run *run;
    HASH_FIND(hh, exec->runs, &key, sizeof(key), run);
    return run;
}

static void destroy_run(struct exec *exec, struct run *run)
{
    HASH_DEL(exec->runs, run);
    idset_clear(&run->ranks);
    idset_clear(&run->starting);
    idset_clear(&run->running);
    gatherings_clear(&run->barriers);
    free(run);
}

static void send_down(struct exec *exec, struct msg *msg,
                      const struct idset *ranks)
{
    module_fan_out(exec->module, msg, ranks);
    if (idset_has(ranks, exec->rank))
        warm_send(exec->warm, msg);
}

/* Takes json.  At the top of the tree, the news is for the jobs module. */
static struct msg *news(struct exec *exec, const struct run *run,
                        const char *what, json_t *json)
{
    AUTO(free) char *topic =
        xasprintf("%sexec.%s", exec->rank == 0 ? "job-" : "", what);
    struct msg *msg = exec_notice(exec->rank, topic, run->key, json);

    json_object_set_new(msg->json, "ranks", idset_to_json(&run->ranks));
    if (run->round)
        json_object_set_new(msg->json, "round", json_integer(run->round));
    if (exec->rank > 0)
        msg->flags |= MSG_UPSTREAM;
    return msg;
}

/* May destroy run. */
static void note_exit(struct exec *exec, struct run *run,
                      const struct idset *ranks, struct exec_result result)
{
    int before = idset_count(&run->running);

    if (idset_has(ranks, exec->rank))
        questions_refuse(exec->questions, run->key);
    idset_subtract(&run->running, ranks);
    if (idset_count(&run->running) < before) /* or it is a repeat */
        exec_result_merge(&run->result, result);
    if (!idset_empty(&run->running))
        return;
    module_send(exec->module,
                news(exec, run, "exited", exec_result_encode(run->result)));
    destroy_run(exec, run);
}

static char *name_hosts(struct exec *exec, const struct idset *ranks)
{
    AUTO(strv) struct strv all = {0}, some = {0};
    AUTO(free) char *numbers = idset_encode(ranks);

    hostlist_decode(&all, module_attr(exec->module, "hostlist"), NULL);
    IDSET_FOREACH (rank, ranks)
        if ((size_t)rank < all.count)
            strv_add(&some, all.items[rank]);
    AUTO(free) char *hosts = hostlist_encode(some.items, some.count);
    return xasprintf("%s (rank %s)", hosts, numbers);
}

/* dying: their tasks are known to be on their way out.  May destroy run. */
static void fail_ranks(struct exec *exec, struct run *run,
                       const struct idset *ranks, bool dying, const char *why)
{
    AUTO(free) char *hosts = name_hosts(exec, ranks);
    AUTO(free) char *note = xasprintf("node failure on %s: %s", hosts, why);
    struct msg *exception = exec_exception(run->key, "node-failure", 0, note);

    json_object_update_new(
        exception->json,
        xpack("{s:o s:b}", "lost", idset_to_json(ranks), "dying", dying));
    module_send(exec->module, exception);
    note_exit(exec, run, ranks, lost_result);
}

/* Nobody will report for ranks that are lost.  May destroy run. */
static void give_up_on_lost(struct exec *exec, struct run *run)
{
    AUTO(idset) struct idset lost = {0};

    idset_assign(&lost, &run->running);
    idset_subtract(&lost, &exec->online);
    if (idset_empty(&lost))
        return;
    if (exec->rank == 0)
        fail_ranks(exec, run, &lost,
                   idset_count_common(&lost, &exec->dead) == idset_count(&lost),
                   "its broker is gone");
    else
        note_exit(exec, run, &lost, lost_result);
}

static void fail_here(struct exec *exec, struct run *run, const char *why)
{
    AUTO(idset) struct idset here = {0};

    idset_add(&here, exec->rank);
    fail_ranks(exec, run, &here, true, why);
}

static void on_warm_died(void *arg, const char *how)
{
    struct exec *exec = arg;
    AUTO(free) char *why = xasprintf("the warm shell %s", how);
    struct run *run, *next;

    module_log(exec->module, LOG_ERR, "%s", why);
    HASH_ITER (hh, exec->runs, run, next)
        if (idset_has(&run->running, exec->rank))
            fail_here(exec, run, why);
}

static struct run *create_run(struct exec *exec, struct exec_key key,
                              const struct idset *ranks, int nnodes)
{
    struct run *run = xcalloc(1, sizeof(*run));

    run->key = key;
    run->doomed = INT64_MAX;
    run->whole = idset_count(ranks) == nnodes;
    idset_assign(&run->ranks, ranks);
    idset_assign(&run->starting, ranks);
    idset_assign(&run->running, ranks);
    HASH_ADD(hh, exec->runs, key, sizeof(key), run);
    return run;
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
    struct run *run = find_run(exec, key);
    if (run) /* its ranks may have changed, and all will report again */
        destroy_run(exec, run);
    run = create_run(exec, key, &ranks, nnodes);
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
        fail_here(exec, run, err->text);
    if ((run = find_run(exec, key)))
        give_up_on_lost(exec, run);
    return 0;
}

static int on_order(void *self, struct msg *msg, struct error *err)
{
    AUTO(idset) struct idset ranks = {0};

    if (msg_unpack_idset(msg, "ranks", &ranks, err) < 0)
        return -1;
    send_down(self, msg, &ranks);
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
        destroy_run(exec, run);
    }
    send_down(exec, msg, &ranks);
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

/* Sets *run to NULL for news of an earlier round, or that comes after the job
 * has ended here. */
static int unpack_news(struct exec *exec, struct msg *msg, struct run **run,
                       struct idset *ranks, struct error *err)
{
    struct exec_key key;

    if (exec_unpack_key(msg, &key, err) < 0)
        return -1;
    *run = find_run(exec, key);
    if (*run && (*run)->round != exec_round(msg))
        *run = NULL;
    return msg_unpack_idset(msg, "ranks", ranks, err);
}

static int on_started(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset ranks = {0};
    struct run *run;

    if (unpack_news(exec, msg, &run, &ranks, err) < 0)
        return -1;
    if (!run || idset_empty(&run->starting))
        return 0;
    idset_subtract(&run->starting, &ranks);
    run->started =
        MAX(run->started,
            json_number_value(json_object_get(msg_json(msg), "time")));
    if (idset_empty(&run->starting))
        module_send(
            exec->module,
            news(exec, run, "started",
                 run->round ? xpack("{s:f}", "time", run->started) : NULL));
    return 0;
}

static int on_exited(void *self, struct msg *msg, struct error *err)
{
    AUTO(idset) struct idset ranks = {0};
    struct exec_result result;
    struct run *run;

    if (unpack_news(self, msg, &run, &ranks, err) < 0 ||
        exec_result_decode(&result, msg, err) < 0)
        return -1;
    if (run)
        note_exit(self, run, &ranks, result);
    return 0;
}

/* The lowest broker that has the whole job below it ends the barrier. */
static void pass_barrier(struct exec *exec, struct run *run,
                         const struct gathering *full)
{
    json_t *json = xpack("{s:I s:i}", "barrier", full->barrier, "protocol",
                         full->protocol);
    AUTO(msg) struct msg *msg =
        run->whole ? exec_notice(RANK_ANY, "exec.release", run->key, json)
                   : news(exec, run, "barrier", json);

    msg_with_bulk(msg, blob_create(full->data.data, full->data.size));
    gatherings_pass(&run->barriers, full->barrier);
    if (run->whole)
        send_down(exec, msg, &run->ranks);
    else
        module_send(exec->module, STEAL(msg));
}

/* Only the shells know when a task enters a barrier, so all must hear. */
static int on_departed(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset ranks = {0};
    json_int_t barrier;
    struct run *run;

    if (unpack_news(exec, msg, &run, &ranks, err) < 0 ||
        msg_unpack(msg, err, "{s:I}", "barrier", &barrier) < 0)
        return -1;
    if (!run || barrier >= run->doomed)
        return 0;
    run->doomed = barrier;
    if (!run->whole) {
        module_send(exec->module,
                    news(exec, run, "departed", json_copy(msg->json)));
        return 0;
    }
    AUTO(msg) struct msg *warning =
        exec_notice(RANK_ANY, "exec.warn", run->key, json_copy(msg->json));
    send_down(exec, warning, &run->running);
    return 0;
}

static int on_barrier(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset ranks = {0};
    const struct gathering *full;
    struct run *run;

    if (unpack_news(exec, msg, &run, &ranks, err) < 0)
        return -1;
    if (!run)
        return 0;
    if (gatherings_add(&run->barriers, &run->ranks, &ranks, msg, &full, err) <
        0)
        module_send(exec->module,
                    exec_exception(run->key, "exec", 1, err->text));
    else if (full)
        pass_barrier(exec, run, full);
    return 0;
}

static int on_ask(void *self, struct msg *request, struct error *err)
{
    struct exec *exec = self;
    struct exec_key key;

    if (exec_unpack_key(request, &key, err) < 0)
        return -1;
    const struct run *run = find_run(exec, key);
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

/* A run whose ranks have all left our subtree gets no further start from here.
 */
static void forget_moved(struct exec *exec, const struct idset *joined)
{
    const struct idset *reach = module_reach(exec->module);
    struct run *run, *next;

    HASH_ITER (hh, exec->runs, run, next)
        if (idset_count_common(&run->ranks, joined) > 0 &&
            idset_count_common(&run->ranks, reach) == 0)
            destroy_run(exec, run);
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
        give_up_on_lost(exec, run);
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
        destroy_run(exec, exec->runs);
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
            {"exec.started", on_started, HANDLER_INTERNAL},
            {"exec.barrier", on_barrier, HANDLER_INTERNAL},
            {"exec.departed", on_departed, HANDLER_INTERNAL},
            {"exec.exited", on_exited, HANDLER_INTERNAL},
            {EVENT_ONLINE, on_online, HANDLER_EVENT | HANDLER_INTERNAL},
            {0},
        },
};
