/* lifetime.c - no job runs beyond the instance's attribute "expiration".
 *
 *     job-manager.expiration  a notice that it has changed */
#include <math.h>

#include "common/base/clock.h"
#include "common/base/json.h"
#include "common/format/duration.h"
#include "modules/jobs/jobs.h"

static double instance_end(struct jobs *jobs)
{
    return strtod(module_attr(jobs->module, "expiration"), NULL);
}

int lifetime_check(struct jobs *jobs, double duration, struct error *err)
{
    double end = duration > 0 ? instance_end(jobs) : 0;
    double left = end > 0 ? fmax(end - clock_wall(), 0) : INFINITY;

    if (duration <= left)
        return 0;
    AUTO(free) char *wanted = duration_encode(duration);
    AUTO(free) char *remaining = duration_encode(left);
    return fail(err,
                "job duration (%s) exceeds remaining instance lifetime (%s)",
                wanted, remaining);
}

double lifetime_expiration(struct jobs *jobs, double start, double duration)
{
    double end = instance_end(jobs), own = duration > 0 ? start + duration : 0;

    if (end == 0)
        return own;
    return fmax(start, own > 0 ? fmin(own, end) : end);
}

static double read_time(const struct job *job, const char *path)
{
    return json_number_value(json_path_get(job->R, path));
}

bool lifetime_cut_short(const struct job *job)
{
    double duration = job->spec->parsed.demand.duration;

    return duration == 0 ||
           read_time(job, "execution.expiration") <
               read_time(job, "execution.starttime") + duration;
}

void lifetime_move(struct jobs *jobs, struct job *job, double expiration)
{
    json_t *R = json_deep_copy(job->R);

    json_path_set(R, "execution.expiration", json_real(expiration), NULL);
    json_decref(job->R);
    job->R = R;
    job_post(jobs, job, EVENT_RESOURCE_UPDATE,
             xpack("{s:f}", "expiration", expiration));
    run_set_expiration(job->run, expiration);
}

static int on_expiration(void *self, struct msg *notice, struct error *err)
{
    struct jobs *jobs = self;

    overview_outdate(jobs);
    for (struct job *job = jobs->active; job; job = job->hh.next) {
        if (job->history.state != JOB_RUN || !job->run)
            continue;
        double expiration =
            lifetime_expiration(jobs, read_time(job, "execution.starttime"),
                                job->spec->parsed.demand.duration);
        if (expiration != read_time(job, "execution.expiration"))
            lifetime_move(jobs, job, expiration);
    }
    return 0;
}

const struct handler lifetime_handlers[] = {
    {"job-manager.expiration", on_expiration, HANDLER_INTERNAL}, {0}};
