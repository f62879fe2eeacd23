/* run.c - a job from its allocation to its end, and how exceptions cut that
 * short.  With a statedir, a job starts only after its allocation is committed,
 * so that a later instance never starts it again. */
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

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
};

static void clear_commit(struct errand *errand)
{
    json_decref(((struct commit *)errand)->ranks);
}

static void commit(struct jobs *jobs, struct job *job, json_t *ranks,
                   void (*then)(struct errand *errand, struct msg *response))
{
    struct commit *write = xmalloc(sizeof(*write));

    *write = (struct commit){
        {.resume = then, .clear = clear_commit}, job_key(job), ranks};
    errand_send(jobs, &write->errand, record_put(jobs, job));
}

void run_destroy(struct run *run)
{
    if (!run)
        return;
    ev_timer_stop(module_loop(run->jobs->module), &run->time_limit);
    ev_timer_stop(module_loop(run->jobs->module), &run->doom);
    msg_unref(run->sentence);
    input_destroy(run->input);
    while (run->steps)
        step_destroy(run->steps);
    family_destroy(run->family);
    idset_clear(&run->ranks);
    run->jobs->running--;
    free(run);
}

static void release_from_sched(struct jobs *jobs, json_int_t id)
{
    module_send(jobs->module,
                msg_notice(0, "sched.release", xpack("{s:I}", "id", id)));
}

static void on_end_stored(struct errand *errand, struct msg *response)
{
    struct commit *write = (struct commit *)errand;

    record_check(errand->jobs, response, &(struct error){0});
    if (write->ranks)
        module_send(errand->jobs->module,
                    exec_notice(0, "exec.forget", write->key,
                                xpack("{s:O}", "ranks", write->ranks)));
}

/* Ends a job in CLEANUP that has no shells, or none left.  Destroys it. */
static void retire(struct jobs *jobs, struct job *job)
{
    bool launched = job->run && job->run->launched;
    json_t *ranks = launched ? idset_to_json(&job->run->ranks) : NULL;

    release_from_sched(jobs, job->id);
    if (job->R) {
        job_post(jobs, job, EVENT_RELEASE,
                 xpack("{s:s s:b}", "ranks", "all", "final", true));
        job_post(jobs, job, EVENT_FREE, NULL);
    }
    output_finish(jobs, job);
    job_post(jobs, job, EVENT_CLEAN, NULL);
    commit(jobs, job, ranks, on_end_stored);
    HASH_DEL(jobs->active, job);
    job_destroy(job);
}

void job_raise(struct jobs *jobs, struct job *job, struct exception exception)
{
    bool fatal = exception.severity == 0;
    bool first = !history_find(&job->history, EVENT_FATAL);

    job_post(jobs, job, fatal ? EVENT_FATAL : EVENT_WARNING,
             xpack("{s:s s:i s:o s:o*}", "type", exception.type, "severity",
                   exception.severity, "note",
                   json_text(exception.note ? exception.note : ""),
                   "wait_status",
                   exception.code ? json_integer(W_EXITCODE(exception.code, 0))
                                  : NULL));
    if (!fatal)
        return;
    if (job->run && job->run->family && first) {
        spawn_fail(job->run->steps, exception.note ? exception.note : "");
        family_share_fate(job->run, &exception, 0);
    }
    if (!job->run || !job->run->launched) {
        retire(jobs, job);
    } else if (first) {
        int signum = streq(exception.type, "timeout") ? SIGALRM : SIGTERM;
        ev_timer_stop(module_loop(jobs->module), &job->run->time_limit);
        steps_signal(job->run, "exec.stop", signum);
    }
}

static void on_time_limit(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct run *run = timer->data;
    AUTO(free) char *limit =
        duration_encode(run->job->spec->parsed.demand.duration);
    AUTO(free) char *note =
        xasprintf("the time limit of %s was reached", limit);

    job_raise(run->jobs, run->job, (struct exception){"timeout", note});
}

static void launch(struct jobs *jobs, struct job *job)
{
    job->run->launched = true;
    step_launch(job->run->steps, job->R, job->spec, job->cc);
}

static void on_alloc_stored(struct errand *errand, struct msg *response)
{
    struct jobs *jobs = errand->jobs;
    struct job *job = jobs_find(jobs, ((struct commit *)errand)->key.id);
    struct error err;
    bool stored = record_check(jobs, response, &err) == 0;

    if (job && stored)
        launch(jobs, job);
    else if (job)
        job_raise(jobs, job, (struct exception){"store", err.text});
}

/* Takes rset. */
static void create_run(struct jobs *jobs, struct job *job, struct rset rset)
{
    struct run *run = xmalloc(sizeof(*run));
    struct ev_loop *loop = module_loop(jobs->module);

    *run = (struct run){.jobs = jobs, .job = job};
    rset_get_ranks(&rset, &run->ranks);
    ev_timer_init(&run->time_limit, on_time_limit,
                  job->spec->parsed.demand.duration, 0);
    run->time_limit.data = run;
    if (rset.expiration > 0) {
        ev_now_update(loop);
        ev_timer_start(loop, &run->time_limit);
    }
    job->run = run;
    jobs->running++;
    step_create(run, 0, rset);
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
    job->R = json_incref(R);
    create_run(jobs, job, rset);
    job_post(jobs, job, EVENT_ALLOC, NULL);
    if (jobs->durable)
        commit(jobs, job, NULL, on_alloc_stored);
    else
        launch(jobs, job);
}

int on_alloc(void *self, struct msg *msg, struct error *err)
{
    json_int_t id;
    json_t *R;

    if (msg_unpack(msg, err, "{s:I s:o}", "id", &id, "R", &R) < 0)
        return -1;
    struct job *job = jobs_find(self, id);
    if (job) /* if not, it was cancelled, and its release is on the way */
        run_begin(self, job, R);
    return 0;
}

int on_deny(void *self, struct msg *msg, struct error *err)
{
    const char *note;
    json_int_t id;

    if (msg_unpack(msg, err, "{s:I s:s}", "id", &id, "note", &note) < 0)
        return -1;
    struct job *job = jobs_find(self, id);
    if (job)
        job_raise(self, job, (struct exception){"alloc", note});
    return 0;
}

int on_started(void *self, struct msg *msg, struct error *err)
{
    struct step *step;

    if (steps_find(self, msg, &step, err) < 0)
        return -1;
    if (!step)
        return 0;
    struct job *job = step->run->job;
    if (step->key.step == 0 && !history_find(&job->history, EVENT_START))
        job_post(self, job, EVENT_START, NULL);
    spawn_succeed(step);
    return 0;
}

int on_exited(void *self, struct msg *msg, struct error *err)
{
    struct step *step;
    int code;

    if (steps_find(self, msg, &step, err) < 0 ||
        msg_unpack(msg, err, "{s:i}", "code", &code) < 0)
        return -1;
    if (!step)
        return 0;
    struct run *run = step->run;
    struct job *job = run->job;
    if (!step->failed_to_start)
        run->code = MAX(run->code, code);
    if (step->key.step > 0) {
        step_order(step, "exec.forget", NULL, NULL);
        spawn_reclaim(step);
    } else {
        input_destroy(STEAL(run->input));
    }
    step_destroy(step);
    if (run->steps)
        return 0;

    /* If one task brought the rest down, its status is the job's (RFC 21). */
    json_t *cause = history_value(&job->history, EVENT_FATAL, "wait_status");
    job_post(self, job, EVENT_FINISH,
             xpack("{s:I}", "status",
                   cause ? json_integer_value(cause)
                         : (json_int_t)W_EXITCODE(run->code, 0)));
    retire(self, job);
    return 0;
}

static int unpack_exception(struct msg *msg, struct exception *exception,
                            struct error *err)
{
    *exception = (struct exception){0};
    return msg_unpack(msg, err, "{s:s s:s s:i}", "type", &exception->type,
                      "note", &exception->note, "code", &exception->code);
}

/* Every shell tends to meet the same trouble; the first speaks for all. */
static void raise_for_shell(struct run *run, struct exception exception)
{
    if (run->job->history.state == JOB_RUN)
        job_raise(run->jobs, run->job, exception);
}

static void on_doom(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct run *run = timer->data;
    struct exception exception;

    unpack_exception(run->sentence, &exception, NULL);
    raise_for_shell(run, exception);
}

int on_shell_exception(void *self, struct msg *msg, struct error *err)
{
    struct exception exception;
    struct step *step;
    double delay = 0;

    if (steps_find(self, msg, &step, err) < 0 ||
        unpack_exception(msg, &exception, err) < 0 ||
        msg_unpack(msg, err, "{s?F}", "delay", &delay) < 0)
        return -1;
    if (!step || step->failed_to_start)
        return 0;
    struct run *run = step->run;
    if (run->sentence && exception.code) /* the first failure is the cause */
        msg_unpack(run->sentence, NULL, "{s:i}", "code", &exception.code);
    if (delay <= 0 && step->key.step > 0 && spawn_fail(step, exception.note)) {
        step->failed_to_start = true;
        step_order(step, "exec.stop", xpack("{s:i}", "signum", SIGTERM), NULL);
    } else if (delay <= 0) {
        raise_for_shell(run, exception);
    } else if (!run->sentence) {
        run->sentence = msg_ref(msg);
        ev_timer_init(&run->doom, on_doom, delay, 0);
        run->doom.data = run;
        ev_timer_start(module_loop(run->jobs->module), &run->doom);
        family_share_fate(run, &exception, delay);
    }
    return 0;
}
