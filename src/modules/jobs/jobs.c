/* jobs.c - the module that owns every job, from submission to its record. */
#include "modules/jobs/jobs.h"

#include <assert.h>
#include <sodium/core.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"

struct job *job_create(json_int_t id, struct spec *spec, int cc)
{
    struct job *job = xmalloc(sizeof(*job));

    *job = (struct job){.id = id, .cc = cc, .spec = spec_ref(spec)};
    return job;
}

void job_destroy(struct job *job)
{
    if (!job)
        return;
    assert(!job->watchers);
    run_destroy(job->run);
    claim_unref(job->claim);
    history_clear(&job->history);
    spec_unref(job->spec);
    json_decref(job->R);
    blob_unref(job->short_output);
    free(job);
}

struct job *jobs_find(struct jobs *jobs, json_int_t id)
{
    struct job *job;
    HASH_FIND(hh, jobs->active, &id, sizeof(id), job);
    return job;
}

struct exec_key job_key(const struct job *job)
{
    return (struct exec_key){job->id, job->history.attempt};
}

int job_urgency(const struct job *job)
{
    return (int)json_integer_value(
        history_value(&job->history, EVENT_SUBMIT, "urgency"));
}

void job_post(struct jobs *jobs, struct job *job, enum job_event event,
              json_t *context)
{
    int result =
        history_apply(&job->history, event, clock_wall(), context, NULL);

    assert(result == 0);
    watchers_notify(jobs, job);
}

static void *load(struct module *module, struct error *err)
{
    if (sodium_init() < 0)
        return fail_null(err, "cannot start libsodium");

    struct jobs *jobs = xcalloc(1, sizeof(*jobs));
    jobs->module = module;
    jobs->id_epoch = clock_steady();
    jobs->durable = module_attr(module, "statedir") != NULL;
    jobs->restored = !jobs->durable;
    if (jobs->durable)
        jobs_restore(jobs);
    return jobs;
}

static bool ready(void *self)
{
    return ((struct jobs *)self)->restored;
}

/* Running jobs are cancelled.  Pending ones are kept for the next instance if
 * there is a statedir; if not, they go, and anyone who waits is told why. */
static bool drained(void *self)
{
    struct jobs *jobs = self;
    struct job *job, *next;

    if (jobs->closing)
        return jobs->running == 0;
    jobs->closing = true;
    module_send(jobs->module, msg_notice(0, "sched.pause", NULL));
    HASH_ITER (hh, jobs->active, job, next)
        if (job->history.state == JOB_RUN ||
            (!job->run && job->watchers && !jobs->durable))
            job_raise(
                jobs, job,
                (struct exception){"cancel", "the instance is shutting down"});
    return jobs->running == 0;
}

static void drop_first(struct jobs *jobs)
{
    struct job *job = jobs->active;

    HASH_DEL(jobs->active, job);
    job_destroy(job);
}

static void unload(void *self)
{
    struct jobs *jobs = self;

    while (jobs->errands)
        errand_destroy(jobs->errands);
    outputs_destroy(jobs);
    while (jobs->active)
        drop_first(jobs);
    free(jobs);
}

const struct module_type jobs_module = {
    .name = "jobs",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .ready = ready,
    .drained = drained,
    .parts = {control_handlers, watch_handlers, list_handlers, output_handlers,
              input_handlers},
    .handlers =
        (const struct handler[]){
            /* Flux's */
            {"job-ingest.submit", on_submit},
            /* Ours */
            {"job-ingest.ensemble", on_submit_ensemble},
            {"job-info.survey", on_survey},
            /* From the scheduler and the shells */
            {"job-sched.alloc", on_alloc, HANDLER_INTERNAL},
            {"job-sched.deny", on_deny, HANDLER_INTERNAL},
            {"job-exec.spawn", on_spawn},
            {"job-exec.await-end", on_await_end, HANDLER_INTERNAL},
            {"job-exec.started", on_started, HANDLER_INTERNAL},
            {"job-exec.exited", on_exited, HANDLER_INTERNAL},
            {"job-exec.exception", on_shell_exception, HANDLER_INTERNAL},
            {0},
        },
};
