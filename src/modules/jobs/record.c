/* record.c - a job as a row of the store, and back. */
#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/jobs/inquiry.h"

/* What listings find an inactive job by. */
static json_t *search_columns(const struct job *job)
{
    const char *queue = job_queue_name(job);
    AUTO(free) char *name = jobspec_name(&job->spec->parsed, job->cc);

    return xpack("[O? s s? i]",
                 history_value(&job->history, EVENT_SUBMIT, "userid"), name,
                 queue, history_result(&job->history));
}

static struct msg *write_row(const char *statement, const struct job *job)
{
    double ended = history_time(&job->history, EVENT_CLEAN);
    AUTO(free) char *log = history_encode(&job->history);
    json_t *row = xpack("[I s s? o? o O? o? I]", job->id, job->spec->digest.hex,
                        spec_environment_hash(job->spec),
                        job->cc == JOBSPEC_NO_CC ? NULL : json_integer(job->cc),
                        json_string_nocheck(log), job->R,
                        ended > 0 ? json_real(ended) : NULL, job->spooled);
    if (ended > 0) {
        AUTO(json) json_t *columns = search_columns(job);
        json_array_extend(row, columns);
    }
    struct msg *put = store_query(statement, row);

    json_object_set_new(put->json, "patient", json_true());
    return msg_with_bulk(put, blob_ref(job->short_output));
}

struct msg *record_offer(const struct job *job)
{
    return write_row("job.put", job);
}

struct msg *record_put(struct jobs *jobs, struct job *job)
{
    spec_store(jobs, job->spec);
    job->recorded = true;
    return store_keep(write_row("job.update", job));
}

int record_check(struct jobs *jobs, struct msg *response, struct error *err)
{
    if (msg_check(response, err) == 0)
        return 0;
    return fail_code(err, err->code, "cannot store the job: %s", err->text);
}

struct job *record_decode(struct jobs *jobs, json_t *row, struct spec *spec,
                          struct error *err)
{
    json_t *log, *R = NULL, *body = NULL, *environment = NULL;
    json_int_t id, spooled = 0;
    int cc = JOBSPEC_NO_CC;

    if (json_take_apart(row, "job record", err, "{s:I s?i s:o s?o s?I s?o s?o}",
                        "id", &id, "cc", &cc, "log", &log, "R", &R, "spooled",
                        &spooled, "spec_body", &body, "environment_body",
                        &environment) < 0)
        return NULL;
    AUTO(spec) struct spec *own = NULL;
    if (!spec && body && !(own = spec_load(jobs, body, environment, err)))
        return NULL;
    AUTO(job) struct job *job = job_create(id, spec ?: own, cc);
    job->R = json_incref(R);
    job->spooled = spooled;
    return history_replay(&job->history, log, err) < 0 ? NULL : STEAL(job);
}

struct fetch {
    struct inquiry inquiry;
    json_int_t id;
    job_fn *fn;
};

static int use_record(struct fetch *fetch, struct msg *request,
                      struct msg *response, struct error *err)
{
    struct jobs *jobs = fetch->inquiry.errand.jobs;
    json_t *rows;

    if (msg_unpack(response, err, "{s:o}", "rows", &rows) < 0)
        return -1;
    if (json_array_size(rows) == 0)
        return fail_code(err, ENOENT, "%s: no such job", JOBID(fetch->id));
    AUTO(job) struct job *job =
        record_decode(jobs, json_array_get(rows, 0), NULL, err);
    if (!job)
        return -1;
    if (job->history.state != JOB_INACTIVE)
        return fail_code(err, EIO, "%s: its end could not be stored",
                         JOBID(job->id));
    job->short_output = blob_ref(response->bulk);
    return fetch->fn(jobs, job, request, err);
}

static void on_fetched(struct errand *errand, struct msg *response)
{
    struct fetch *fetch = (struct fetch *)errand;
    AUTO(msg) struct msg *request = inquiry_end(&fetch->inquiry);
    struct error err;

    if (use_record(fetch, request, response, &err) < 0)
        module_respond_error(errand->jobs->module, request, &err);
}

static int find_or_fetch(struct jobs *jobs, struct msg *request,
                         const char *statement, job_fn *fn, struct error *err)
{
    json_int_t id;

    if (msg_unpack(request, err, "{s:I}", "id", &id) < 0)
        return -1;
    struct job *job = jobs_find(jobs, id);
    if (job)
        return fn(jobs, job, request, err);

    struct fetch *fetch = xmalloc(sizeof(*fetch));
    *fetch = (struct fetch){.id = id, .fn = fn};
    inquiry_begin(jobs, &fetch->inquiry, request, on_fetched,
                  store_query(statement, xpack("[I]", id)));
    return 0;
}

int with_job(struct jobs *jobs, struct msg *request, job_fn *fn,
             struct error *err)
{
    return find_or_fetch(jobs, request, "job.get", fn, err);
}

int with_job_log(struct jobs *jobs, struct msg *request, job_fn *fn,
                 struct error *err)
{
    return find_or_fetch(jobs, request, "job.get-log", fn, err);
}
