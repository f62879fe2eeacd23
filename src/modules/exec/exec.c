/* exec.c - carries a job's orders down the tree, and merges its news on the way
 * up, so that each link carries one message however many nodes lie beyond it.
 * common/message/exec.h has the protocol. */
#include <uthash.h>

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"
#include "common/message/exec.h"
#include "modules/exec/questions.h"
#include "modules/exec/warm.h"

static const struct exec_result lost_result = {.code = 1};

/* The part of a job that is at or below this broker. */
struct run {
    struct exec_key key;
    struct idset ranks;
    bool whole; /* it is all of the job */
    /* The ranks that have yet to report each of three things. */
    struct idset starting, running, absent;
    struct exec_result result;
    json_int_t barrier; /* the one that the absent ranks have not reached */
    struct buffer barrier_data;
    int protocol;      /* of that barrier, once one rank has reached it */
    json_int_t doomed; /* the first barrier that a task has left unfinished */
    UT_hash_handle hh;
};

struct exec {
    struct module *module;
    int rank;
    struct warm *warm;
    bool has_graph;
    struct idset online;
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
    idset_clear(&run->absent);
    buffer_clear(&run->barrier_data);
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

/* May destroy run. */
static void fail_ranks(struct exec *exec, struct run *run,
                       const struct idset *ranks, const char *why)
{
    AUTO(free) char *hosts = name_hosts(exec, ranks);
    AUTO(free) char *note = xasprintf("node failure on %s: %s", hosts, why);

    module_send(exec->module,
                exec_exception(run->key, "node-failure", 0, note));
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
        fail_ranks(exec, run, &lost, "its broker is gone");
    else
        note_exit(exec, run, &lost, lost_result);
}

static void fail_here(struct exec *exec, struct run *run, const char *why)
{
    AUTO(idset) struct idset here = {0};

    idset_add(&here, exec->rank);
    fail_ranks(exec, run, &here, why);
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
    idset_assign(&run->absent, ranks);
    HASH_ADD(hh, exec->runs, key, sizeof(key), run);
    return run;
}

static int on_start(void *self, struct msg *msg, struct error *err)
{
    struct exec *exec = self;
    AUTO(idset) struct idset ranks = {0};
    struct exec_key key;
    int nnodes;

    if (exec_unpack_key(msg, &key, err) < 0 ||
        msg_unpack_idset(msg, "ranks", &ranks, err) < 0 ||
        msg_unpack(msg, err, "{s:i}", "nnodes", &nnodes) < 0)
        return -1;
    struct run *run = find_run(exec, key);
    if (!run)
        run = create_run(exec, key, &ranks, nnodes);

    bool no_shell =
        idset_has(&ranks, exec->rank) && warm_start(exec->warm, err) < 0;
    send_down(exec, msg, &ranks);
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

/* Sets *run to NULL for news that comes after the job has ended here. */
static int unpack_news(struct exec *exec, struct msg *msg, struct run **run,
                       struct idset *ranks, struct error *err)
{
    struct exec_key key;

    if (exec_unpack_key(msg, &key, err) < 0)
        return -1;
    *run = find_run(exec, key);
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
    if (idset_empty(&run->starting))
        module_send(exec->module, news(exec, run, "started", NULL));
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
static void pass_barrier(struct exec *exec, struct run *run)
{
    json_t *json = xpack("{s:I s:i}", "barrier", run->barrier++, "protocol",
                         run->protocol);
    AUTO(msg) struct msg *msg =
        run->whole ? exec_notice(RANK_ANY, "exec.release", run->key, json)
                   : news(exec, run, "barrier", json);

    msg_with_bulk(msg,
                  blob_create(run->barrier_data.data, run->barrier_data.size));
    buffer_clear(&run->barrier_data);
    idset_assign(&run->absent, &run->ranks);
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
    json_int_t barrier;
    struct run *run;
    int protocol;

    if (unpack_news(exec, msg, &run, &ranks, err) < 0 ||
        msg_unpack(msg, err, "{s:I s:i}", "barrier", &barrier, "protocol",
                   &protocol) < 0)
        return -1;
    if (!run || barrier != run->barrier ||
        !idset_has(&run->absent, idset_next(&ranks, IDSET_NONE)))
        return 0;
    if (idset_equal(&run->absent, &run->ranks))
        run->protocol = protocol;
    const char *problem =
        protocol != run->protocol ? EXEC_BARRIER_MIXED
        : run->barrier_data.size + blob_size(msg->bulk) > EXEC_BARRIER_MAX
            ? EXEC_BARRIER_TOO_LARGE
            : NULL;
    if (problem) {
        module_send(exec->module, exec_exception(run->key, "exec", 1, problem));
        return 0;
    }
    buffer_append(&run->barrier_data, blob_data(msg->bulk),
                  blob_size(msg->bulk));
    idset_subtract(&run->absent, &ranks);
    if (idset_empty(&run->absent))
        pass_barrier(exec, run);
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

static int on_online(void *self, struct msg *event, struct error *err)
{
    struct exec *exec = self;
    struct run *run, *next;

    if (msg_unpack_idset(event, "ranks", &exec->online, err) < 0)
        return -1;
    HASH_ITER (hh, exec->runs, run, next)
        give_up_on_lost(exec, run);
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
    idset_clear(&exec->online);
    free(exec);
}

static void *load(struct module *module, struct error *err)
{
    struct exec *exec = xcalloc(1, sizeof(*exec));

    exec->module = module;
    exec->rank = (int)module_rank(module);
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
