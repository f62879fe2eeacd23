/* purge.c - forgets inactive jobs, with their output and their documents.
 *
 *     job-manager.purge     age_limit, num_limit, batch, force  ->  count
 *     job-manager.purge-id  id, force                           ->  count
 *
 * A negative limit is none.  Without force the jobs are only counted.  With it,
 * at most `batch` go, and the client asks again until it gets fewer.
 * Once begun, a purge finishes even if its client has gone. */
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

enum { MOST_BATCH = 10000 };

struct purge {
    struct errand errand;
    struct msg *request;
    json_int_t id; /* -1 unless it is for one job */
    json_int_t batch, count;
    bool force;
};

static void clear(struct errand *errand)
{
    msg_unref(((struct purge *)errand)->request);
}

static void on_done(struct errand *errand, struct msg *response)
{
    struct purge *purge = (struct purge *)errand;
    struct error err;

    int result = msg_check(response, &err);
    if (result == 0 && purge->id >= 0 && purge->count == 0)
        result = fail_code(&err, ENOENT, "%s: no such job", JOBID(purge->id));
    if (result < 0)
        module_respond_error(errand->jobs->module, purge->request, &err);
    else
        module_respond(errand->jobs->module, purge->request,
                       xpack("{s:I}", "count", purge->count));
}

static void on_counted(struct errand *errand, struct msg *response)
{
    json_t *row =
        json_array_get(json_object_get(msg_json(response), "rows"), 0);

    ((struct purge *)errand)->count =
        json_integer_value(json_object_get(row, "count"));
    on_done(errand, response);
}

/* The rows are gone for good, so nothing refers to their spools. */
static void on_deleted(struct errand *errand, struct msg *response)
{
    struct purge *purge = (struct purge *)errand;
    struct jobs *jobs = errand->jobs;
    json_t *rows, *row;
    size_t index;

    if (msg_unpack(response, NULL, "{s:o}", "rows", &rows) < 0) {
        on_done(errand, response);
        return;
    }
    json_array_foreach (rows, index, row) {
        tally_note_purged(jobs->tally,
                          json_string_value(json_object_get(row, "queue")));
        if (json_integer_value(json_object_get(row, "spooled")) > 0)
            store_tell(jobs, msg_request(0, "store.remove",
                                         xpack("{s:O}", "spool",
                                               json_object_get(row, "id"))));
    }
    purge->count = (json_int_t)json_array_size(rows);
    overview_outdate(jobs);
    errand->resume = on_done;
    if (purge->count == purge->batch) { /* more is to come: only wait */
        errand_send(jobs, errand, store_query("job.last", NULL));
        return;
    }
    /* An active job that is not in the store yet may lose its documents, so it
     * must send them again. */
    jobs->purges++;
    errand_send(jobs, errand, store_query("document.purge", NULL));
}

static int begin(struct jobs *jobs, struct purge wanted, double ended_before,
                 json_int_t keep)
{
    struct purge *purge = xmalloc(sizeof(*purge));
    json_t *args = xpack("[f I I I]", ended_before, keep,
                         wanted.force ? wanted.batch : INT32_MAX, wanted.id);

    *purge = wanted;
    purge->errand = (struct errand){
        .resume = wanted.force ? on_deleted : on_counted, .clear = clear};
    msg_ref(purge->request);
    if (wanted.force)
        store_tell(jobs, store_query("job.keep-clock", NULL));
    errand_send(
        jobs, &purge->errand,
        store_query(wanted.force ? "job.purge" : "job.purgeable", args));
    return 0;
}

/* flux-core's client sends a boolean for one topic, and a number for the
 * other. */
static bool is_forced(struct msg *request)
{
    json_t *force = json_object_get(msg_json(request), "force");
    return json_is_true(force) || json_integer_value(force);
}

static int on_purge(void *self, struct msg *request, struct error *err)
{
    struct purge purge = {.request = request,
                          .id = -1,
                          .batch = MOST_BATCH,
                          .force = is_forced(request)};
    json_int_t keep = -1;
    double age = -1;

    if (msg_unpack(request, err, "{s?F s?I s?I}", "age_limit", &age,
                   "num_limit", &keep, "batch", &purge.batch) < 0)
        return -1;
    if (purge.batch < 1 || purge.batch > MOST_BATCH)
        return fail(err, "the batch must be from 1 to %d", MOST_BATCH);
    return begin(self, purge, age < 0 ? 0 : clock_wall() - age,
                 keep < 0 ? INT64_MAX : keep);
}

static int on_purge_id(void *self, struct msg *request, struct error *err)
{
    struct purge purge = {
        .request = request, .batch = MOST_BATCH, .force = is_forced(request)};

    if (msg_unpack(request, err, "{s:I}", "id", &purge.id) < 0)
        return -1;
    if (jobs_find(self, purge.id))
        return fail(err, "%s is active, so it cannot be purged",
                    JOBID(purge.id));
    return begin(self, purge, 0, INT64_MAX);
}

const struct handler purge_handlers[] = {
    {"job-manager.purge", on_purge},
    {"job-manager.purge-id", on_purge_id},
    {0},
};
