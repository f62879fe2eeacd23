#include "modules/jobs/reason.h"

#include "common/base/alloc.h"
#include "modules/jobs/jobs.h"

char *job_reason(struct jobs *jobs, const struct job *job)
{
    if (job->history.state != JOB_SCHED)
        return NULL;
    if (job_urgency(job) == URGENCY_HOLD)
        return xstrdup("held");
    if (queues_hold_back(jobs, job))
        return xstrdup("queue is stopped");
    return xstrdup(job->stalled ? "needs a drained node"
                                : "waiting for resources");
}
