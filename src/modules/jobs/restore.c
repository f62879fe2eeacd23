/* restore.c - picks up where the last instance with this statedir left off:
 * its job id clock, its queue, and the jobs that were running when it died. */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

struct restore {
    struct errand errand;
    size_t step;
    json_t *documents; /* by hash */
    json_t *marks;     /* rows: how much of each job's output is stored */
    json_t *shortlist; /* its row, or NULL */
};

static int take_last_id(struct restore *restore, json_t *rows,
                        struct error *err)
{
    struct jobs *jobs = restore->errand.jobs;

    jobs->last_id =
        json_integer_value(json_object_get(json_array_get(rows, 0), "id"));
    jobs->id_epoch =
        clock_steady() - (double)jobid_elapsed_ms(jobs->last_id) / 1e3;
    return 0;
}

static int take_documents(struct restore *restore, json_t *rows,
                          struct error *err)
{
    size_t index;
    json_t *row, *body;

    json_array_foreach (rows, index, row) {
        const char *hash;
        if (json_take_apart(row, "document", err, "{s:s s:o}", "hash", &hash,
                            "body", &body) < 0)
            return -1;
        json_object_set(restore->documents, hash, body);
    }
    return 0;
}

static json_t *document(struct restore *restore, json_t *row,
                        const char *column)
{
    const char *hash = json_string_value(json_object_get(row, column));
    return hash ? json_object_get(restore->documents, hash) : NULL;
}

static int take_jobs(struct restore *restore, json_t *rows, struct error *err)
{
    struct jobs *jobs = restore->errand.jobs;
    AUTO(spec) struct spec *spec = NULL; /* an ensemble's rows are together */
    json_t *row, *last_body = NULL, *last_environment = NULL;
    size_t index;

    json_array_foreach (rows, index, row) {
        json_t *body = document(restore, row, "spec");
        json_t *environment = document(restore, row, "environment");
        if (!spec || body != last_body || environment != last_environment) {
            spec_unref(spec);
            if (!(spec = spec_load(jobs, body, environment, err)))
                return -1;
            last_body = body;
            last_environment = environment;
        }
        struct job *job = record_decode(jobs, row, spec, err);
        if (!job)
            return -1;
        HASH_ADD(hh, jobs->active, id, sizeof(job->id), job);
        tally_note(jobs, job);
    }
    json_array_foreach (restore->marks, index, row)
        output_restore(jobs, json_object_get(row, "value"));
    jobs_resume_all(jobs);
    shortlist_inherit(jobs, restore->shortlist);
    return 0;
}

static int take_instance(struct restore *restore, json_t *rows,
                         struct error *err)
{
    reunion_inherit(restore->errand.jobs,
                    json_object_get(json_array_get(rows, 0), "value"));
    return 0;
}

static int take_outputs(struct restore *restore, json_t *rows,
                        struct error *err)
{
    restore->marks = json_incref(rows);
    return 0;
}

static int take_shortlist(struct restore *restore, json_t *rows,
                          struct error *err)
{
    restore->shortlist = json_incref(json_array_get(rows, 0));
    return 0;
}

static const struct {
    const char *statement;
    int (*take)(struct restore *restore, json_t *rows, struct error *err);
    const char *prefix; /* of the keys, for state.get */
} steps[] = {
    {"job.last", take_last_id},
    {"state.get", take_instance, REUNION_STATE_KEY},
    {"state.get", take_outputs, OUTPUT_STATE_PREFIX},
    {"shortlist.get", take_shortlist},
    {"document.active", take_documents},
    {"job.active", take_jobs},
};

static struct msg *make_query(size_t step)
{
    const char *prefix = steps[step].prefix;
    return store_query(steps[step].statement,
                       prefix ? xpack("[s]", prefix) : NULL);
}

static void on_rows(struct errand *errand, struct msg *response)
{
    struct restore *restore = (struct restore *)errand;
    struct jobs *jobs = errand->jobs;
    struct error err;
    json_t *rows;

    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) < 0 ||
        steps[restore->step].take(restore, rows, &err) < 0) {
        error_set(&err, err.code, "cannot restore the jobs in %s: %s",
                  module_attr(jobs->module, "statedir"), err.text);
        module_fail(jobs->module, &err);
    } else if (++restore->step < ARRAY_SIZE(steps)) {
        errand_send(jobs, errand, make_query(restore->step));
    } else {
        jobs->restored = true;
    }
}

static void clear(struct errand *errand)
{
    json_decref(((struct restore *)errand)->documents);
    json_decref(((struct restore *)errand)->marks);
    json_decref(((struct restore *)errand)->shortlist);
}

void jobs_restore(struct jobs *jobs)
{
    struct restore *restore = xmalloc(sizeof(*restore));

    *restore = (struct restore){.errand = {.resume = on_rows, .clear = clear},
                                .documents = json_object()};
    errand_send(jobs, &restore->errand, make_query(0));
}
