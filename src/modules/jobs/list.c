/* list.c - listing jobs (RFC 43): the pending ones in queue order, then the
 * running ones and the inactive ones, each with the latest first.
 * A streaming request is answered a page at a time. */
#include <float.h>

#include "common/base/alloc.h"
#include "modules/jobs/filter.h"

enum { PAGE = 500 };

struct listing {
    struct errand errand;
    struct jobs *jobs;
    struct held *held;
    struct filter *filter;
    uint64_t attrs;
    json_int_t room;
    double since;
    json_t *found; /* and not yet sent */
};

static void clear(struct errand *errand)
{
    struct listing *listing = (struct listing *)errand;

    held_release(listing->held);
    filter_destroy(listing->filter);
    json_decref(listing->found);
}

static void abandon(void *errand)
{
    errand_destroy(errand);
}

static bool is_stream(const struct listing *listing)
{
    return held_request(listing->held)->flags & MSG_STREAMING;
}

static void send_found(struct listing *listing)
{
    module_respond(listing->jobs->module, held_request(listing->held),
                   xpack("{s:o s:i}", "jobs", listing->found, "version", 1));
    listing->found = json_array();
}

static void add(struct listing *listing, const struct job *job)
{
    json_array_append_new(listing->found, job_describe(job, listing->attrs));
    listing->room--;
    if (is_stream(listing) && json_array_size(listing->found) == PAGE)
        send_found(listing);
}

static void finish(struct listing *listing)
{
    send_found(listing);
    if (is_stream(listing))
        module_end_stream(listing->jobs->module, held_request(listing->held));
}

struct ranked {
    const struct job *job;
    bool running;
    double weight; /* the heaviest first */
};

static int compare(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    if (a->running != b->running)
        return a->running ? 1 : -1;
    if (a->weight != b->weight)
        return a->weight < b->weight ? 1 : -1;
    return (a->job->id > b->job->id) != a->running ? 1 : -1;
}

static void list_active(struct listing *listing)
{
    struct job *active = listing->jobs->active;
    AUTO(free) struct ranked *order =
        xcalloc(HASH_COUNT(active), sizeof(*order));
    size_t count = 0;

    for (const struct job *job = active; job; job = job->hh.next) {
        bool running = job->history.state & JOB_RUNNING;
        if (filter_matches(listing->filter, job))
            order[count++] = (struct ranked){
                job, running,
                running ? history_time(&job->history, EVENT_ALLOC)
                        : job_urgency(job)};
    }
    qsort(order, count, sizeof(*order), compare);
    for (size_t i = 0; i < count && listing->room > 0; i++)
        add(listing, order[i].job);
}

/* For those that ended before this time and id. */
static void ask_for_page(struct listing *listing, double time, json_int_t id)
{
    errand_send(listing->jobs, &listing->errand,
                store_query("job.page", xpack("[f I f i]", time, id,
                                              listing->since, PAGE)));
}

static int take_page(struct listing *listing, struct msg *response,
                     struct error *err)
{
    json_t *rows;

    if (msg_unpack(response, err, "{s:o}", "rows", &rows) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(rows) && listing->room > 0; i++) {
        json_t *row = json_array_get(rows, i);
        json_object_set_new(
            row, "spec_body",
            json_loads(json_string_value(json_object_get(row, "spec_text")), 0,
                       NULL));
        AUTO(job) struct job *job =
            record_decode(listing->jobs, row, NULL, err);
        if (!job)
            return -1;
        if (filter_matches(listing->filter, job))
            add(listing, job);
        if (i == PAGE - 1 && listing->room > 0) {
            ask_for_page(listing,
                         json_number_value(json_object_get(row, "t_inactive")),
                         job->id);
            return 0;
        }
    }
    finish(listing);
    return 0;
}

static void on_page(struct errand *errand, struct msg *response)
{
    struct listing *listing = (struct listing *)errand;
    struct error err;

    if (take_page(listing, response, &err) < 0)
        module_respond_error(errand->jobs->module, held_request(listing->held),
                             &err);
}

static int on_list(void *self, struct msg *request, struct error *err)
{
    struct listing wanted = {.errand = {.resume = on_page, .clear = clear},
                             .jobs = self};
    json_t *attrs, *constraint = NULL;

    if (msg_unpack(request, err, "{s:I s:o s?F s?o}", "max_entries",
                   &wanted.room, "attrs", &attrs, "since", &wanted.since,
                   "constraint", &constraint) < 0 ||
        job_attrs_decode(attrs, &wanted.attrs, err) < 0 ||
        !(wanted.filter = filter_create(constraint, err)))
        return -1;

    struct listing *listing = xmalloc(sizeof(*listing));
    *listing = wanted;
    listing->room = wanted.room > 0 ? wanted.room : INT64_MAX;
    listing->found = json_array();
    listing->held =
        module_hold(listing->jobs->module, request, abandon, listing);
    int states = filter_states(listing->filter);
    if (states & JOB_ACTIVE)
        list_active(listing);
    if ((states & JOB_INACTIVE) && listing->room > 0) {
        ask_for_page(listing, DBL_MAX, 0);
        return 0;
    }
    finish(listing);
    clear(&listing->errand);
    free(listing);
    return 0;
}

static int list_one(struct jobs *jobs, struct job *job, struct msg *request,
                    struct error *err)
{
    uint64_t attrs;
    json_t *names;

    if (msg_unpack(request, err, "{s:o}", "attrs", &names) < 0 ||
        job_attrs_decode(names, &attrs, err) < 0)
        return -1;
    return module_respond(jobs->module, request,
                          xpack("{s:o}", "job", job_describe(job, attrs)));
}

static int on_list_id(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, list_one, err);
}

const struct handler list_handlers[] = {
    {"job-list.list", on_list},
    {"job-list.list-id", on_list_id},
    {0},
};
