/* The store has a job as of its allocation, of the end of its prolog, and of
 * any change that a user was told had been made.  Whether its tasks were
 * started, and what became of them, only its nodes know: a repeated start asks
 * them. */
#include <math.h>
#include <signal.h>

#include "common/base/clock.h"
#include "modules/jobs/jobs.h"
#include "modules/jobs/mock.h"

/* For the shells to say that it ended in time, before its limit is applied. */
#define HEARING_S 5.0

static bool has_its_ranks(struct jobs *jobs, const struct job *job,
                          const struct rset *rset)
{
    return rset->count > 0 &&
           (mock_is_asked(&job->spec->parsed) ||
            rset->nodes[rset->count - 1].rank < (int)module_size(jobs->module));
}

void adoption_begin(struct jobs *jobs, struct job *job)
{
    const struct history *history = &job->history;
    AUTO(rset) struct rset rset = {0};

    if (!history_has_now(history, EVENT_ALLOC) ||
        rset_decode(&rset, job->R, NULL) < 0 ||
        !has_its_ranks(jobs, job, &rset)) {
        job_raise(
            jobs, job,
            (struct exception){"node-failure",
                               "the instance came back without its nodes"});
        return;
    }
    json_t *claim = queues_request(jobs, job->spec);
    json_object_update_new(claim,
                           xpack("{s:I s:O}", "id", job->id, "R", job->R));
    module_send(jobs->module, msg_notice(0, "sched.adopt", claim));
    job->queued = true;

    struct run *run = run_create(jobs, job, rset);
    rset = (struct rset){0};
    run->adopted = true;
    run->ticket =
        json_integer_value(history_value(history, EVENT_ALLOC, "ticket"));
    run->launched = !history_value(history, EVENT_ALLOC, "prolog") ||
                    (history_has_now(history, EVENT_PROLOG_FINISH) &&
                     json_integer_value(history_value(
                         history, EVENT_PROLOG_FINISH, "status")) == 0);
    run->cause = (int)json_integer_value(
        history_value(history, EVENT_FATAL, "wait_status"));
}

void adoption_finish(struct run *run)
{
    struct job *job = run->job;
    bool running = job->history.state == JOB_RUN;

    if (history_has_now(&job->history, EVENT_FINISH) ||
        (!run->launched && !running)) {
        step_destroy(run->steps);
        run_wind_up(run);
        return;
    }
    double expiration = run->steps->rset.expiration;
    if (running && expiration > 0)
        run_set_time_limit(run, fmax(expiration, clock_wall() + HEARING_S));
    if (!run->launched) {
        run_launch(run);
        return;
    }
    if (!running)
        step_order(run->steps, "exec.stop", xpack("{s:i}", "signum", SIGTERM),
                   NULL);
    step_launch(run->steps, job->R, job->spec, job->cc);
}
