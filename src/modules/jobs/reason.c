#include "modules/jobs/reason.h"

#include "common/base/alloc.h"
#include "modules/jobs/jobs.h"

char *job_reason(struct jobs *jobs, const struct job *job)
{
    if (job->history.state != JOB_SCHED)
        return NULL;
    if (job_urgency(job) == URGENCY_HOLD)
        return xstrdup("held");
    if (job->quarantine)
        return xstrdup("waiting for a lost node's tasks to end");
    if (queues_hold_back(jobs, job))
        return xstrdup("queue is stopped");
    if (job->needs_down)
        return xstrdup("needs a node that is down");
    return xstrdup(job->needs_drained ? "needs a drained node"
                                      : "waiting for resources");
}

static int answer(struct jobs *jobs, struct job *job, struct msg *request,
                  struct error *err)
{
    return module_respond(
        jobs->module, request,
        xpack("{s:i s:i s:b s:o s:s* s:o* s:O*}", "state", job->history.state,
              "attempt", job->history.attempt, "queued", job->queued,
              "dependencies", job_dependencies(job), "perilog",
              job_perilog(job), "quarantine", quarantine_describe(job),
              "failure",
              history_value(&job->history, EVENT_FINISH, "failure")));
}

int on_why(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, answer, err);
}
