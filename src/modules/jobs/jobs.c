/* jobs.c - the module that owns every job, from submission to its record. */
#include "modules/jobs/jobs.h"

#include <assert.h>
#include <math.h>
#include <sodium/core.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/jobid.h"
#include "modules/jobs/journal.h"
#include "modules/jobs/reason.h"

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
    quarantine_end(job);
    input_destroy(job->input);
    waiting_destroy(job->waiting);
    json_decref(job->dependants);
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
    return job->history.urgency;
}

json_int_t urgency_to_priority(int urgency)
{
    return urgency == URGENCY_MAX ? (json_int_t)UINT32_MAX : urgency;
}

json_int_t job_priority(const struct job *job)
{
    return urgency_to_priority(job_urgency(job));
}

int job_retries(const struct job *job)
{
    return (int)json_integer_value(
        json_object_get(job->spec->parsed.system, "retry"));
}

static void merge_memo(json_t *memo, json_t *changes)
{
    const char *key;
    json_t *value;

    json_object_foreach (changes, key, value) {
        json_t *old = json_object_get(memo, key);
        if (json_is_null(value))
            json_object_del(memo, key);
        else if (json_is_object(old) && json_is_object(value))
            merge_memo(old, value);
        else
            json_object_set_new(memo, key, json_deep_copy(value));
    }
}

json_t *job_memo(const struct job *job)
{
    json_t *memo = NULL;

    for (size_t i = 0; i < job->history.count; i++) {
        if (job->history.entries[i].event != EVENT_MEMO)
            continue;
        memo = memo ? memo : json_object();
        merge_memo(memo, job->history.entries[i].context);
    }
    return memo;
}

int job_check_active(const struct job *job, struct error *err)
{
    if (job->history.state == JOB_INACTIVE)
        return fail_code(err, ENOENT, "%s: job is inactive", JOBID(job->id));
    return 0;
}

void job_post(struct jobs *jobs, struct job *job, enum job_event event,
              json_t *context)
{
    job_post_at(jobs, job, event, 0, context);
}

void job_post_at(struct jobs *jobs, struct job *job, enum job_event event,
                 double time, json_t *context)
{
    struct history *history = &job->history;
    double now = clock_wall();

    if (time > 0)
        now = fmin(now,
                   fmax(time, history->entries[history->count - 1].timestamp));
    int result = history_apply(history, event, now, context, NULL);

    assert(result == 0);
    tally_note(jobs, job);
    watchers_notify(jobs, job);
    journal_note(jobs, job);
    overview_outdate(jobs);
    if (event == EVENT_SUBMIT)
        waiters_expect(jobs->waiters, job);
    if (event == EVENT_START || event == EVENT_CLEAN)
        depend_notify(jobs, job);
    if (event == EVENT_CLEAN)
        waiters_notify(jobs, job);
}

struct acknowledgement {
    struct errand errand;
    struct msg *request;
    json_t *json;
};

static void clear_acknowledgement(struct errand *errand)
{
    struct acknowledgement *ack = (struct acknowledgement *)errand;

    msg_unref(ack->request);
    json_decref(ack->json);
}

static void on_change_stored(struct errand *errand, struct msg *response)
{
    struct acknowledgement *ack = (struct acknowledgement *)errand;
    struct error err;

    if (store_check_sync(response, &err) == 0)
        module_respond(errand->jobs->module, ack->request, STEAL(ack->json));
    else
        module_respond_error(errand->jobs->module, ack->request, &err);
}

int job_acknowledge(struct jobs *jobs, struct job *job, struct msg *request,
                    json_t *json)
{
    if (!jobs->durable)
        return module_respond(jobs->module, request, json);

    struct acknowledgement *ack = xmalloc(sizeof(*ack));
    *ack = (struct acknowledgement){
        {.resume = on_change_stored, .clear = clear_acknowledgement},
        msg_ref(request),
        json};
    if (job)
        store_tell(jobs, record_put(jobs, job));
    errand_send(jobs, &ack->errand, msg_request(0, "store.sync", NULL));
    return 0;
}

void jobs_resume_all(struct jobs *jobs)
{
    AUTO(json) json_t *pending = json_array();
    struct job *job, *next;

    HASH_ITER (hh, jobs->active, job, next) {
        waiters_expect(jobs->waiters, job);
        if (job->history.state == JOB_DEPEND)
            depend_resume(jobs, job);
        if (job->history.state & JOB_PENDING) {
            quarantine_resume(jobs, job);
            json_array_append_new(pending, json_integer(job->id));
        } else {
            adoption_begin(jobs, job);
        }
    }
    jobs_enqueue(jobs, pending);
}

static void *load(struct module *module, struct error *err)
{
    if (sodium_init() < 0)
        return fail_null(err, "cannot start libsodium");

    struct jobs *jobs = xcalloc(1, sizeof(*jobs));
    jobs->module = module;
    jobs->waiters = waiters_create();
    jobs->tally = tally_create();
    jobs->id_epoch = clock_steady();
    jobs->durable = module_attr(module, "statedir") != NULL;
    jobs->restored = !jobs->durable;
    queues_create(jobs);
    if (jobs->durable)
        jobs_restore(jobs);
    return jobs;
}

static int configure(void *self, struct error *err)
{
    return queues_configure(self, err);
}

static bool ready(void *self)
{
    return ((struct jobs *)self)->restored && queues_ready(self);
}

/* Running jobs are cancelled.  Pending ones are kept for the next instance if
 * there is a statedir; if not, they go, and anyone who waits is told why. */
static bool drained(void *self)
{
    struct jobs *jobs = self;
    struct job *job, *next;

    if (jobs->closing)
        return !jobs->runs || !jobs->reunion.held;
    jobs->closing = true;
    shortlist_withdraw(jobs);
    module_send(jobs->module, msg_notice(0, "sched.pause", NULL));
    if (!jobs->reunion.held && jobs->durable)
        return true; /* what we were to adopt is left for the next */
    HASH_ITER (hh, jobs->active, job, next)
        if (job->history.state == JOB_RUN ||
            (!job->run && job->watchers && !jobs->durable))
            job_raise(
                jobs, job,
                (struct exception){"cancel", "the instance is shutting down"});
    return !jobs->runs;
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

    ev_timer_stop(module_loop(jobs->module), &jobs->shortlist.lapse);
    while (jobs->errands)
        errand_destroy(jobs->errands);
    outputs_destroy(jobs);
    while (jobs->active)
        drop_first(jobs);
    spec_forget_latest(jobs);
    queues_destroy(jobs->queues);
    waiters_destroy(jobs->waiters);
    tally_destroy(jobs->tally);
    free(jobs->reunion.instance);
    free(jobs);
}

extern const struct handler submit_handlers[], journal_handlers[],
    queues_handlers[], depend_handlers[], report_handlers[], control_handlers[],
    update_handlers[], wait_handlers[], watch_handlers[], list_handlers[],
    tally_handlers[], purge_handlers[], recent_handlers[], bequest_handlers[],
    output_handlers[], input_handlers[], lifetime_handlers[],
    reunion_handlers[], overview_handlers[], idle_handlers[];

const struct module_type jobs_module = {
    .name = "jobs",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .configure = configure,
    .ready = ready,
    .drained = drained,
    .parts = {submit_handlers,   journal_handlers,  queues_handlers,
              depend_handlers,   report_handlers,   control_handlers,
              update_handlers,   wait_handlers,     watch_handlers,
              list_handlers,     tally_handlers,    purge_handlers,
              recent_handlers,   bequest_handlers,  output_handlers,
              input_handlers,    lifetime_handlers, reunion_handlers,
              overview_handlers, idle_handlers},
    .handlers =
        (const struct handler[]){
            {"job-info.survey", on_survey},
            {"job-manager.store-trouble", on_store_trouble, HANDLER_INTERNAL},
            {"job-manager.why", on_why},
            {"job-exec.spawn", on_spawn},
            {"job-exec.await-end", on_await_end, HANDLER_INTERNAL},
            {0},
        },
};
