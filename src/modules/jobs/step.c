/* step.c - tasks that start together, with their shells: a job's own, or some
 * that those have spawned.  The job is over when all of its steps are.
 *
 *     job-exec.await-end  id, attempt, step, name
 *
 * is answered once the step is not running.  One module may ask. */
#include <signal.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "modules/jobs/jobs.h"
#include "modules/jobs/mock.h"

struct step *step_create(struct run *run, json_int_t number, struct rset rset)
{
    struct step *step = xmalloc(sizeof(*step));

    *step =
        (struct step){run, job_key(run->job), .rset = rset, .first_source = -1};
    step->key.step = number;
    DL_APPEND(run->steps, step);
    return step;
}

void step_destroy(struct step *step)
{
    spawn_fail(step, "they ended before all had started");
    if (step->mourner)
        module_respond(step->run->jobs->module, step->mourner, NULL);
    msg_unref(step->mourner);
    DL_DELETE(step->run->steps, step);
    mock_destroy(step->mock);
    msg_unref(step->start);
    orders_clear(&step->orders);
    rset_clear(&step->rset);
    free(step);
}

/* Takes json and bulk. */
static struct msg *make_order(struct step *step, const char *topic,
                              json_t *json, struct blob *bulk)
{
    AUTO(idset) struct idset ranks = {0};
    struct msg *order = exec_notice(0, topic, step->key, json);

    rset_get_ranks(&step->rset, &ranks);
    json_object_set_new(order->json, "ranks", idset_to_json(&ranks));
    json_object_set_new(order->json, "sequence",
                        json_integer(++step->run->jobs->last_sequence));
    return msg_with_bulk(order, bulk);
}

void step_order(struct step *step, const char *topic, json_t *json,
                struct blob *bulk)
{
    if (step->mock) {
        mock_order(step->mock, json);
        blob_unref(bulk);
        return;
    }
    struct msg *order = make_order(step, topic, json, bulk);
    /* Nothing is lost on the way to our own shell, once we have it. */
    if (step->rset.nodes[step->rset.count - 1].rank > 0 || !step->start)
        orders_add(&step->orders, order);
    module_send(step->run->jobs->module, order);
}

void step_repeat(struct step *step)
{
    struct jobs *jobs = step->run->jobs;

    if (!step->start)
        return;
    json_t *json = json_copy(msg_json(step->start));
    step->round = ++jobs->last_sequence;
    json_object_update_new(json,
                           xpack("{s:I s:I s:b}", "sequence", step->round,
                                 "round", step->round, "stopping",
                                 step->failed_to_start ||
                                     step->run->job->history.state != JOB_RUN));
    module_send(jobs->module, msg_with_bulk(msg_notice(0, "exec.start", json),
                                            blob_ref(step->start->bulk)));
    for (size_t i = 0; i < step->orders.count; i++)
        module_send(jobs->module, orders_copy(&step->orders, i));
}

void step_launch(struct step *step, json_t *R, struct spec *spec, int cc)
{
    struct run *run = step->run;
    struct module *module = run->jobs->module;

    if (mock_is_asked(&spec->parsed) || mock_is_needed(module, &run->ranks)) {
        step->mock = mock_start(module, step->key, &spec->parsed, cc);
        if (run->job->history.state != JOB_RUN) /* it was adopted as it ended */
            mock_order(step->mock, xpack("{s:i}", "signum", SIGTERM));
        return;
    }
    json_int_t ticket =
        step->key.step ? ++run->jobs->last_sequence : run->ticket;
    struct blob *text = spec_text_for_copy(spec, &cc);

    exec_name_encode(step->name, step->key, step->rset.nodes[0].rank,
                     step->rset.starttime, ticket);
    step->start = make_order(step, "exec.start",
                             xpack("{s:I s:s s:O s:i s:i}", "ticket", ticket,
                                   "name", step->name, "R", R, "nnodes",
                                   (int)step->rset.count, "cc", cc),
                             text);
    if (step->key.step == 0 && run->adopted && !run->jobs->reunion.held)
        step_repeat(step);
    else
        module_send(module, msg_ref(step->start));
}

void steps_signal(struct run *run, int signum)
{
    for (struct step *step = run->steps; step; step = step->next)
        step_order(step, "exec.signal", xpack("{s:i}", "signum", signum), NULL);
}

int steps_find(struct jobs *jobs, struct msg *msg, struct step **step,
               struct error *err)
{
    struct exec_key key;

    if (exec_unpack_key(msg, &key, err) < 0)
        return -1;
    const struct job *job = jobs_find(jobs, key.id);
    *step = NULL;
    if (job && job->run && job->run->launched &&
        job->history.attempt == key.attempt)
        DL_SEARCH_SCALAR(job->run->steps, *step, key.step, key.step);
    return 0;
}

int on_await_end(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    const char *name;
    struct step *step;

    if (steps_find(jobs, request, &step, err) < 0 ||
        msg_unpack(request, err, "{s:s}", "name", &name) < 0)
        return -1;
    if (!step || step->mourner || strcmp(name, step->name) != 0)
        return module_respond(jobs->module, request, NULL);
    step->mourner = msg_ref(request);
    return 0;
}
