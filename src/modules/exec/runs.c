/* runs.c - merges a job's news on its way up the tree, so that each link
 * carries one message however many nodes lie beyond it. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/format/hostlist.h"
#include "modules/exec/state.h"

static const struct exec_result lost_result = {.code = 1};

struct run *runs_find(struct exec *exec, struct exec_key key)
{
    struct run *run;
    HASH_FIND(hh, exec->runs, &key, sizeof(key), run);
    return run;
}

struct run *runs_add(struct exec *exec, struct exec_key key,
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

void runs_remove(struct exec *exec, struct run *run)
{
    HASH_DEL(exec->runs, run);
    idset_clear(&run->ranks);
    idset_clear(&run->starting);
    idset_clear(&run->running);
    gatherings_clear(&run->barriers);
    free(run);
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

/* May remove the run. */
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
    runs_remove(exec, run);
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

/* dying: their tasks are known to be on their way out.  May remove the run. */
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

void runs_give_up_on_lost(struct exec *exec, struct run *run)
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

void runs_fail_here(struct exec *exec, struct run *run, const char *why)
{
    AUTO(idset) struct idset here = {0};

    idset_add(&here, exec->rank);
    fail_ranks(exec, run, &here, true, why);
}

/* Sets *run to NULL for news of an earlier round, or that comes after the job
 * has ended here. */
static int unpack_news(struct exec *exec, struct msg *msg, struct run **run,
                       struct idset *ranks, struct error *err)
{
    struct exec_key key;

    if (exec_unpack_key(msg, &key, err) < 0)
        return -1;
    *run = runs_find(exec, key);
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
        exec_send_down(exec, msg, &run->ranks);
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
    exec_send_down(exec, warning, &run->running);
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

const struct handler runs_handlers[] = {
    {"exec.started", on_started, HANDLER_INTERNAL},
    {"exec.barrier", on_barrier, HANDLER_INTERNAL},
    {"exec.departed", on_departed, HANDLER_INTERNAL},
    {"exec.exited", on_exited, HANDLER_INTERNAL},
    {0},
};
