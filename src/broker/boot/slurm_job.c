#include "broker/boot/slurm_job.h"

#include <math.h>

#include "broker/attrs.h"
#include "broker/boot/aide.h"
#include "broker/boot/launcher.h"
#include "broker/lifecycle.h"
#include "broker/log.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/duration.h"

/* How long an answer may take, and how long before the end we ask once more. */
#define PATIENCE_S 10.0
#define LAST_LOOK_S 5.0

struct slurm_job {
    struct broker *broker;
    const char *id;
    char *step;   /* JOB.STEP, unless that is known to have no limit */
    bool of_step; /* what the running squeue is asked about */
    double ends;  /* the job's; 0 for never */
    bool settled;
    struct aide squeue;
    ev_timer timer; /* for the next question, or for giving up on this one */
};

void slurm_job_limit_gpus(void)
{
    if (getenv("SLURM_JOB_ID"))
        setenv("CUDA_VISIBLE_DEVICES", "", false);
}

static void set_timer(struct slurm_job *job, double seconds)
{
    ev_now_update(job->broker->loop);
    job->timer.repeat = seconds;
    ev_timer_again(job->broker->loop, &job->timer);
}

static void rest(struct slurm_job *job, double expiration)
{
    double interval = attrs_duration(job->broker, "slurm.poll-interval");
    double last_look = expiration - LAST_LOOK_S - clock_wall();

    job->settled = true;
    set_timer(job,
              fmin(fmin(interval, 1e9), last_look > 1 ? last_look : INFINITY));
}

static void take_end(struct slurm_job *job, double expiration)
{
    lifecycle_set_expiration(job->broker, expiration);
    rest(job, expiration);
}

static void do_without(struct slurm_job *job, const char *why)
{
    /* Newer releases say when the job was to end as it began. */
    double ends =
        job->ends ?: strtod(getenv("SLURM_JOB_END_TIME") ?: "0", NULL);

    log_printf(job->broker, job->settled || ends > 0 ? LOG_INFO : LOG_ERR,
               "cannot learn when Slurm job %s ends: %s", job->id, why);
    if (job->settled)
        rest(job, 0);
    else
        take_end(job, ends);
}

static void on_answer(void *arg, int wait_status);

static void ask(struct slurm_job *job, bool of_step)
{
    AUTO(free) char *which = of_step ? xasprintf("--steps=%s", job->step)
                                     : xasprintf("--jobs=%s", job->id);
    char *argv[] = {"squeue",
                    "--all",
                    "--noheader",
                    which,
                    of_step ? "--format=%S %l" : "--format=%A %e",
                    NULL};
    AUTO(env) struct env env = {0};
    struct error err;

    env_load(&env);
    launcher_unset(&env, "SQUEUE_*");
    env_set(&env, "SLURM_TIME_FORMAT", "%s");
    job->of_step = of_step;
    if (aide_start(&job->squeue, argv, &env, -1, &err) < 0) {
        aide_clear(&job->squeue);
        do_without(job, err.text);
        return;
    }
    children_watch(job->broker->children, job->squeue.pid, on_answer, job);
    set_timer(job, PATIENCE_S);
}

/* The id of an array's last job also selects the others. */
static void read_job(struct slurm_job *job, const struct strv *lines)
{
    AUTO(free) char *prefix = xasprintf("%s ", job->id);

    for (size_t i = 0; i < lines->count; i++) {
        const char *end = text_after(lines->items[i], prefix);
        if (!end)
            continue;
        job->ends = strtod(end, NULL); /* or "NONE" */
        if (job->step)
            ask(job, true);
        else
            take_end(job, job->ends);
        return;
    }
    do_without(job, lines->count ? lines->items[0] : "squeue does not list it");
}

static void read_step(struct slurm_job *job, const struct strv *lines)
{
    char *limit = "";
    double start = lines->count == 1 ? strtod(lines->items[0], &limit) : 0;
    double seconds;

    if (start > 0 && *limit == ' ' &&
        duration_decode_limit(limit + 1, &seconds, NULL) == 0) {
        take_end(job, fmin(start + seconds, job->ends ?: INFINITY));
        return;
    }
    if (streq(limit, " UNLIMITED"))
        free(STEAL(job->step));
    take_end(job, job->ends);
}

static void on_answer(void *arg, int wait_status)
{
    struct slurm_job *job = arg;
    AUTO(strv) struct strv lines = {0};

    job->squeue.pid = 0;
    aide_read(&job->squeue, &lines);
    aide_clear(&job->squeue);
    (job->of_step ? read_step : read_job)(job, &lines);
}

static void stop_asking(struct slurm_job *job)
{
    if (job->squeue.pid > 0)
        children_unwatch(job->broker->children, job->squeue.pid);
    aide_clear(&job->squeue);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct slurm_job *job = timer->data;

    if (job->squeue.pid == 0) {
        ask(job, false);
        return;
    }
    stop_asking(job);
    do_without(job, "squeue does not answer");
}

struct slurm_job *slurm_job_follow(struct broker *broker)
{
    const char *id = getenv("SLURM_JOB_ID"), *step = getenv("SLURM_STEP_ID");

    /* A nested instance has its time from its parent. */
    if (!id || broker->rank > 0 || attrs_number(broker, "instance-level") > 0)
        return NULL;
    struct slurm_job *job = xmalloc(sizeof(*job));
    *job = (struct slurm_job){.broker = broker, .id = id};
    /* Steps such as salloc's own shell have numbers beyond this. */
    if (step && text_to_int(step, 0, INT32_MAX, &(int64_t){0}, NULL) == 0)
        job->step = xasprintf("%s.%s", id, step);
    ev_init(&job->timer, on_timer);
    job->timer.data = job;
    ask(job, false);
    return job;
}

bool slurm_job_is_settled(const struct slurm_job *job)
{
    return !job || job->settled;
}

void slurm_job_destroy(struct slurm_job *job)
{
    if (!job)
        return;
    stop_asking(job);
    ev_timer_stop(job->broker->loop, &job->timer);
    free(job->step);
    free(job);
}
