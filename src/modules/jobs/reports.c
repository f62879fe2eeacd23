/* reports.c - what the scheduler and the shells say of a job. */
#include "modules/jobs/jobs.h"

static int on_alloc(void *self, struct msg *msg, struct error *err)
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

static int on_deny(void *self, struct msg *msg, struct error *err)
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

static int on_stall(void *self, struct msg *notice, struct error *err)
{
    json_t *ids, *id;
    size_t index;
    int drained, down;

    if (msg_unpack(notice, err, "{s:o s:b s:b}", "ids", &ids, "drained",
                   &drained, "down", &down) < 0)
        return -1;
    json_array_foreach (ids, index, id) {
        struct job *job = jobs_find(self, json_integer_value(id));
        if (!job)
            continue;
        job->needs_drained = drained;
        job->needs_down = down;
    }
    return 0;
}

static int on_estimate(void *self, struct msg *notice, struct error *err)
{
    json_int_t id;
    double when;

    if (msg_unpack(notice, err, "{s:I s:F}", "id", &id, "when", &when) < 0)
        return -1;
    struct job *job = jobs_find(self, id);
    if (job)
        job->t_estimate = when;
    overview_outdate(self);
    return 0;
}

static int on_started(void *self, struct msg *msg, struct error *err)
{
    struct step *step;

    if (steps_find(self, msg, &step, err) < 0)
        return -1;
    if (!step)
        return 0;
    struct job *job = step->run->job;
    if (step->key.step == 0 && !history_has_now(&job->history, EVENT_START)) {
        double time = json_number_value(json_object_get(msg_json(msg), "time"));
        job_post_at(self, job, EVENT_START, step->run->adopted ? time : 0,
                    NULL);
        if (!step->run->adopted)
            input_repeat(job);
    }
    spawn_succeed(step);
    return 0;
}

static int on_exited(void *self, struct msg *msg, struct error *err)
{
    struct step *step;
    struct exec_result result;

    if (steps_find(self, msg, &step, err) < 0 ||
        exec_result_decode(&result, msg, err) < 0)
        return -1;
    /* An earlier round may have given up on a rank that is back, and busy. */
    if (!step || step->round != exec_round(msg))
        return 0;
    struct run *run = step->run;
    if (result.output > output_received(step)) { /* it overtook a reunion */
        step_repeat(step);
        return 0;
    }
    if (step->failed_to_start)
        result.code = 0;
    exec_result_merge(&run->result, result);
    if (step->key.step > 0) {
        step_order(step, "exec.forget", NULL, NULL);
        spawn_reclaim(step);
    } else {
        input_notice_exit(run->job);
    }
    step_destroy(step);
    if (!run->steps)
        run_conclude(run);
    return 0;
}

static int unpack_exception(struct msg *msg, struct exception *exception,
                            struct error *err)
{
    *exception = (struct exception){0};
    return msg_unpack(msg, err, "{s:s s:s s:i}", "type", &exception->type,
                      "note", &exception->note, "code", &exception->code);
}

static void on_doom(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct run *run = timer->data;
    struct exception exception;

    unpack_exception(run->sentence, &exception, NULL);
    run_fail(run, exception);
}

/* A broker that has died takes its tasks with it, though not at once. */
static void note_lost_ranks(struct run *run, struct msg *exception)
{
    const double dying_s = 2;
    AUTO(idset) struct idset lost = {0};
    double lease = reunion_lease_s(run->jobs);

    if (run->job->history.attempt < job_retries(run->job) &&
        msg_unpack_idset(exception, "lost", &lost, NULL) == 0)
        quarantine_impose(
            run->jobs, run->job, &lost,
            json_is_true(json_object_get(msg_json(exception), "dying"))
                ? dying_s
                : lease);
}

static int on_shell_exception(void *self, struct msg *msg, struct error *err)
{
    struct exception exception;
    struct step *step;
    double delay = 0;
    int final = false;

    if (steps_find(self, msg, &step, err) < 0 ||
        unpack_exception(msg, &exception, err) < 0 ||
        msg_unpack(msg, err, "{s?F s?i s?b}", "delay", &delay, "severity",
                   &exception.severity, "final", &final) < 0)
        return -1;
    if (step)
        note_lost_ranks(step->run, msg);
    if (!step || step->failed_to_start)
        return 0;
    struct run *run = step->run;
    if (exception.severity > 0) {
        job_raise(run->jobs, run->job, exception);
        return 0;
    }
    run->last = run->last || final;
    if (run->sentence && exception.code) /* the first failure is the cause */
        msg_unpack(run->sentence, NULL, "{s:i}", "code", &exception.code);
    if (delay <= 0 && step->key.step > 0 && spawn_fail(step, exception.note)) {
        step->failed_to_start = true;
        step_order(step, "exec.stop", xpack("{s:i}", "signum", SIGTERM), NULL);
    } else if (delay <= 0) {
        run_fail(run, exception);
    } else if (!run->sentence) {
        run->sentence = msg_ref(msg);
        ev_timer_init(&run->doom, on_doom, delay, 0);
        run->doom.data = run;
        ev_timer_start(module_loop(run->jobs->module), &run->doom);
        family_share_fate(run, &exception, delay);
    }
    return 0;
}

const struct handler report_handlers[] = {
    {"job-sched.alloc", on_alloc, HANDLER_INTERNAL},
    {"job-sched.deny", on_deny, HANDLER_INTERNAL},
    {"job-sched.estimate", on_estimate, HANDLER_INTERNAL},
    {"job-sched.stall", on_stall, HANDLER_INTERNAL},
    {"job-exec.started", on_started, HANDLER_INTERNAL},
    {"job-exec.exited", on_exited, HANDLER_INTERNAL},
    {"job-exec.exception", on_shell_exception, HANDLER_INTERNAL},
    {0},
};
