/* run.c - a job from its allocation to its end, and how exceptions cut that
 * short.
 *
 *     alloc -> prolog -> tasks -> epilog -> retired, or queued again
 *
 * An exception stops the prolog or the tasks, and the rest follows as usual.
 * With a statedir, a job starts only after its allocation is stored, so that a
 * later instance never starts it again.  See also shortlist.h. */
#include <signal.h>
#include <sys/wait.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "common/format/rset.h"
#include "modules/jobs/jobs.h"

/* A write to the store, and what follows it. */
struct commit {
    struct errand errand;
    struct exec_key key;
    json_t *ranks; /* of its shells, if it had any */
    bool marked;   /* it is over, and its output has a mark */
};

static void clear_commit(struct errand *errand)
{
    json_decref(((struct commit *)errand)->ranks);
}

typedef void stored_fn(struct errand *errand, struct msg *response);

/* Takes request and ranks. */
static void await_store(struct jobs *jobs, const struct job *job,
                        struct msg *request, struct exec_key key, json_t *ranks,
                        stored_fn *then)
{
    struct commit *write = xmalloc(sizeof(*write));

    *write = (struct commit){{.resume = then, .clear = clear_commit},
                             key,
                             ranks,
                             job->marked && job->history.state == JOB_INACTIVE};
    errand_send(jobs, &write->errand, request);
}

/* Stores a job that is to go on only after that. */
static void store_progress(struct jobs *jobs, struct job *job, bool shortlisted,
                           stored_fn *then)
{
    if (job->refused)
        return;
    struct msg *request = record_put(jobs, job);
    if (shortlisted) {
        store_tell(jobs, store_slate(request));
        request = msg_request(0, "store.flush", NULL);
    }
    await_store(jobs, job, request, job_key(job), NULL, then);
}

void run_destroy(struct run *run)
{
    if (!run)
        return;
    ev_timer_stop(module_loop(run->jobs->module), &run->time_limit);
    ev_timer_stop(module_loop(run->jobs->module), &run->doom);
    msg_unref(run->sentence);
    perilog_destroy(run->perilog);
    while (run->steps)
        step_destroy(run->steps);
    family_destroy(run->family);
    idset_clear(&run->ranks);
    DL_DELETE(run->jobs->runs, run);
    free(run);
}

static void release_from_sched(struct jobs *jobs, struct job *job)
{
    job->queued = false;
    job->t_estimate = 0;
    module_send(jobs->module,
                msg_notice(0, "sched.release", xpack("{s:I}", "id", job->id)));
}

static void on_end_stored(struct errand *errand, struct msg *response)
{
    struct commit *write = (struct commit *)errand;

    if (response->errnum)
        return;
    if (write->marked)
        output_drop_mark(errand->jobs, write->key.id);
    if (write->ranks)
        module_send(errand->jobs->module,
                    exec_notice(0, "exec.forget", write->key,
                                xpack("{s:O}", "ranks", write->ranks)));
}

/* Stores the job, and then lets its shells forget this attempt. */
static void store_attempt(struct jobs *jobs, struct job *job,
                          struct exec_key key)
{
    bool launched = job->run && job->run->launched;

    if (job->refused)
        return;
    struct msg *put = record_put(jobs, job);
    if (shortlist_covers_end(jobs, job))
        store_slate(put);
    await_store(jobs, job, put, key,
                launched ? idset_to_json(&job->run->ranks) : NULL,
                on_end_stored);
}

/* Which task failed first, where, and how; NULL if no shell has said. */
static const char *first_failure(const struct run *run)
{
    return run->sentence ? json_string_value(json_object_get(
                               msg_json(run->sentence), "failure"))
                         : NULL;
}

/* What the finish event says of the attempt.  NULL if it had no tasks. */
static json_t *describe_finish(const struct run *run)
{
    if (!run->launched)
        return NULL;
    /* If one task brought the rest down, its status is the job's (RFC 21). */
    return xpack("{s:i s:{s:I s:f} s:s*}", "status",
                 run->cause ? run->cause : W_EXITCODE(run->result.code, 0),
                 "usage", "max_rss", run->result.max_rss, "cpu_time",
                 run->result.cpu_time, "failure", first_failure(run));
}

/* A job that was stopped on its way to another attempt ends with the finish of
 * the last one that it had. */
static void finish_late(struct jobs *jobs, struct job *job)
{
    const struct history_entry *retry =
        history_find(&job->history, EVENT_RETRY);
    json_t *context = job->run ? describe_finish(job->run) : NULL;

    if (!context && retry)
        context = json_incref(retry->context);
    if (context)
        job_post(jobs, job, EVENT_FINISH, context);
}

/* Ends a job in CLEANUP for which nothing runs any more.  Destroys it. */
static void retire(struct jobs *jobs, struct job *job)
{
    release_from_sched(jobs, job);
    if (!history_find(&job->history, EVENT_FINISH))
        finish_late(jobs, job);
    if (job->R) {
        job_post(jobs, job, EVENT_RELEASE,
                 xpack("{s:s s:b}", "ranks", "all", "final", true));
        job_post(jobs, job, EVENT_FREE, NULL);
    }
    output_finish(jobs, job);
    job_post(jobs, job, EVENT_CLEAN, NULL);
    store_attempt(jobs, job, job_key(job));
    HASH_DEL(jobs->active, job);
    job_destroy(job);
    idlers_notify(jobs);
}

static void requeue(struct jobs *jobs, struct job *job)
{
    AUTO(json) json_t *ids = xpack("[I]", job->id);
    struct exec_key key = job_key(job);

    json_t *finish = describe_finish(job->run);
    if (finish && job->quarantine)
        json_object_set_new(finish, "quarantine", json_true());
    job_post(jobs, job, EVENT_RETRY, finish);
    output_secure(jobs, job);
    store_attempt(jobs, job, key);
    run_destroy(STEAL(job->run));
    /* It keeps its place in the queue, so nobody may slip in between. */
    module_send(jobs->module, msg_notice(0, "sched.pause", NULL));
    release_from_sched(jobs, job);
    jobs_enqueue(jobs, ids);
    module_send(jobs->module, msg_notice(0, "sched.resume", NULL));
    idlers_notify(jobs);
}

static bool will_retry(const struct job *job)
{
    return history_has_now(&job->history, EVENT_SETBACK) &&
           !history_find(&job->history, EVENT_FATAL);
}

static void on_epilog_done(struct run *run, const char *failure)
{
    if (will_retry(run->job))
        requeue(run->jobs, run->job);
    else
        retire(run->jobs, run->job);
}

void run_wind_up(struct run *run)
{
    ev_timer_stop(module_loop(run->jobs->module), &run->time_limit);
    if (!perilog_start(run, EPILOG, on_epilog_done))
        on_epilog_done(run, NULL);
}

static bool has_attempts_left(const struct job *job)
{
    return job->history.state == JOB_RUN && !job->run->last &&
           job->history.attempt < job_retries(job);
}

static void post_exception(struct jobs *jobs, struct job *job,
                           enum job_event event, struct exception exception)
{
    job_post(jobs, job, event,
             xpack("{s:s s:i s:o s:o* s:o*}", "type", exception.type,
                   "severity", exception.severity, "note",
                   json_text(exception.note ? exception.note : ""), "userid",
                   exception.userid ? json_integer(*exception.userid) : NULL,
                   "wait_status",
                   exception.code ? json_integer(W_EXITCODE(exception.code, 0))
                                  : NULL));
}

static void post_setback(struct run *run, struct exception exception)
{
    AUTO(free) char *note =
        xasprintf("attempt %d failed, and the job will run again: %s",
                  run->job->history.attempt, exception.note);

    post_exception(run->jobs, run->job, EVENT_SETBACK,
                   (struct exception){exception.type, note, 1, exception.code});
}

void run_conclude(struct run *run)
{
    int code = run->result.code;

    if (code != 0 && has_attempts_left(run->job)) {
        AUTO(free) char *note =
            first_failure(run)
                ? xstrdup(first_failure(run))
                : xasprintf("task(s) exited with exit code %d", code);
        struct exception exception = {"exec", note, .code = code};
        post_setback(run, exception);
        family_share_fate(run, &exception, 0); /* it will spawn anew */
    }
    if (!will_retry(run->job))
        job_post_at(run->jobs, run->job, EVENT_FINISH,
                    run->adopted ? run->result.time : 0, describe_finish(run));
    run_wind_up(run);
}

/* The shells say why, unless it is the user's own doing or theirs.  The cause
 * is for them to tell our successor, if we never store it. */
static void stop_steps(struct run *run, const struct exception *exception)
{
    int signum = streq(exception->type, "timeout") ? SIGALRM : SIGTERM;
    bool is_news =
        !streq(exception->type, "cancel") && !streq(exception->type, "exec");
    AUTO(json) json_t *cause =
        xpack("{s:s s:o s:i s:b}", "type", exception->type, "note",
              json_text(exception->note ? exception->note : ""), "code",
              exception->code, "final", !will_retry(run->job));

    for (struct step *step = run->steps; step; step = step->next)
        step_order(step, "exec.stop",
                   xpack("{s:i s:s* s:O}", "signum", signum, "note",
                         is_news ? exception->note : NULL, "cause", cause),
                   NULL);
}

/* For the exception that has taken it out of the state RUN. */
static void stop(struct run *run, const struct exception *exception)
{
    run->cause = exception->code ? W_EXITCODE(exception->code, 0) : 0;
    ev_timer_stop(module_loop(run->jobs->module), &run->time_limit);
    if (run->family) {
        spawn_fail(run->steps, exception->note ? exception->note : "");
        family_share_fate(run, exception, 0);
    }
    if (run->perilog)
        perilog_interrupt(run->perilog);
    else if (run->launched)
        stop_steps(run, exception);
    else if (history_has_now(&run->job->history, EVENT_PROLOG_FINISH))
        run_wind_up(run);
    else
        on_epilog_done(run, NULL); /* nothing has touched its nodes */
}

void job_raise(struct jobs *jobs, struct job *job, struct exception exception)
{
    bool running = job->history.state == JOB_RUN;

    post_exception(jobs, job,
                   exception.severity == 0 ? EVENT_FATAL : EVENT_WARNING,
                   exception);
    if (exception.severity > 0)
        return;
    waiting_destroy(STEAL(job->waiting));
    if (!job->run)
        retire(jobs, job);
    else if (running)
        stop(job->run, &exception);
    else if (job->run->perilog)
        perilog_interrupt(job->run->perilog);
}

void run_fail(struct run *run, struct exception exception)
{
    if (has_attempts_left(run->job)) {
        post_setback(run, exception);
        stop(run, &exception);
    } else if (run->job->history.state == JOB_RUN) {
        job_raise(run->jobs, run->job, exception);
    }
}

static void on_time_limit(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct run *run = timer->data;
    AUTO(free) char *limit =
        duration_encode(run->job->spec->parsed.demand.duration);
    AUTO(free) char *note =
        lifetime_cut_short(run->job)
            ? xstrdup("the instance's time limit was reached")
            : xasprintf("the time limit of %s was reached", limit);

    run_fail(run, (struct exception){"timeout", note});
}

void run_set_time_limit(struct run *run, double expiration)
{
    struct ev_loop *loop = module_loop(run->jobs->module);

    ev_timer_stop(loop, &run->time_limit);
    if (expiration > 0) {
        ev_now_update(loop);
        ev_timer_set(&run->time_limit, expiration - ev_now(loop), 0);
        ev_timer_start(loop, &run->time_limit);
    }
}

void run_set_expiration(struct run *run, double expiration)
{
    run_set_time_limit(run, expiration);
    for (struct step *step = run->steps; step; step = step->next) {
        step->rset.expiration = expiration;
        if (run->launched)
            step_order(step, "exec.expiration",
                       xpack("{s:f}", "expiration", expiration), NULL);
    }
}

static void start_tasks(struct run *run)
{
    run->launched = true;
    step_launch(run->steps, run->job->R, run->job->spec, run->job->cc);
}

/* The run whose start waited for this write; NULL if it is not to go on. */
static struct run *take_commit(struct errand *errand, struct msg *response)
{
    struct exec_key key = ((struct commit *)errand)->key;
    struct job *job = jobs_find(errand->jobs, key.id);
    struct error err;

    if (!job || job->history.attempt != key.attempt ||
        job->history.state != JOB_RUN)
        return NULL;
    if (record_check(errand->jobs, response, &err) == 0)
        return job->run;
    job_raise(errand->jobs, job, (struct exception){"store", err.text});
    return NULL;
}

static void on_prolog_stored(struct errand *errand, struct msg *response)
{
    struct run *run = take_commit(errand, response);

    if (run)
        start_tasks(run);
}

static void on_prolog_done(struct run *run, const char *failure)
{
    struct job *job = run->job;

    if (job->history.state != JOB_RUN) {
        run_wind_up(run);
    } else if (failure) {
        struct exception exception = {"prolog", failure};
        if (has_attempts_left(job))
            post_setback(run, exception);
        else
            post_exception(run->jobs, job, EVENT_FATAL, exception);
        spawn_fail(run->steps, failure);
        run_wind_up(run);
    } else if (run->jobs->durable) { /* or a restart would run it again */
        store_progress(run->jobs, job, false, on_prolog_stored);
    } else {
        start_tasks(run);
    }
}

void run_launch(struct run *run)
{
    if (!perilog_start(run, PROLOG, on_prolog_done))
        start_tasks(run);
}

static void on_alloc_stored(struct errand *errand, struct msg *response)
{
    struct run *run = take_commit(errand, response);

    if (run)
        run_launch(run);
}

struct run *run_create(struct jobs *jobs, struct job *job, struct rset rset)
{
    struct run *run = xmalloc(sizeof(*run));

    *run = (struct run){.jobs = jobs, .job = job};
    rset_get_ranks(&rset, &run->ranks);
    ev_init(&run->time_limit, on_time_limit);
    run->time_limit.data = run;
    DL_APPEND(jobs->runs, run);
    job->run = run;
    step_create(run, 0, rset);
    return run;
}

/* What a later instance needs to adopt it. */
static json_t *describe_alloc(const struct run *run)
{
    return xpack("{s:I s:o*}", "ticket", run->ticket, "prolog",
                 perilog_applies(run, PROLOG) ? json_true() : NULL);
}

void run_begin(struct jobs *jobs, struct job *job, json_t *R)
{
    struct rset rset = {0};
    struct error err;

    if (rset_decode(&rset, R, &err) < 0) {
        rset_clear(&rset);
        job_raise(jobs, job, (struct exception){"alloc", err.text});
        return;
    }
    json_decref(job->R);
    job->R = json_incref(R);
    double expiration = lifetime_expiration(jobs, rset.starttime,
                                            job->spec->parsed.demand.duration);
    if (expiration != rset.expiration) {
        rset.expiration = expiration;
        json_path_set(R, "execution.expiration", json_real(expiration), NULL);
    }
    struct run *run = run_create(jobs, job, rset);
    run->ticket = ++jobs->last_sequence;
    run_set_time_limit(run, expiration);
    json_t *context = jobs->durable ? describe_alloc(run) : NULL;
    if (job->history.attempt < job_retries(job)) { /* R may be replaced */
        context = context ? context : json_object();
        json_object_set(context, "R_lite",
                        json_path_get(R, "execution.R_lite"));
    }
    job_post(jobs, job, EVENT_ALLOC, context);
    if (jobs->durable)
        store_progress(jobs, job, shortlist_note_start(jobs, job),
                       on_alloc_stored);
    else
        run_launch(job->run);
}
