/* recent.c - the ids of the jobs, with the last to be submitted first.
 *
 *     job-manager.history.get  slice  ->  jobs */
#include "common/base/alloc.h"
#include "common/format/slice.h"
#include "modules/jobs/inquiry.h"

struct recent {
    struct inquiry inquiry; /* its notes are the ids of active jobs */
    struct slice slice;
};

/* Both are in descending order, and with a statedir they overlap. */
static json_t *merge(json_t *active, json_t *rows)
{
    json_t *all = json_array();

    for (size_t i = 0, j = 0;
         i < json_array_size(active) || j < json_array_size(rows);) {
        json_t *ours = json_array_get(active, i);
        json_t *stored = json_object_get(json_array_get(rows, j), "id");
        json_int_t a = ours ? json_integer_value(ours) : -1;
        json_int_t b = stored ? json_integer_value(stored) : -1;

        json_array_append(all, a > b ? ours : stored);
        i += a >= b;
        j += b >= a;
    }
    return all;
}

static void on_latest(struct errand *errand, struct msg *response)
{
    struct recent *recent = (struct recent *)errand;
    json_t *rows = inquiry_rows(&recent->inquiry, response);

    if (!rows)
        return;
    AUTO(json) json_t *all = merge(recent->inquiry.notes, rows);
    json_t *chosen = json_array();
    int64_t length = (int64_t)json_array_size(all), index;
    for (int64_t n = 0; slice_index(&recent->slice, length, n, &index); n++)
        json_array_append(chosen, json_array_get(all, index));
    inquiry_answer(&recent->inquiry, xpack("{s:o}", "jobs", chosen));
}

/* most may be -1, for all. */
static json_t *latest_active(const struct jobs *jobs, int64_t most)
{
    const UT_hash_table *table = jobs->active ? jobs->active->hh.tbl : NULL;
    const struct job *job = table ? ELMT_FROM_HH(table, table->tail) : NULL;
    json_t *ids = json_array();

    for (; job && most != 0; job = job->hh.prev, most--)
        json_array_append_new(ids, json_integer(job->id));
    return ids;
}

static int on_history(void *self, struct msg *request, struct error *err)
{
    struct slice slice;
    const char *text;

    if (msg_unpack(request, err, "{s:s}", "slice", &text) < 0 ||
        slice_decode(&slice, text, err) < 0)
        return -1;
    json_int_t reach = slice_reach(&slice);
    struct recent *recent = xmalloc(sizeof(*recent));
    *recent = (struct recent){{.notes = latest_active(self, reach)}, slice};
    inquiry_begin(self, &recent->inquiry, request, on_latest,
                  store_query("job.latest", xpack("[I]", reach)));
    return 0;
}

const struct handler recent_handlers[] = {
    {"job-manager.history.get", on_history},
    {0},
};
