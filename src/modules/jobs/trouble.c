/* trouble.c - what jobs do while the store cannot be written.
 *
 * New ones are refused (submit.c), and the store keeps the records of the rest.
 * With a statedir, none may start, so the scheduler is paused.  A job that it
 * has already placed waits with its time limit stopped. */
#include "common/base/clock.h"
#include "modules/jobs/jobs.h"

static bool awaits_commit(const struct job *job)
{
    return job->history.state == JOB_RUN && job->run && !job->run->launched &&
           !job->run->perilog;
}

static void restart_clock(struct jobs *jobs, struct job *job)
{
    double now = clock_wall();
    double expiration =
        lifetime_expiration(jobs, now, job->spec->parsed.demand.duration);

    if (expiration == 0)
        return;
    json_t *R = json_deep_copy(job->R);
    json_path_set(R, "execution.starttime", json_real(now), NULL);
    json_decref(job->R);
    job->R = R;
    lifetime_move(jobs, job, expiration);
    store_tell(jobs, record_put(jobs, job));
}

int on_store_trouble(void *self, struct msg *notice, struct error *err)
{
    struct jobs *jobs = self;
    int troubled;

    if (msg_unpack(notice, err, "{s:b}", "troubled", &troubled) < 0)
        return -1;
    jobs->troubled = troubled;
    if (!jobs->durable)
        return 0;
    module_send(jobs->module,
                msg_notice(0, troubled ? "sched.pause" : "sched.resume", NULL));
    for (struct job *job = jobs->active; job; job = job->hh.next) {
        if (awaits_commit(job) && troubled)
            run_set_expiration(job->run, 0);
        else if (awaits_commit(job))
            restart_clock(jobs, job);
    }
    return 0;
}
