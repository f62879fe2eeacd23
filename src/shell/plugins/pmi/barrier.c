/* barrier.c - carries PMI barriers and PMIx fences across the tree, and knows
 * which tasks they wait for.
 *
 * Every task enters the same barriers in the same order, so a count for each
 * says it all.  A task that is behind is awaited; and once one has gone, nobody
 * may enter a barrier that it has not finished. */
#include <sys/param.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/process.h"
#include "shell/plugins/pmi/world.h"

/* This shell's part in a barrier. */
struct exchange {
    enum protocol protocol;
    struct blob *data;
    release_fn *callback;
    void *arg;
    struct exchange *next;
};

struct barriers {
    struct shell *shell;
    json_int_t *entered;    /* by each task here */
    json_int_t latest;      /* the most of those */
    int at_latest;          /* how many tasks have that count */
    enum protocol protocol; /* of the latest */

    struct exchange *exchanges; /* the first has been sent */
    json_int_t released;

    /* The first barrier, counted from 0, that can never finish; and why. */
    json_int_t doomed;
    char *note;
    int code;
};

static void check_for_deadlock(struct barriers *barriers)
{
    if (!barriers->note || barriers->latest <= barriers->doomed)
        return;
    AUTO(free) char *note = STEAL(barriers->note);
    shell_fail(barriers->shell, barriers->code, "%s", note);
}

void barrier_enter(struct world *world, int local_id, enum protocol protocol)
{
    struct barriers *barriers = world->barriers;
    json_int_t count = ++barriers->entered[local_id];

    if (count > barriers->latest) {
        barriers->latest = count;
        barriers->at_latest = 0;
        barriers->protocol = protocol;
    }
    if (count == barriers->latest && protocol != barriers->protocol)
        shell_fail(world->shell, 1, EXEC_BARRIER_MIXED);
    barriers->at_latest += count == barriers->latest;
    check_for_deadlock(barriers);
}

static void send_first(struct barriers *barriers)
{
    struct shell *shell = barriers->shell;
    struct exchange *first = barriers->exchanges;

    if (first->data->size > EXEC_BARRIER_MAX) {
        shell_fail(shell, 1, EXEC_BARRIER_TOO_LARGE);
        return;
    }
    json_t *json = xpack("{s:I s:i}", "barrier", barriers->released, "protocol",
                         first->protocol);
    shell_send(shell, msg_with_bulk(exec_news(shell->node->rank, shell->key,
                                              "exec.barrier", json),
                                    STEAL(first->data)));
}

void barrier_exchange(struct world *world, enum protocol protocol,
                      struct blob *data, release_fn *callback, void *arg)
{
    struct barriers *barriers = world->barriers;
    struct exchange *exchange = xmalloc(sizeof(*exchange));

    *exchange = (struct exchange){protocol, data, callback, arg};
    LL_APPEND(barriers->exchanges, exchange);
    if (barriers->exchanges == exchange)
        send_first(barriers);
}

static int receive_release(const struct hook_call *call, struct error *err)
{
    struct barriers *barriers = call->state;
    json_int_t barrier;

    if (msg_unpack(call->msg, err, "{s:I}", "barrier", &barrier) < 0)
        return -1;
    if (!barriers->exchanges || barrier != barriers->released)
        return 0;
    AUTO(free) struct exchange *done = barriers->exchanges;
    barriers->released++;
    if ((barriers->exchanges = done->next))
        send_first(barriers);
    done->callback(done->arg, call->msg->bulk);
    return 0;
}

static void doom(struct barriers *barriers, json_int_t barrier,
                 const char *note, int code)
{
    free(barriers->note);
    barriers->doomed = barrier;
    barriers->note = xstrdup(note);
    barriers->code = code;
    check_for_deadlock(barriers);
}

static int receive_warning(const struct hook_call *call, struct error *err)
{
    struct barriers *barriers = call->state;
    json_int_t barrier;
    const char *note;
    int code;

    if (msg_unpack(call->msg, err, "{s:I s:s s:i}", "barrier", &barrier, "note",
                   &note, "code", &code) < 0)
        return -1;
    if (barrier < barriers->doomed)
        doom(barriers, barrier, note, code);
    return 0;
}

static void depart(struct barriers *barriers, const struct task *task)
{
    struct shell *shell = barriers->shell;
    json_int_t finished =
        shell->rset.count > 1
            ? barriers->released
            : barriers->latest - (barriers->at_latest < shell->ntasks);
    json_int_t barrier = MIN(barriers->entered[task->local_id], finished);

    if (barrier >= barriers->doomed || shell->taskmap.ntasks == 1)
        return;
    AUTO(free) char *name = shell_name_task(shell, task->rank);
    AUTO(free) char *how = process_describe_end(task->wait_status);
    AUTO(free) char *note = xasprintf(
        "%s %s, so the PMI barrier that others are in can never finish", name,
        how);
    int code = MAX(process_exit_code(task->wait_status), 1);

    doom(barriers, barrier, note, code);
    if (shell->rset.count > 1)
        shell_send(shell,
                   exec_news(shell->node->rank, shell->key, "exec.departed",
                             xpack("{s:I s:s s:i}", "barrier", barrier, "note",
                                   note, "code", code)));
}

static int exit_task(const struct hook_call *call, struct error *err)
{
    if (call->shell->world->protocols && !call->task->lingers)
        depart(call->state, call->task);
    return 0;
}

static int finish(const struct hook_call *call, struct error *err)
{
    for (int i = 0; i < call->shell->ntasks; i++)
        if (call->shell->tasks[i].lingers)
            depart(call->state, &call->shell->tasks[i]);
    return 0;
}

static int answer(const struct hook_call *call, struct error *err)
{
    const struct barriers *barriers = call->state;
    struct shell *shell = call->shell;
    AUTO(idset) struct idset tasks = {0}, behind = {0};

    for (int i = 0; barriers->entered && i < shell->ntasks; i++) {
        idset_add(&tasks, shell->tasks[i].rank);
        if (barriers->entered[i] < barriers->latest)
            idset_add(&behind, shell->tasks[i].rank);
    }
    shell_answer(shell, call->msg,
                 xpack("{s:I s:o s:o}", "barrier", barriers->latest, "tasks",
                       idset_to_json(&tasks), "behind",
                       idset_to_json(&behind)));
    return 0;
}

static int init(const struct hook_call *call, struct error *err)
{
    struct barriers *barriers = call->state;
    struct shell *shell = call->shell;

    *barriers = (struct barriers){
        shell, xcalloc(shell->ntasks, sizeof(*barriers->entered)),
        .at_latest = shell->ntasks, .doomed = INT64_MAX};
    shell->world->barriers = barriers;
    return 0;
}

static int clear(const struct hook_call *call, struct error *err)
{
    struct barriers *barriers = call->state;

    for (struct exchange *first; (first = barriers->exchanges); free(first)) {
        barriers->exchanges = first->next;
        blob_unref(first->data);
    }
    free(barriers->entered);
    free(barriers->note);
    return 0;
}

const struct plugin barrier_plugin = {
    .state_size = sizeof(struct barriers),
    .hooks = {[STAGE_INIT] = init,
              [STAGE_TASK_EXIT] = exit_task,
              [STAGE_FINISH] = finish,
              [STAGE_EXIT] = clear},
    .receives = {{"exec.release", receive_release},
                 {"exec.warn", receive_warning},
                 {"ask.barrier", answer}},
};
