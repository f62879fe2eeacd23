#include <math.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "modules/jobs/jobs.h"

struct quarantine {
    struct jobs *jobs;
    struct job *job;
    struct idset ranks; /* on which its tasks may live */
    json_int_t since;   /* only a later prune tells of those */
    ev_timer timer;
    struct quarantine *prev, *next;
};

void quarantine_end(struct job *job)
{
    AUTO(free) struct quarantine *quarantine = STEAL(job->quarantine);

    if (!quarantine)
        return;
    ev_timer_stop(module_loop(quarantine->jobs->module), &quarantine->timer);
    DL_DELETE(quarantine->jobs->quarantines, quarantine);
    idset_clear(&quarantine->ranks);
}

static void lift(struct quarantine *quarantine)
{
    struct jobs *jobs = quarantine->jobs;
    AUTO(json) json_t *ids = xpack("[I]", quarantine->job->id);

    quarantine_end(quarantine->job);
    jobs_enqueue(jobs, ids);
    overview_outdate(jobs);
}

static void on_time(struct ev_loop *loop, ev_timer *timer, int events)
{
    lift(timer->data);
}

static double seconds_left(struct quarantine *quarantine)
{
    return ev_timer_remaining(module_loop(quarantine->jobs->module),
                              &quarantine->timer);
}

void quarantine_impose(struct jobs *jobs, struct job *job,
                       const struct idset *ranks, double seconds)
{
    struct ev_loop *loop = module_loop(jobs->module);
    struct quarantine *quarantine = job->quarantine;

    if (!quarantine) {
        quarantine = job->quarantine = xmalloc(sizeof(*quarantine));
        *quarantine = (struct quarantine){jobs, job};
        ev_timer_init(&quarantine->timer, on_time, 0, 0);
        quarantine->timer.data = quarantine;
        DL_APPEND(jobs->quarantines, quarantine);
    }
    idset_unite(&quarantine->ranks, ranks);
    quarantine->since = jobs->last_sequence;
    ev_now_update(loop);
    seconds = fmax(seconds, seconds_left(quarantine));
    ev_timer_stop(loop, &quarantine->timer);
    ev_timer_set(&quarantine->timer, seconds, 0);
    ev_timer_start(loop, &quarantine->timer);
}

/* Which of its nodes were lost is not on record, so it may be any. */
void quarantine_resume(struct jobs *jobs, struct job *job)
{
    const struct history_entry *retry =
        history_find(&job->history, EVENT_RETRY);
    AUTO(rset) struct rset rset = {0};
    AUTO(idset) struct idset ranks = {0};

    if (!retry ||
        !json_is_true(json_object_get(retry->context, "quarantine")) ||
        rset_decode(&rset, job->R, NULL) < 0)
        return;
    double left = retry->timestamp + reunion_lease_s(jobs) - clock_wall();
    rset_get_ranks(&rset, &ranks);
    if (left > 0)
        quarantine_impose(jobs, job, &ranks, fmin(left, reunion_lease_s(jobs)));
}

/* A prune spares a step only if rank 0 still waits for its end. */
void quarantine_note_pruned(struct jobs *jobs, int rank, json_int_t sequence)
{
    struct quarantine *quarantine, *next;

    DL_FOREACH_SAFE (jobs->quarantines, quarantine, next) {
        if (sequence <= quarantine->since)
            continue;
        idset_remove(&quarantine->ranks, rank);
        if (idset_empty(&quarantine->ranks))
            lift(quarantine);
    }
}

json_t *quarantine_describe(const struct job *job)
{
    struct quarantine *quarantine = job->quarantine;

    return quarantine
               ? xpack("{s:o s:f}", "ranks", idset_to_json(&quarantine->ranks),
                       "seconds", seconds_left(quarantine))
               : NULL;
}
