/* submit.c - checks a request, and turns it into queued jobs.
 *
 *     job-ingest.submit    J, urgency, flags  ->  id
 *     job-ingest.ensemble  jobspec, cc, watch ->  ids
 *
 * An ensemble has one job for each number in the idset cc, or just one job if
 * there is no cc.  With a statedir, the answer waits for the commit.
 *
 * A request goes through these, each of which may have to wait:
 *
 *     its key -> checks -> dependencies -> the store, if it is in trouble
 *             -> the scheduler -> the commit
 *
 * The key is first, so that a repeat is answered whatever has changed since. */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"
#include "modules/jobs/keyed.h"
#include "modules/jobs/mock.h"

enum { RETRY_MAX = 1000, DEPENDENCIES_MAX = 1 << 21 };

struct submission {
    struct errand errand;
    struct msg *request;
    json_t *jobspec;
    struct keyed *keyed; /* NULL if it has no key */
    struct spec *spec;
    struct idset copies;
    int urgency, flags;
    json_t *ids, *added; /* of all its jobs, and of the new ones */
    struct claim *claim;
    json_t *unmet, *fates; /* of its dependencies */
};

static void clear(struct errand *errand)
{
    struct submission *submission = (struct submission *)errand;

    msg_unref(submission->request);
    spec_unref(submission->spec);
    idset_clear(&submission->copies);
    json_decref(submission->jobspec);
    keyed_destroy(submission->keyed);
    json_decref(submission->ids);
    json_decref(submission->added);
    claim_unref(submission->claim);
    json_decref(submission->unmet);
    json_decref(submission->fates);
}

/* Takes ids, of jobs that are like the model. */
static void tell_sched(struct jobs *jobs, const char *topic,
                       const struct job *model, json_t *ids)
{
    json_t *request = queues_request(jobs, model->spec);

    json_object_set_new(request, "ids", ids);
    json_object_set_new(request, "urgency", json_integer(job_urgency(model)));
    module_send(jobs->module, msg_notice(0, topic, request));
}

void jobs_enqueue(struct jobs *jobs, json_t *ids)
{
    const struct job *model = NULL;
    json_t *id, *alike = NULL;
    size_t index;

    json_array_foreach (ids, index, id) {
        struct job *job = jobs_find(jobs, json_integer_value(id));
        if (!job || job->queued || job->quarantine ||
            job->history.state != JOB_SCHED)
            continue;
        if (model && (job->spec != model->spec ||
                      job_urgency(job) != job_urgency(model)))
            tell_sched(jobs, "sched.enqueue", model, STEAL(alike));
        if (!alike) {
            model = job;
            alike = json_array();
        }
        job->queued = true;
        json_array_append(alike, id);
    }
    if (alike)
        tell_sched(jobs, "sched.enqueue", model, alike);
}

void jobs_requeue(struct jobs *jobs, const struct job *job)
{
    if (job->queued && job->history.state == JOB_SCHED)
        tell_sched(jobs, "sched.update", job, xpack("[I]", job->id));
}

static void accept_jobs(struct submission *submission)
{
    struct jobs *jobs = submission->errand.jobs;

    jobs_enqueue(jobs, submission->added);
    module_respond(
        jobs->module, submission->request,
        streq(submission->request->topic, "job-ingest.submit")
            ? xpack("{s:O}", "id", json_array_get(submission->ids, 0))
            : xpack("{s:O}", "ids", submission->ids));
}

static void on_committed(struct errand *errand, struct msg *response)
{
    struct submission *submission = (struct submission *)errand;
    struct jobs *jobs = errand->jobs;
    struct error err;
    size_t index;
    json_t *id;

    if (record_check(jobs, response, &err) == 0) {
        spec_note_stored(submission->spec);
        accept_jobs(submission);
        return;
    }
    json_array_foreach (submission->added, index, id) {
        struct job *job = jobs_find(jobs, json_integer_value(id));
        if (!job)
            continue;
        job->refused = !job->recorded;
        job_raise(jobs, job, (struct exception){"store", err.text});
    }
    module_respond_error(jobs->module, submission->request, &err);
}

json_int_t jobs_next_id(struct jobs *jobs)
{
    uint64_t elapsed_ms = (uint64_t)((clock_steady() - jobs->id_epoch) * 1e3);

    return jobs->last_id = (json_int_t)jobid_next(jobs->last_id, elapsed_ms);
}

/* The contexts of a job's first events, which an ensemble shares: submit,
 * priority, and each dependency-add. */
static json_t *make_contexts(uint32_t userid, int urgency, int flags,
                             json_t *unmet)
{
    json_t *contexts =
        xpack("[{s:I s:i s:i s:i} {s:I}]", "userid", (json_int_t)userid,
              "urgency", urgency, "flags", flags, "version", 1, "priority",
              urgency_to_priority(urgency));
    const char *description;
    json_t *context;

    json_object_foreach (unmet, description, context)
        json_array_append(contexts, context);
    return contexts;
}

static struct job *admit(struct jobs *jobs, struct job *job, json_t *contexts)
{
    size_t count = json_array_size(contexts);

    HASH_ADD(hh, jobs->active, id, sizeof(job->id), job);
    job_post(jobs, job, EVENT_SUBMIT, json_incref(json_array_get(contexts, 0)));
    for (size_t i = 2; i < count; i++)
        job_post(jobs, job, EVENT_DEPENDENCY_ADD,
                 json_incref(json_array_get(contexts, i)));
    job_post(jobs, job, EVENT_VALIDATE, NULL);
    if (count == 2) {
        job_post(jobs, job, EVENT_DEPEND, NULL);
        job_post(jobs, job, EVENT_PRIORITY,
                 json_incref(json_array_get(contexts, 1)));
    }
    return job;
}

struct job *jobs_add(struct jobs *jobs, json_int_t id, struct spec *spec,
                     uint32_t userid, int urgency)
{
    AUTO(json) json_t *contexts = make_contexts(userid, urgency, 0, NULL);
    return admit(jobs, job_create(id, spec, JOBSPEC_NO_CC), contexts);
}

static void add_job(struct submission *submission, int cc, json_t *contexts)
{
    struct jobs *jobs = submission->errand.jobs;
    struct job *job = admit(
        jobs, job_create(jobs_next_id(jobs), submission->spec, cc), contexts);
    json_t *id = json_integer(job->id);

    json_array_append_new(submission->ids, id);
    json_array_append(submission->added, id);
    job->claim = claim_ref(submission->claim);
    if (job->history.state == JOB_DEPEND)
        depend_begin(jobs, job, submission->unmet, submission->fates);
    keyed_add(submission->keyed, job);
}

/* Makes a job for each copy that its key does not give one. */
static void add_jobs(struct submission *submission)
{
    AUTO(json) json_t *contexts =
        make_contexts(submission->request->userid, submission->urgency,
                      submission->flags, submission->unmet);
    /* With no copies the first is IDSET_NONE, which is JOBSPEC_NO_CC too. */
    int cc = idset_next(&submission->copies, IDSET_NONE);

    do {
        json_t *known = keyed_find(submission->keyed, cc);
        if (known)
            json_array_append(submission->ids, known);
        else
            add_job(submission, cc, contexts);
    } while ((cc = idset_next(&submission->copies, cc)) != IDSET_NONE);
}

/* They are one transaction, so the last one's answer will do. */
static void offer_jobs(struct submission *submission)
{
    struct jobs *jobs = submission->errand.jobs;
    struct msg *put = NULL;
    size_t index;
    json_t *id;

    spec_offer(jobs, submission->spec);
    json_array_foreach (submission->added, index, id) {
        if (put)
            store_tell(jobs, put);
        put = record_offer(jobs_find(jobs, json_integer_value(id)));
    }
    submission->errand.resume = on_committed;
    errand_send(jobs, &submission->errand, put);
}

static void on_checked(struct errand *errand, struct msg *response)
{
    struct submission *submission = (struct submission *)errand;
    struct error err;

    if (msg_check(response, &err) < 0) {
        module_respond_error(errand->jobs->module, submission->request, &err);
        return;
    }
    add_jobs(submission);
    if (errand->jobs->durable)
        offer_jobs(submission);
    else
        accept_jobs(submission);
}

static void ask_scheduler(struct submission *submission)
{
    struct jobs *jobs = submission->errand.jobs;

    submission->errand.resume = on_checked;
    errand_send(
        jobs, &submission->errand,
        msg_request(0, "sched.check", queues_request(jobs, submission->spec)));
}

static void on_store_tried(struct errand *errand, struct msg *response)
{
    struct submission *submission = (struct submission *)errand;
    struct error err;

    if (record_check(errand->jobs, response, &err) == 0)
        ask_scheduler(submission);
    else
        module_respond_error(errand->jobs->module, submission->request, &err);
}

/* For one that is waiting for no answer.  why is NULL if the broker is
 * stopping. */
static void refuse(struct submission *submission, const struct error *why)
{
    if (why)
        module_respond_error(submission->errand.jobs->module,
                             submission->request, why);
    errand_destroy(&submission->errand);
}

static void on_fates_known(void *arg, struct jobs *jobs, json_t *fates,
                           const struct error *why)
{
    struct submission *submission = arg;

    errand_enlist(jobs, &submission->errand);
    submission->fates = json_incref(fates);
    if (!fates) {
        refuse(submission, why);
    } else if (jobs->troubled) {
        submission->errand.resume = on_store_tried;
        errand_send(jobs, &submission->errand,
                    msg_request(0, "store.sync", NULL));
    } else {
        ask_scheduler(submission);
    }
}

static int check_retry(const struct jobspec *jobspec, struct error *err)
{
    json_t *retry = json_object_get(jobspec->system, "retry");
    json_int_t count = json_is_integer(retry) ? json_integer_value(retry) : -1;

    if (retry && (count < 0 || count > RETRY_MAX))
        return fail(err, "the number of retries must be from 0 to %d",
                    RETRY_MAX);
    return 0;
}

/* Printing takes time, and cannot make the text ten times what was sent. */
static bool is_too_large(const struct submission *submission)
{
    const struct msg *sent = submission->request;

    if (sent->text &&
        sent->text->size + blob_size(sent->bulk) < JOBSPEC_MAX_BYTES / 10)
        return false;
    AUTO(blob) struct blob *text = json_print_blob(submission->spec->json);
    return text->size > JOBSPEC_MAX_BYTES;
}

static int check(struct jobs *jobs, struct submission *submission,
                 struct error *err)
{
    AUTO(json) json_t *jobspec = STEAL(submission->jobspec);

    if (jobs->closing)
        return fail_code(err, ESHUTDOWN, "the instance is shutting down");
    if (submission->urgency < URGENCY_HOLD || submission->urgency > URGENCY_MAX)
        return fail(err, "the urgency must be from %d to %d", URGENCY_HOLD,
                    URGENCY_MAX);
    if (queues_admit(jobs, jobspec, err) < 0 ||
        !(submission->spec = spec_share(jobs, jobspec, err)) ||
        check_retry(&submission->spec->parsed, err) < 0 ||
        mock_check(&submission->spec->parsed,
                   idset_next(&submission->copies, IDSET_NONE), err) < 0 ||
        lifetime_check(jobs, submission->spec->parsed.demand.duration, err) <
            0 ||
        !(submission->unmet = depend_decode(&submission->spec->parsed, err)) ||
        spec_check_invocation(submission->spec, err) < 0)
        return -1;
    if (json_object_size(submission->unmet) * idset_count(&submission->copies) >
        DEPENDENCIES_MAX)
        return fail_code(
            err, E2BIG,
            "the copies have too many dependencies in all (the limit is %d): "
            "let them depend on one job that has those",
            DEPENDENCIES_MAX);
    if (is_too_large(submission))
        return fail_code(err, E2BIG,
                         "the jobspec is too large (the limit is %d bytes)",
                         JOBSPEC_MAX_BYTES);
    return 0;
}

static void on_key_known(void *arg, const struct error *why)
{
    struct submission *submission = arg;
    struct jobs *jobs = submission->errand.jobs;
    struct error err;

    if (!why && submission->keyed && keyed_is_complete(submission->keyed)) {
        add_jobs(submission);
        accept_jobs(submission);
        errand_destroy(&submission->errand);
    } else if (why || check(jobs, submission, &err) < 0) {
        refuse(submission, why ? why : &err);
    } else {
        if (json_is_true(json_object_get(submission->request->json, "watch")))
            submission->claim = claim_create(jobs, submission->request);
        errand_delist(&submission->errand); /* it is depend.c's to end */
        depend_check(jobs, submission->unmet, on_fates_known, submission);
    }
}

static int submit(struct jobs *jobs, struct msg *request, json_t *jobspec,
                  const char *copies, struct error *err)
{
    struct submission *submission = xmalloc(sizeof(*submission));

    *submission = (struct submission){
        .errand = {.clear = clear},
        .request = msg_ref(request),
        .jobspec = json_incref(jobspec),
        .urgency = URGENCY_DEFAULT,
        .ids = json_array(),
        .added = json_array(),
    };
    errand_enlist(jobs, &submission->errand);
    if (msg_unpack(request, err, "{s?i s?i}", "urgency", &submission->urgency,
                   "flags", &submission->flags) < 0 ||
        (copies &&
         jobspec_decode_copies(&submission->copies, copies, err) < 0) ||
        keyed_create(jobs, jobspec, &submission->copies, &submission->keyed,
                     err) < 0) {
        errand_destroy(&submission->errand);
        return -1;
    }
    if (submission->keyed)
        keyed_look_up(submission->keyed, on_key_known, submission);
    else
        on_key_known(submission, NULL);
    return 0;
}

static int on_submit_ensemble(void *self, struct msg *request,
                              struct error *err)
{
    const char *copies = NULL;
    json_t *jobspec;

    if (msg_unpack(request, err, "{s:o s?s}", "jobspec", &jobspec, "cc",
                   &copies) < 0)
        return -1;
    json_t *system = json_path_get(jobspec, "attributes.system");
    if (json_is_true(json_object_get(system, "environment")) && request->bulk) {
        json_t *environment = spec_parse_environment(self, request->bulk, err);
        if (!environment)
            return -1;
        json_object_set(system, "environment", environment);
    }
    return submit(self, request, jobspec, copies, err);
}

/* J is HEADER.JOBSPEC.SIGNATURE in base64 (RFC 39).  The socket has already
 * proved who sent it, so only the middle matters. */
static int on_submit(void *self, struct msg *request, struct error *err)
{
    const char *signed_text, *start, *end;
    AUTO(blob) struct blob *text = NULL;
    json_error_t why;

    if (msg_unpack(request, err, "{s:s}", "J", &signed_text) < 0)
        return -1;
    if (!(start = strchr(signed_text, '.')) || !(end = strchr(++start, '.')) ||
        !(text = text_from_base64(start, end - start)))
        return fail(err, "J is not a signed jobspec");
    if (json_check_size(text, err) < 0)
        return -1;
    AUTO(json) json_t *jobspec = json_loads(text->data, 0, &why);
    if (!jobspec)
        return fail(err, "the jobspec is not JSON: %s", why.text);
    return submit(self, request, jobspec, NULL, err);
}

const struct handler submit_handlers[] = {
    {"job-ingest.submit", on_submit},
    {"job-ingest.preview", on_job_preview},
    {"job-ingest.ensemble", on_submit_ensemble},
    {0},
};
