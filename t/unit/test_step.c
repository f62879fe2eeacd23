/* What rank 0 makes of the news of a step that it has had to repeat. */
#include "modules/jobs/jobs.h"

#include "check.h"

extern const struct handler report_handlers[];

static struct jobs jobs;
static struct job job;
static struct run run;
static struct step *step;
static json_int_t latest_round; /* of the starts that were sent */

void module_send(struct module *module, struct msg *msg)
{
    latest_round = exec_round(msg);
    msg_unref(msg);
}

/* A second step keeps the job from ending with the first. */
static int set_up(void **state)
{
    jobs = (struct jobs){0};
    job = (struct job){.id = 7, .run = &run};
    run = (struct run){.jobs = &jobs, .job = &job, .launched = true};
    HASH_ADD(hh, jobs.active, id, sizeof(job.id), &job);
    step = step_create(&run, 0, (struct rset){0});
    step->start = exec_notice(0, "exec.start", step->key, NULL);
    step_create(&run, 1, (struct rset){0});
    return 0;
}

static int tear_down(void **state)
{
    while (run.steps)
        step_destroy(run.steps);
    HASH_CLEAR(hh, jobs.active);
    return 0;
}

/* Returns whether that has ended the step. */
static bool hear_exit(json_int_t round)
{
    const struct handler *handler = report_handlers;
    AUTO(msg) struct msg *news =
        exec_notice(0, "job-exec.exited", job_key(&job),
                    exec_result_encode((struct exec_result){.code = 1}));

    if (round)
        json_object_set_new(news->json, "round", json_integer(round));
    while (!streq(handler->topic, news->topic))
        handler++;
    assert_ok(handler->handle(&jobs, news, &err));
    return run.steps->key.step != 0;
}

static void an_exit_ends_a_step_that_was_never_repeated(void **state)
{
    assert_true(hear_exit(0));
}

/* An earlier one may have given up on a rank that is back, and still busy. */
static void only_the_latest_round_ends_one_that_was(void **state)
{
    step_repeat(step);
    json_int_t earlier_round = latest_round;
    step_repeat(step);
    assert_false(hear_exit(0));
    assert_false(hear_exit(earlier_round));
    assert_true(hear_exit(latest_round));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(an_exit_ends_a_step_that_was_never_repeated),
        FRESH(only_the_latest_round_ends_one_that_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
