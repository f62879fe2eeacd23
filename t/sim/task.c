/* task.c - a job's shell on one node, with its one task.  That writes numbered
 * lines as its credit allows, perhaps with a barrier after each.
 *
 * What is alive is known only here, so two promises are checked here too: no
 * two attempts of a job overlap, and no core has two owners. */
#include <signal.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/format/output.h"
#include "common/format/rset.h"
#include "shell/ledger.h"
#include "sim.h"

struct sim_task {
    struct ev_loop *loop;
    struct entry *entry;
    struct exec_key key;
    struct sim_job *job;
    int rank, index;
    struct idset cores;
    enum { STARTING, WORKING, BLOCKED, IN_BARRIER, STOPPING, KILLED } state;
    int lines;
    json_int_t sent, credit;
    ev_timer timer;
    struct sim_task *prev, *next;
};

static struct sim_task *tasks;

/* Small, so that a few lines meet all that megabytes would. */
int64_t exec_output_window(int nnodes)
{
    return 6 << 10;
}

static void destroy(struct sim_task *task)
{
    ev_timer_stop(task->loop, &task->timer);
    DL_DELETE(tasks, task);
    idset_clear(&task->cores);
    free(task);
}

/* Takes msg. */
static void say(struct sim_task *task, struct msg *msg)
{
    ledger_hear(task->entry, msg, ev_now(task->loop));
    msg_unref(msg);
}

static void finish(struct sim_task *task, int code)
{
    sim_trace("job %d, attempt %lld, ends on rank %d with %d",
              task->job->number, task->key.attempt, task->rank, code);
    if (code == 0)
        task->job->attempts[task->key.attempt].succeeded |= 1U << task->rank;
    ledger_conclude(task->entry, (struct exec_result){code},
                    ev_now(task->loop));
    destroy(task);
}

static void write_line(struct sim_task *task)
{
    AUTO(free) char *line =
        xasprintf(SIM_LINE_FORMAT "%*s\n", (int)task->key.attempt, task->rank,
                  task->lines++, task->job->line_bytes, "");
    struct blob *bytes = output_record_encode(&(struct output_record){
        OUTPUT_STDOUT, task->index, 0, ev_now(task->loop), line, strlen(line)});
    struct msg *notice = exec_notice(
        0, "job-exec.output", task->key,
        xpack("{s:i s:I}", "shell", task->index, "offset", task->sent));

    task->sent += (json_int_t)bytes->size;
    say(task, msg_with_bulk(notice, bytes));
}

/* Its data is one byte: its rank. */
static void enter_barrier(struct sim_task *task)
{
    json_t *json =
        xpack("{s:i s:i}", "barrier", task->lines - 1, "protocol", 1);

    task->state = IN_BARRIER;
    say(task,
        msg_with_bulk(exec_news(task->rank, task->key, "exec.barrier", json),
                      blob_create(&(char){(char)task->rank}, 1)));
}

static sim_timer_fn on_timer;

static void work_on(struct sim_task *task)
{
    task->state = WORKING;
    sim_after(task->loop, &task->timer, sim_between(0, task->job->pause_s),
              on_timer, task);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct sim_task *task = timer->data;
    const struct sim_job *job = task->job;

    if (task->state == STARTING) {
        say(task, exec_news(task->rank, task->key, "exec.started", NULL));
        work_on(task);
    } else if (task->state == KILLED) {
        say(task, exec_exception(task->key, "exec", 0, "its shell was killed"));
        finish(task, 128 + SIGKILL);
    } else if (task->state == STOPPING) {
        finish(task, 128 + SIGTERM);
    } else if (task->lines == job->lines) {
        finish(task, task->index == 0 && task->key.attempt < job->bad_attempts);
    } else if (task->sent - task->credit >= exec_output_window(job->nnodes)) {
        task->state = BLOCKED;
    } else {
        write_line(task);
        if (job->barriers)
            enter_barrier(task);
        else
            work_on(task);
    }
}

static void leave_barrier(struct sim_task *task, const struct blob *data)
{
    unsigned ranks = 0;

    for (size_t i = 0; i < blob_size(data); i++)
        ranks |= 1U << data->data[i];
    if (blob_size(data) != (size_t)task->job->nnodes ||
        ranks != task->job->attempts[task->key.attempt].ranks)
        sim_fail("a barrier of job %d lacks one part from each node",
                 task->job->number);
    work_on(task);
}

static json_int_t number(struct msg *msg, const char *key)
{
    return json_integer_value(json_object_get(msg_json(msg), key));
}

void sim_task_order(struct sim_task *task, struct msg *order)
{
    if (streq(order->topic, "exec.stop") && task->state < STOPPING) {
        task->state = STOPPING;
        sim_after(task->loop, &task->timer, sim_scale(1e-3, 5), on_timer, task);
    } else if (streq(order->topic, "exec.credit")) {
        task->credit = MAX(task->credit, number(order, "offset"));
        if (task->state == BLOCKED)
            work_on(task);
    } else if (streq(order->topic, "exec.release") &&
               task->state == IN_BARRIER &&
               number(order, "barrier") == task->lines - 1) {
        leave_barrier(task, order->bulk);
    }
}

void sim_task_kill(struct sim_task *task)
{
    if (task->state == KILLED)
        return;
    task->state = KILLED;
    sim_after(task->loop, &task->timer, sim_scale(1e-4, 0.1), on_timer, task);
}

/* One that has had SIGKILL will not use its cores again. */
static void check_alone(const struct sim_task *task)
{
    for (const struct sim_task *other = tasks; other; other = other->next) {
        if (other->job == task->job && other->key.attempt != task->key.attempt)
            sim_fail("attempts overlap: job %d starts attempt %lld on rank %d "
                     "while attempt %lld runs on rank %d",
                     task->job->number, task->key.attempt, task->rank,
                     other->key.attempt, other->rank);
        if (other->rank == task->rank && other->state != KILLED &&
            idset_count_common(&other->cores, &task->cores) > 0)
            sim_fail("a core has two owners: jobs %d and %d, on rank %d",
                     other->job->number, task->job->number, task->rank);
    }
}

struct sim_task *sim_task_start(struct ev_loop *loop, int rank,
                                struct entry *entry, struct exec_key key,
                                struct msg *start)
{
    AUTO(json) json_t *jobspec = json_loads(blob_data(start->bulk), 0, NULL);
    struct sim_job *job = sim_user_job((int)json_integer_value(
        json_path_get(jobspec, "attributes.user.number")));
    struct sim_task *task = xmalloc(sizeof(*task));
    AUTO(rset) struct rset rset = {0};

    sim_trace("job %d, attempt %lld, starts on rank %d", job->number,
              key.attempt, rank);
    sim_audit_start(job, key, rank);
    rset_decode(&rset, json_object_get(msg_json(start), "R"), NULL);
    const struct rset_node *node = rset_find(&rset, rank);
    for (size_t i = 0; i < rset.count; i++)
        job->attempts[key.attempt].ranks |= 1U << rset.nodes[i].rank;
    *task = (struct sim_task){loop, entry, key,
                              job,  rank,  (int)(node - rset.nodes)};
    idset_assign(&task->cores, &node->cores);
    check_alone(task);
    DL_APPEND(tasks, task);
    sim_after(loop, &task->timer, sim_scale(1e-4, sim.burst ? 0.002 : 0.05),
              on_timer, task);
    return task;
}

void sim_tasks_kill_one(int rank)
{
    struct sim_task *task;

    DL_SEARCH_SCALAR(tasks, task, rank, rank);
    if (task)
        sim_task_kill(task);
}

void sim_tasks_vanish(struct ev_loop *loop)
{
    struct sim_task *task, *next;

    DL_FOREACH_SAFE (tasks, task, next)
        if (task->loop == loop)
            destroy(task);
}

bool sim_tasks_live(void)
{
    return tasks;
}
