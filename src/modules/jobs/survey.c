/* survey.c - puts one question to every shell of a running job.
 *
 *     job-info.survey  id, question  ->  answers
 *
 * Each answer gains the "step" that it is from.  A shell whose tasks have all
 * ended gives none. */
#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

/* A shell answers at once, unless it is stopped, or stuck in a plugin. */
#define PATIENCE_S 10.0

struct respondent {
    struct survey *survey;
    json_int_t step;
    int rank;
    struct call *call; /* NULL once it has answered */
};

struct survey {
    struct module *module;
    struct held *held;
    json_t *answers;
    ev_timer silence;
    size_t count, awaited;
    struct respondent respondents[];
};

static void destroy(void *arg)
{
    struct survey *survey = arg;

    for (size_t i = 0; i < survey->count; i++)
        call_cancel(survey->respondents[i].call);
    ev_timer_stop(module_loop(survey->module), &survey->silence);
    held_release(survey->held);
    json_decref(survey->answers);
    free(survey);
}

static void give_up(struct survey *survey, const struct error *why)
{
    module_respond_error(survey->module, held_request(survey->held), why);
    destroy(survey);
}

static void on_silence(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct survey *survey = timer->data;
    const struct respondent *silent = survey->respondents;
    struct error err;

    while (!silent->call)
        silent++;
    error_set(&err, ETIMEDOUT, "the job's shell on rank %d does not answer",
              silent->rank);
    give_up(survey, &err);
}

static void on_answer(void *arg, struct msg *response)
{
    struct respondent *respondent = arg;
    struct survey *survey = respondent->survey;
    struct error err;

    respondent->call = NULL;
    ev_timer_again(module_loop(survey->module), &survey->silence);
    if (msg_unpack(response, &err, "{}") == 0) {
        json_t *answer = json_copy(msg_json(response));
        json_object_set_new(answer, "step", json_integer(respondent->step));
        json_array_append_new(survey->answers, answer);
    } else if (err.code != ENOENT) {
        give_up(survey, &err);
        return;
    }
    if (--survey->awaited > 0)
        return;
    module_respond(survey->module, held_request(survey->held),
                   xpack("{s:O}", "answers", survey->answers));
    destroy(survey);
}

static void ask_step(struct survey *survey, const struct step *step,
                     const char *question)
{
    for (size_t i = 0; i < step->rset.count; i++) {
        struct respondent *respondent = &survey->respondents[survey->awaited++];
        *respondent = (struct respondent){survey, step->key.step,
                                          step->rset.nodes[i].rank};
        respondent->call = module_call(
            survey->module,
            exec_question(respondent->rank, step->key, question, NULL),
            on_answer, respondent);
    }
}

static int begin(struct jobs *jobs, struct job *job, struct msg *request,
                 struct error *err)
{
    const char *question;
    size_t count = 0;

    if (msg_unpack(request, err, "{s:s}", "question", &question) < 0)
        return -1;
    if (!job->run || !job->run->launched)
        return fail_code(err, ESRCH, "%s: job is not running", JOBID(job->id));
    for (const struct step *step = job->run->steps; step; step = step->next)
        count += step->rset.count;

    struct survey *survey =
        xmalloc(sizeof(*survey) + count * sizeof(*survey->respondents));
    *survey = (struct survey){
        jobs->module, module_hold(jobs->module, request, destroy, survey),
        json_array(), .count = count};
    ev_timer_init(&survey->silence, on_silence, 0, PATIENCE_S);
    survey->silence.data = survey;
    ev_timer_again(module_loop(jobs->module), &survey->silence);
    for (const struct step *step = job->run->steps; step; step = step->next)
        ask_step(survey, step, question);
    return 0;
}

int on_survey(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, begin, err);
}
