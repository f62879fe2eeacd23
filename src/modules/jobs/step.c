/* step.c - tasks that start together, with their shells: a job's own, or some
 * that those have spawned.  The job is over when all of its steps are.
 *
 *     job-exec.await-end  id, attempt, step, name
 *
 * is answered once the step is not running.  One module may ask. */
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
    rset_clear(&step->rset);
    free(step);
}

void step_order(struct step *step, const char *topic, json_t *json,
                struct blob *bulk)
{
    AUTO(idset) struct idset ranks = {0};

    if (step->mock) {
        mock_order(step->mock, json);
        blob_unref(bulk);
        return;
    }
    struct msg *order = exec_notice(0, topic, step->key, json);
    rset_get_ranks(&step->rset, &ranks);
    json_object_set_new(order->json, "ranks", idset_to_json(&ranks));
    module_send(step->run->jobs->module, msg_with_bulk(order, bulk));
}

void step_launch(struct step *step, json_t *R, struct spec *spec, int cc)
{
    struct module *module = step->run->jobs->module;

    if (mock_is_asked(&spec->parsed) ||
        mock_is_needed(module, &step->run->ranks)) {
        step->mock = mock_start(module, step->key, &spec->parsed, cc);
        return;
    }
    json_int_t sequence = ++step->run->jobs->last_sequence;
    struct blob *text = spec_text_for_copy(spec, &cc);

    exec_name_encode(step->name, step->key, step->rset.nodes[0].rank,
                     step->rset.starttime, sequence);
    step_order(step, "exec.start",
               xpack("{s:I s:s s:O s:i s:i}", "sequence", sequence, "name",
                     step->name, "R", R, "nnodes", (int)step->rset.count, "cc",
                     cc),
               text);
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
