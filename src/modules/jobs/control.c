/* control.c - what users do to jobs: raise exceptions, and send signals. */
#include <signal.h>

#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

enum { SEVERITY_MAX = 7, SLICE = 1000 };

static int unpack_exception(struct msg *request, struct exception *exception,
                            struct error *err)
{
    *exception = (struct exception){.userid = &request->userid};
    if (msg_unpack(request, err, "{s:s s:i s?s}", "type", &exception->type,
                   "severity", &exception->severity, "note",
                   &exception->note) < 0)
        return -1;
    if (!*exception->type)
        return fail(err, "an exception needs a type");
    if (exception->severity < 0 || exception->severity > SEVERITY_MAX)
        return fail(err, "the severity must be from 0 to %d", SEVERITY_MAX);
    return 0;
}

/* A job that ends is stored anyway.  One that lasts must be too, or a restart
 * would forget the exception. */
static void raise_and_store(struct jobs *jobs, struct job *job,
                            struct exception exception)
{
    json_int_t id = job->id;

    job_raise(jobs, job, exception);
    if (jobs->durable && (job = jobs_find(jobs, id)))
        store_tell(jobs, record_put(jobs, job));
}

static int raise_one(struct jobs *jobs, struct job *job, struct msg *request,
                     struct error *err)
{
    struct exception exception;

    if (unpack_exception(request, &exception, err) < 0 ||
        job_check_active(job, err) < 0)
        return -1;
    raise_and_store(jobs, job, exception);
    return job_acknowledge(jobs, NULL, request, NULL);
}

static int on_raise(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, raise_one, err);
}

/* Raises an exception on many jobs, a slice at a time, and lets the store take
 * each slice's records before it makes more.  The scheduler is paused
 * meanwhile, or it would start jobs that are about to be cancelled. */
struct sweep {
    struct errand errand;
    struct msg *request;
    struct exception exception; /* it points into the request */
    json_int_t *ids;
    size_t count, left;
    bool dry_run;
};

static void clear_sweep(struct errand *errand)
{
    struct sweep *sweep = (struct sweep *)errand;

    msg_unref(sweep->request);
    free(sweep->ids);
}

/* Returns whether it is through. */
static bool sweep_some(struct jobs *jobs, struct sweep *sweep)
{
    for (int i = 0; i < SLICE && sweep->left > 0; i++) {
        struct job *job =
            jobs_find(jobs, sweep->ids[sweep->count - sweep->left--]);
        if (job)
            raise_and_store(jobs, job, sweep->exception);
    }
    if (sweep->left > 0) {
        errand_send(jobs, &sweep->errand, store_query("job.last", NULL));
        return false;
    }
    module_send(jobs->module, msg_notice(0, "sched.resume", NULL));
    json_t *answer =
        xpack("{s:I s:i}", "count", (json_int_t)sweep->count, "errors", 0);
    if (sweep->dry_run)
        module_respond(jobs->module, sweep->request, answer);
    else
        job_acknowledge(jobs, NULL, sweep->request, answer);
    return true;
}

static void on_store_caught_up(struct errand *errand, struct msg *response)
{
    sweep_some(errand->jobs, (struct sweep *)errand);
}

/* Every job is the owner's. */
static bool is_owner(const struct msg *request, json_int_t userid)
{
    return (uint32_t)userid == USERID_UNKNOWN || userid == request->userid;
}

static int on_raise_all(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    struct exception exception;
    json_int_t userid;
    int dry_run, states;

    if (unpack_exception(request, &exception, err) < 0 ||
        msg_unpack(request, err, "{s:b s:I s:i}", "dry_run", &dry_run, "userid",
                   &userid, "states", &states) < 0)
        return -1;
    if (!is_owner(request, userid))
        states = 0;

    struct sweep *sweep = xmalloc(sizeof(*sweep));
    *sweep = (struct sweep){
        .errand = {.resume = on_store_caught_up, .clear = clear_sweep},
        .request = msg_ref(request),
        .exception = exception,
        .dry_run = dry_run,
        .ids = xcalloc(HASH_COUNT(jobs->active), sizeof(json_int_t)),
    };
    for (const struct job *job = jobs->active; job; job = job->hh.next)
        if (job->history.state & states)
            sweep->ids[sweep->count++] = job->id;
    sweep->left = dry_run ? 0 : sweep->count;
    module_send(jobs->module, msg_notice(0, "sched.pause", NULL));
    if (sweep_some(jobs, sweep)) {
        clear_sweep(&sweep->errand);
        free(sweep);
    }
    return 0;
}

static bool has_tasks(const struct job *job)
{
    return job->run && job->run->launched && job->run->steps;
}

static int unpack_signal(struct msg *request, int *signum, struct error *err)
{
    if (msg_unpack(request, err, "{s:i}", "signum", signum) < 0)
        return -1;
    if (*signum < 1 || *signum >= NSIG)
        return fail(err, "%d is not a signal", *signum);
    return 0;
}

static int kill_one(struct jobs *jobs, struct job *job, struct msg *request,
                    struct error *err)
{
    int signum, last = false;

    if (unpack_signal(request, &signum, err) < 0 ||
        msg_unpack(request, err, "{s?b}", "last", &last) < 0 ||
        job_check_active(job, err) < 0)
        return -1;
    if (!has_tasks(job))
        return fail(err, "%s: job is not running", JOBID(job->id));
    job->run->last = job->run->last || last;
    steps_signal(job->run, signum);
    return module_respond(jobs->module, request, NULL);
}

static int on_kill(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, kill_one, err);
}

static int on_kill_all(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    int signum, dry_run, count = 0;
    json_int_t userid;

    if (unpack_signal(request, &signum, err) < 0 ||
        msg_unpack(request, err, "{s:b s:I}", "dry_run", &dry_run, "userid",
                   &userid) < 0)
        return -1;
    for (struct job *job = jobs->active; job; job = job->hh.next) {
        if (!has_tasks(job) || !is_owner(request, userid))
            continue;
        count++;
        if (!dry_run)
            steps_signal(job->run, signum);
    }
    return module_respond(jobs->module, request,
                          xpack("{s:i s:i}", "count", count, "errors", 0));
}

const struct handler control_handlers[] = {
    {"job-manager.raise", on_raise},
    {"job-manager.raiseall", on_raise_all},
    {"job-manager.kill", on_kill},
    {"job-manager.killall", on_kill_all},
    {0},
};
