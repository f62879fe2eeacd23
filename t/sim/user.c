/* user.c - the workload.  A client of rank 0 submits jobs with keys, cancels
 * some, and waits for all.  Whatever a crash leaves unanswered it asks again.
 *
 * Once the faults are over and those jobs have ended, a last one needs every
 * core.  Then each job's record is read back. */
#include "sim.h"

enum question { SUBMIT, AWAIT, LOOK_UP, CANCEL, QUESTIONS };

static const char *const topics[] = {"job-ingest.ensemble", "job-info.await",
                                     "job-info.lookup", "job-manager.raise"};

static struct errand {
    struct sim_job job;
    double submit_at, cancel_at; /* the second is 0 for never */
    enum question next;          /* CANCEL once it is through */
    bool asked[QUESTIONS];
} errands[SIM_MOST_JOBS];

static int count;
static struct sim_end *connection;
static ev_timer impatience;

struct sim_job *sim_user_job(int number)
{
    return &errands[number].job;
}

static json_t *make_jobspec(const struct sim_job *job)
{
    return xpack("{s:i s:[{s:s s:i s:[{s:s s:i s:s s:[{s:s s:i}]}]}]"
                 " s:[{s:[s] s:s s:{s:i}}]"
                 " s:{s:{s:i s:i s:s s:o} s:{s:i}}}",
                 "version", 1, "resources", "type", "node", "count",
                 job->nnodes, "with", "type", "slot", "count", 1, "label",
                 "task", "with", "type", "core", "count", job->ncores, "tasks",
                 "command", "work", "slot", "task", "count", "per_slot", 1,
                 "attributes", "system", "duration", 0, "retry", job->retries,
                 "cwd", "/", "submit-key", json_sprintf("%d", job->number),
                 "user", "number", job->number);
}

static json_t *make_payload(const struct sim_job *job, enum question question)
{
    if (question == SUBMIT)
        return xpack("{s:o}", "jobspec", make_jobspec(job));
    if (question == AWAIT)
        return xpack("{s:I s:s}", "id", job->id, "event", "clean");
    if (question == CANCEL)
        return xpack("{s:I s:s s:i}", "id", job->id, "type", "cancel",
                     "severity", 0);
    return xpack("{s:I s:[s s]}", "id", job->id, "keys", "eventlog",
                 "guest.output");
}

static void ask(struct errand *errand, enum question question)
{
    if (errand->asked[question])
        return;
    AUTO(msg) struct msg *request =
        msg_request(0, topics[question], make_payload(&errand->job, question));

    errand->asked[question] = true;
    errand->job.cancelled |= question == CANCEL;
    request->matchtag = 1 + errand->job.number * QUESTIONS + question;
    sim_end_send(connection, request);
}

static void take_answer(struct errand *errand, enum question question,
                        struct msg *response)
{
    const char *eventlog, *output;
    struct error err;
    json_int_t id;

    if (question == CANCEL) { /* it may have come too late */
        errand->cancel_at = 0;
        return;
    }
    if (msg_check(response, &err) < 0)
        sim_fail(question == SUBMIT ? "job %d is refused: %s"
                                    : "job %d is lost: %s",
                 errand->job.number, err.text);
    if (msg_unpack(response, NULL, "{s:[I]}", "ids", &id) == 0)
        sim_audit_id(&errand->job, id);
    if (question == LOOK_UP) {
        if (msg_unpack(response, &err, "{s:s s:s}", "eventlog", &eventlog,
                       "guest.output", &output) < 0)
            sim_fail("%s", err.text);
        sim_audit_record(&errand->job, eventlog, output);
    }
    errand->next++;
}

/* An end that it has heard of may not have been stored, so it waits anew. */
static void hear(void *arg, struct msg *response)
{
    if (response) {
        take_answer(&errands[(response->matchtag - 1) / QUESTIONS],
                    (response->matchtag - 1) % QUESTIONS, response);
        return;
    }
    connection = NULL;
    for (struct errand *each = errands; each < errands + count; each++) {
        memset(each->asked, 0, sizeof(each->asked));
        if (each->next > AWAIT)
            each->next = AWAIT;
    }
}

static bool have_reached(int first_ones, enum question question)
{
    for (int i = 0; i < first_ones; i++)
        if (errands[i].next < question)
            return false;
    return true;
}

static bool is_due(const struct errand *errand)
{
    if (errand->next == LOOK_UP)
        return have_reached(count, LOOK_UP);
    if (errand == &errands[count - 1] && errand->next == SUBMIT)
        return sim.calm && have_reached(count - 1, LOOK_UP);
    return errand->next < LOOK_UP && errand->submit_at <= sim.now;
}

static void on_impatience(struct ev_loop *loop, ev_timer *timer, int events)
{
    sim_after(loop, timer, sim_between(0, 1), on_impatience, NULL);
    sim.done = have_reached(count, CANCEL) && !sim_tasks_live();
    if (!connection && (connection = sim_broker_connect()))
        sim_end_attach(connection, loop, hear, NULL);
    for (struct errand *each = errands; connection && each < errands + count;
         each++) {
        if (is_due(each))
            ask(each, each->next);
        if (each->next == AWAIT && each->cancel_at > 0 &&
            each->cancel_at <= sim.now)
            ask(each, CANCEL);
    }
}

/* One draw to a statement, since C leaves the order of others open. */
static void plan(struct errand *errand)
{
    struct sim_job *job = &errand->job;

    job->nnodes = sim_chance(0.4) ? 1 : sim_pick(1, sim.size);
    job->ncores = sim_pick(1, SIM_CORES);
    job->retries = sim_pick(0, SIM_MOST_ATTEMPTS - 1);
    job->lines = sim_pick(0, 6);
    job->line_bytes = sim_chance(0.4) ? sim_pick(500, 2500) : 0;
    job->barriers = job->nnodes > 1 && sim_chance(0.4);
    job->bad_attempts = sim_chance(0.15) ? sim_pick(1, 2) : 0;
    job->pause_s = sim_scale(0.01, 40);
    errand->submit_at = sim_between(0, sim.busy_s);
    if (sim_chance(0.15))
        errand->cancel_at = errand->submit_at + sim_scale(0.01, 30);
}

static void plan_short(struct sim_job *job)
{
    job->ncores = 1;
    job->retries = sim_chance(0.05);
    job->lines = sim_pick(0, 1);
    job->line_bytes = sim_chance(0.02) ? 5000 : 0;
    job->bad_attempts = sim_chance(0.05);
    job->pause_s = sim_chance(0.03) ? 1 : 0.002;
}

void sim_user_begin(void)
{
    connection = NULL;
    count = sim.burst ? SIM_MOST_JOBS : sim_pick(3, 9);
    for (int i = 0; i < count; i++) {
        errands[i] = (struct errand){
            {.number = i, .nnodes = sim.size, .ncores = SIM_CORES}};
        if (i < count - 1)
            plan(&errands[i]);
        if (i < count - 1 && sim.burst)
            plan_short(&errands[i].job);
    }
    /* It may meet a node whose loss is only just being noticed. */
    errands[count - 1].job.retries = SIM_MOST_ATTEMPTS - 1;
    sim_after(sim.loop, &impatience, 0, on_impatience, NULL);
}

void sim_user_explain(void)
{
    for (enum question question = SUBMIT; question < CANCEL; question++)
        for (struct errand *each = errands; each < errands + count; each++)
            if (each->next == question && each->asked[question])
                sim_fail("it never finishes: %s of job %d (id %lld) has no "
                         "answer",
                         topics[question], each->job.number, each->job.id);
    sim_fail("it never finishes: a task has outlived its job");
}
