/* idle.c - waiting for the queues to be empty, or for nothing to run.
 *
 *     job-manager.drain        answered once no job is active
 *     job-manager.idle         ->  pending, once none runs or is about to
 *     job-manager.alloc-query  ->  queue_length, alloc_pending, running */
#include <utlist.h>

#include "common/base/alloc.h"
#include "modules/jobs/jobs.h"

struct idler {
    struct idler **list;
    struct held *held;
    bool until_empty;
    struct idler *prev, *next;
};

static void destroy(void *arg)
{
    struct idler *idler = arg;

    DL_DELETE(*idler->list, idler);
    held_release(idler->held);
    free(idler);
}

static void on_scheduler_caught_up(struct errand *errand, struct msg *response)
{
    struct jobs *jobs = errand->jobs;
    struct idler *idler, *next;

    DL_FOREACH_SAFE (jobs->idlers, idler, next) {
        if (idler->until_empty ? jobs->active != NULL : jobs->runs != NULL)
            continue;
        module_respond(jobs->module, held_request(idler->held),
                       idler->until_empty ? NULL
                                          : xpack("{s:i}", "pending",
                                                  HASH_COUNT(jobs->active)));
        destroy(idler);
    }
}

/* Between one job's end and the next one's allocation nothing runs, so the
 * scheduler must have had its say. */
void idlers_notify(struct jobs *jobs)
{
    bool awaited = false;
    struct idler *idler;

    if (jobs->runs)
        return;
    DL_FOREACH (jobs->idlers, idler)
        awaited |= !idler->until_empty || !jobs->active;
    if (!awaited)
        return;
    struct errand *errand = xmalloc(sizeof(*errand));
    *errand = (struct errand){.resume = on_scheduler_caught_up};
    errand_send(jobs, errand, msg_request(0, "sched.sync", NULL));
}

static int await(struct jobs *jobs, struct msg *request, bool until_empty)
{
    struct idler *idler = xmalloc(sizeof(*idler));

    *idler = (struct idler){&jobs->idlers,
                            module_hold(jobs->module, request, destroy, idler),
                            until_empty};
    DL_APPEND(*idler->list, idler);
    idlers_notify(jobs);
    return 0;
}

static int on_drain(void *self, struct msg *request, struct error *err)
{
    return await(self, request, true);
}

static int on_idle(void *self, struct msg *request, struct error *err)
{
    return await(self, request, false);
}

static int count_runs(const struct jobs *jobs)
{
    int count = 0;

    for (const struct run *run = jobs->runs; run; run = run->next)
        count++;
    return count;
}

static int on_alloc_query(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    int kept_back = 0, offered = 0;

    for (const struct job *job = jobs->active; job; job = job->hh.next) {
        if (job->history.state != JOB_SCHED || job_urgency(job) == URGENCY_HOLD)
            continue;
        if (queues_hold_back(jobs, job))
            kept_back++;
        else
            offered++;
    }
    return module_respond(jobs->module, request,
                          xpack("{s:i s:i s:i}", "queue_length", kept_back,
                                "alloc_pending", offered, "running",
                                count_runs(jobs)));
}

const struct handler idle_handlers[] = {
    {"job-manager.drain", on_drain},
    {"job-manager.idle", on_idle},
    {"job-manager.alloc-query", on_alloc_query},
    {0},
};
