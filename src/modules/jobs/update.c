/* update.c - changes to an active job.
 *
 *     job-manager.urgency  id, urgency  ->  old_urgency
 *     job-manager.memo     id, memo
 *     job-manager.update   id, updates: new values, by their jobspec paths
 *
 * An update gives the job a spec of its own, and is all or nothing. */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

#define DURATION "attributes.system.duration"
#define QUEUE "attributes.system.queue"
#define NAME "attributes.system.job.name"

static int set_urgency(struct jobs *jobs, struct job *job, struct msg *request,
                       struct error *err)
{
    int urgency, old = job_urgency(job);

    if (msg_unpack(request, err, "{s:i}", "urgency", &urgency) < 0 ||
        job_check_active(job, err) < 0)
        return -1;
    if (urgency < URGENCY_HOLD || urgency > URGENCY_MAX)
        return fail(err, "the urgency must be from %d to %d", URGENCY_HOLD,
                    URGENCY_MAX);
    if (!(job->history.state & JOB_PENDING))
        return fail(
            err, "%s: urgency cannot be changed once resources are allocated",
            JOBID(job->id));
    if (urgency != old) {
        job_post(jobs, job, EVENT_URGENCY,
                 xpack("{s:I s:i}", "userid", (json_int_t)request->userid,
                       "urgency", urgency));
        if (job->history.state == JOB_SCHED)
            job_post(jobs, job, EVENT_PRIORITY,
                     xpack("{s:I}", "priority", job_priority(job)));
        jobs_requeue(jobs, job);
    }
    return job_acknowledge(jobs, job, request,
                           xpack("{s:i}", "old_urgency", old));
}

static int on_urgency(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, set_urgency, err);
}

static int add_memo(struct jobs *jobs, struct job *job, struct msg *request,
                    struct error *err)
{
    json_t *memo;

    if (msg_unpack(request, err, "{s:o}", "memo", &memo) < 0 ||
        job_check_active(job, err) < 0)
        return -1;
    if (!json_is_object(memo))
        return fail(err, "a memo must be an object");
    job_post(jobs, job, EVENT_MEMO, json_incref(memo));
    return job_acknowledge(jobs, job, request, NULL);
}

static int on_memo(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, add_memo, err);
}

/* An update that waits for the scheduler to agree. */
struct update {
    struct errand errand;
    struct msg *request;
    json_int_t id;
    struct spec *old, *new;
    bool running;
};

static void clear_update(struct errand *errand)
{
    struct update *update = (struct update *)errand;

    msg_unref(update->request);
    spec_unref(update->old);
    spec_unref(update->new);
}

static int check_state(const struct job *job, json_t *updates,
                       struct error *err)
{
    if (!(job->history.state & (JOB_PENDING | JOB_RUN)))
        return fail(err, "%s: job is %s", JOBID(job->id),
                    job->run ? "ending" : "inactive");
    if (job->run && json_object_get(updates, QUEUE))
        return fail(err, "%s: the queue of a running job cannot be changed",
                    JOBID(job->id));
    return 0;
}

/* Leaves the queue for last, since it judges the rest. */
static int change(json_t *jobspec, const char *path, json_t *value,
                  struct error *err)
{
    if (!streq(path, DURATION) && !streq(path, QUEUE) && !streq(path, NAME))
        return fail_code(
            err, ENOTSUP,
            "update of %s not supported (only duration, queue and name are)",
            path);
    if (!streq(path, DURATION) && json_string_length(value) == 0)
        return fail(err, "%s must be a string that is not empty", path);
    return streq(path, QUEUE)
               ? 0
               : json_path_set(jobspec, path, json_incref(value), err);
}

static struct spec *revise(struct jobs *jobs, const struct job *job,
                           json_t *updates, struct error *err)
{
    AUTO(json) json_t *jobspec = jobspec_for_cc(job->spec->json, job->cc);
    const char *path;
    json_t *value;

    json_object_foreach (updates, path, value)
        if (change(jobspec, path, value, err) < 0)
            return NULL;
    const char *queue = json_string_value(json_object_get(updates, QUEUE));
    if (queue && queues_move(jobs, jobspec, queue, err) < 0)
        return NULL;
    return spec_create(jobs, jobspec, err);
}

/* Sets the expiration that the duration gives a running job. */
static int check_duration(struct jobs *jobs, const struct job *job,
                          double duration, double *expiration,
                          struct error *err)
{
    if (!job->run)
        return lifetime_check(jobs, duration, err);
    json_t *start = json_path_get(job->R, "execution.starttime");
    *expiration = lifetime_expiration(jobs, json_number_value(start), duration);
    if (*expiration > 0 && *expiration <= clock_wall())
        return fail(err,
                    "requested duration places job expiration in the past");
    return 0;
}

static int apply(struct jobs *jobs, struct job *job, struct spec *spec,
                 struct msg *request, struct error *err)
{
    json_t *updates = json_object_get(request->json, "updates");
    bool retimed = json_object_get(updates, DURATION) != NULL;
    double duration = spec->parsed.demand.duration, expiration = 0;

    if (check_state(job, updates, err) < 0 ||
        (retimed && check_duration(jobs, job, duration, &expiration, err) < 0))
        return -1;
    spec_unref(job->spec);
    job->spec = spec_ref(spec);
    job_post(jobs, job, EVENT_JOBSPEC_UPDATE, json_incref(updates));
    if (retimed && job->run)
        lifetime_move(jobs, job, expiration);
    jobs_requeue(jobs, job);
    return job_acknowledge(jobs, job, request, NULL);
}

static int apply_if_feasible(struct update *update, struct msg *response,
                             struct error *err)
{
    struct jobs *jobs = update->errand.jobs;
    struct job *job = jobs_find(jobs, update->id);

    if (msg_check(response, err) < 0)
        return -1;
    if (!job || job->spec != update->old ||
        update->running != (job->run != NULL))
        return fail_code(err, EAGAIN, "%s: the job changed meanwhile",
                         JOBID(update->id));
    return apply(jobs, job, update->new, update->request, err);
}

static void on_checked(struct errand *errand, struct msg *response)
{
    struct update *update = (struct update *)errand;
    struct error err;

    if (apply_if_feasible(update, response, &err) < 0)
        module_respond_error(errand->jobs->module, update->request, &err);
}

static int update_job(struct jobs *jobs, struct job *job, struct msg *request,
                      struct error *err)
{
    AUTO(spec) struct spec *spec = NULL;
    json_t *updates;

    if (msg_unpack(request, err, "{s:o}", "updates", &updates) < 0)
        return -1;
    if (json_object_size(updates) == 0)
        return fail(err, "there is nothing to update");
    if (check_state(job, updates, err) < 0 ||
        !(spec = revise(jobs, job, updates, err)))
        return -1;
    double duration = spec->parsed.demand.duration;
    if (job->run && !json_object_get(updates, DURATION))
        return apply(jobs, job, spec, request, err);
    if (job->run && check_duration(jobs, job, duration, &(double){0}, err) < 0)
        return -1;

    struct update *update = xmalloc(sizeof(*update));
    *update = (struct update){{.resume = on_checked, .clear = clear_update},
                              msg_ref(request),
                              job->id,
                              spec_ref(job->spec),
                              spec_ref(spec),
                              job->run != NULL};
    errand_send(
        jobs, &update->errand,
        job->run ? msg_request(
                       0, "sched.limit",
                       xpack("{s:I s:f}", "id", job->id, "duration", duration))
                 : msg_request(0, "sched.check", queues_request(jobs, spec)));
    return 0;
}

static int on_update(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, update_job, err);
}

const struct handler update_handlers[] = {
    {"job-manager.urgency", on_urgency},
    {"job-manager.memo", on_memo},
    {"job-manager.update", on_update},
    {0},
};
