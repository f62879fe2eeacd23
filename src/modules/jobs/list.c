/* list.c - listing jobs (RFC 43): the pending ones in queue order, then the
 * running ones and the inactive ones, each with the latest first.
 *
 * A listing goes a page at a time, and a stream waits for its reader after
 * each.  The order of the active jobs is fixed at its start.  One that ends
 * before its turn goes with the inactive ones instead, and none comes twice.
 *
 * With "deltas": true, which is ours, each job is a delta from the one before.
 * The jobs of an ensemble then come to little more than their ids.
 * A module that reads the stream names in "pace" a topic of its own, which it
 * answers when it wants more. */
#include <float.h>
#include <math.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/delta.h"
#include "modules/jobs/filter.h"
#include "modules/jobs/inquiry.h"

enum { PAGE = 500 };

struct ranked {
    json_int_t id;
    double weight; /* the heaviest first */
    bool running;
};

struct listing {
    struct jobs *jobs;
    struct held *held;
    struct call *call; /* to the store, or for the reader */
    struct filter *filter;
    uint64_t attrs;
    json_int_t room;
    json_t *found; /* and not yet sent */
    int wants_deltas;
    const char *pace; /* in the request; may be NULL */
    json_t *previous;

    /* The active jobs: `left` of them as a heap, and at the array's far end
     * those that have been listed. */
    struct ranked *active, *listed;
    size_t left, nlisted;

    double since;
    double last_end; /* of the last row: the next page starts after that */
    json_int_t last_id;
    json_t *values[FACET_COUNT];
    json_int_t asked;  /* for how many rows */
    struct spec *spec; /* of the last row */
    json_t *spec_text;
};

static void destroy(void *arg)
{
    struct listing *listing = arg;

    call_cancel(listing->call);
    held_release(listing->held);
    filter_destroy(listing->filter);
    json_decref(listing->found);
    json_decref(listing->previous);
    free(listing->active);
    for (int i = 0; i < FACET_COUNT; i++)
        json_decref(listing->values[i]);
    spec_unref(listing->spec);
    json_decref(listing->spec_text);
    free(listing);
}

static bool is_stream(const struct listing *listing)
{
    return held_request(listing->held)->flags & MSG_STREAMING;
}

static void send_found(struct listing *listing)
{
    module_respond(listing->jobs->module, held_request(listing->held),
                   xpack("{s:o s:i}", "jobs", listing->found, "version",
                         is_stream(listing) ? 1 : 0));
    listing->found = json_array();
}

static bool add_if_wanted(struct listing *listing, const struct job *job)
{
    if (!filter_matches(listing->filter, job))
        return false;
    AUTO(json) json_t *before = listing->previous;
    json_t *attrs = job_describe(listing->jobs, job, listing->attrs);

    listing->previous = listing->wants_deltas ? attrs : NULL;
    json_array_append_new(listing->found, listing->wants_deltas
                                              ? delta_encode(before, attrs)
                                              : attrs);
    listing->room--;
    if (is_stream(listing) && json_array_size(listing->found) == PAGE)
        send_found(listing);
    return true;
}

static void finish(struct listing *listing)
{
    send_found(listing);
    if (is_stream(listing))
        module_end_stream(listing->jobs->module, held_request(listing->held));
    destroy(listing);
}

static void give_up(struct listing *listing, const struct error *err)
{
    module_respond_error(listing->jobs->module, held_request(listing->held),
                         err);
    destroy(listing);
}

static void await_reader(struct listing *listing, reply_fn *then)
{
    struct module *module = listing->jobs->module;
    struct msg *request = held_request(listing->held);

    listing->call =
        listing->pace && (request->rolemask & ROLE_MODULE)
            ? module_call(module, msg_request(0, listing->pace, NULL), then,
                          listing)
            : module_await_reader(module, request, then, listing);
}

/* The inactive jobs */

static int compare_ids(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static reply_fn on_page;

static void ask_for_page(void *arg, struct msg *ignored)
{
    static const char *const statements[] = {
        [FACET_NAME] = "job.page-by-name",
        [FACET_PLACE] = "job.page-by-place",
        [FACET_QUEUE] = "job.page-by-queue",
        [FACET_RESULT] = "job.page-by-result",
        [FACET_USERID] = "job.page-by-userid",
        [FACET_COUNT] = "job.page"};
    struct listing *listing = arg;
    int index = FACET_COUNT;

    listing->asked =
        listing->asked || listing->room > PAGE ? PAGE : listing->room;
    json_t *args = xpack("[f I f I]", listing->last_end, listing->last_id,
                         listing->since, listing->asked);
    for (int i = 0; i < FACET_COUNT; i++) {
        json_t *values = listing->values[i];
        json_array_append(args, values ? values : json_null());
        index = values && i < index ? i : index;
    }
    listing->call =
        module_call(listing->jobs->module, store_query(statements[index], args),
                    on_page, listing);
}

static int take_row(struct listing *listing, json_t *row, struct error *err)
{
    struct ranked key = {json_integer_value(json_object_get(row, "id"))};
    json_t *text = json_object_get(row, "spec_text");

    if (bsearch(&key, listing->listed, listing->nlisted, sizeof(key),
                compare_ids))
        return 0;
    if (!json_equal(text, listing->spec_text)) {
        AUTO(json) json_t *body = json_loads(json_string_value(text), 0, NULL);
        spec_unref(listing->spec);
        json_decref(listing->spec_text);
        listing->spec_text = json_incref(text);
        if (!(listing->spec = spec_load(listing->jobs, body, NULL, err)))
            return -1;
    }
    AUTO(job) struct job *job =
        record_decode(listing->jobs, row, listing->spec, err);
    if (!job)
        return -1;
    add_if_wanted(listing, job);
    return 0;
}

/* Returns whether there may be more. */
static int take_page(struct listing *listing, struct msg *response,
                     struct error *err)
{
    json_t *rows;

    if (msg_unpack(response, err, "{s:o}", "rows", &rows) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(rows) && listing->room > 0; i++)
        if (take_row(listing, json_array_get(rows, i), err) < 0)
            return -1;
    json_t *last = json_array_get(rows, listing->asked - 1);
    listing->last_end = json_number_value(json_object_get(last, "t_inactive"));
    listing->last_id = json_integer_value(json_object_get(last, "id"));
    return last && listing->room > 0;
}

static void on_page(void *arg, struct msg *response)
{
    struct listing *listing = arg;
    struct error err;
    int more = take_page(listing, response, &err);

    listing->call = NULL;
    if (more < 0)
        give_up(listing, &err);
    else if (more)
        await_reader(listing, ask_for_page);
    else
        finish(listing);
}

static void search_store(struct listing *listing, json_t *places)
{
    double earliest = 0;

    for (int i = 0; i < FACET_COUNT; i++)
        listing->values[i] = filter_values(listing->filter, i, places);
    listing->last_end = DBL_MAX;
    listing->last_id = INT64_MAX;
    filter_bound_end(listing->filter, &earliest, &listing->last_end);
    listing->since = fmax(listing->since, nextafter(earliest, 0));
    ask_for_page(listing, NULL);
}

static void on_places(void *arg, struct msg *response)
{
    struct listing *listing = arg;
    struct error err;
    json_t *rows;

    listing->call = NULL;
    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) < 0)
        give_up(listing, &err);
    else
        search_store(listing, rows);
}

static void list_inactive(struct listing *listing)
{
    AUTO(json) json_t *by_place =
        filter_values(listing->filter, FACET_PLACE, NULL);

    qsort(listing->listed, listing->nlisted, sizeof(struct ranked),
          compare_ids);
    if (by_place)
        listing->call =
            module_call(listing->jobs->module, store_query("job.places", NULL),
                        on_places, listing);
    else
        search_store(listing, NULL);
}

/* The active jobs */

static bool precedes(const struct ranked *a, const struct ranked *b)
{
    if (a->running != b->running)
        return b->running;
    if (a->weight != b->weight)
        return a->weight > b->weight;
    return a->running ? a->id > b->id : a->id < b->id;
}

/* A heap, since most listings want only the first few of a long queue. */
static void sift_down(struct ranked *heap, size_t count, size_t index)
{
    struct ranked sinking = heap[index];

    for (size_t child; (child = 2 * index + 1) < count; index = child) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        if (!precedes(&heap[child], &sinking))
            break;
        heap[index] = heap[child];
    }
    heap[index] = sinking;
}

static struct ranked take_first(struct listing *listing)
{
    struct ranked first = listing->active[0];

    listing->active[0] = listing->active[--listing->left];
    sift_down(listing->active, listing->left, 0);
    return first;
}

/* One that waits for a dependency is not in the queue yet, so it comes last. */
static struct ranked rank_of(const struct job *job)
{
    if (job->history.state & JOB_RUNNING)
        return (struct ranked){job->id,
                               history_time(&job->history, EVENT_ALLOC), true};
    return (struct ranked){
        job->id, job->history.state == JOB_DEPEND ? -1 : job_urgency(job)};
}

static void rank_active(struct listing *listing)
{
    int states = filter_states(listing->filter);
    size_t count = tally_count(listing->jobs->tally, states);

    listing->active = xcalloc(count + 1, sizeof(struct ranked));
    for (const struct job *job = listing->jobs->active;
         job && listing->left < count; job = job->hh.next)
        if (job->history.state & states)
            listing->active[listing->left++] = rank_of(job);
    for (size_t i = listing->left / 2; i-- > 0;)
        sift_down(listing->active, listing->left, i);
    listing->listed = listing->active + listing->left;
}

static void list_active(void *arg, struct msg *ignored)
{
    struct listing *listing = arg;

    listing->call = NULL;
    for (int added = 0; listing->left > 0 && listing->room > 0;) {
        if (added == PAGE) {
            await_reader(listing, list_active);
            return;
        }
        struct ranked ranked = take_first(listing);
        const struct job *job = jobs_find(listing->jobs, ranked.id);
        if (job && add_if_wanted(listing, job)) {
            *--listing->listed = ranked;
            listing->nlisted++;
            added++;
        }
    }
    if ((filter_states(listing->filter) & JOB_INACTIVE) && listing->room > 0 &&
        listing->jobs->last_id > 0)
        list_inactive(listing);
    else
        finish(listing);
}

static int on_list(void *self, struct msg *request, struct error *err)
{
    struct listing wanted = {.jobs = self};
    json_t *attrs, *constraint = NULL;

    if (msg_unpack(request, err, "{s:I s:o s?F s?o s?b s?s}", "max_entries",
                   &wanted.room, "attrs", &attrs, "since", &wanted.since,
                   "constraint", &constraint, "deltas", &wanted.wants_deltas,
                   "pace", &wanted.pace) < 0 ||
        job_attrs_decode(attrs, &wanted.attrs, err) < 0 ||
        !(wanted.filter = filter_create(constraint, err)))
        return -1;

    struct listing *listing = xmalloc(sizeof(*listing));
    *listing = wanted;
    listing->room = wanted.room > 0 ? wanted.room : INT64_MAX;
    listing->found = json_array();
    listing->held =
        module_hold(listing->jobs->module, request, destroy, listing);
    rank_active(listing);
    list_active(listing, NULL);
    return 0;
}

/* One job */

static int list_one(struct jobs *jobs, struct job *job, struct msg *request,
                    struct error *err)
{
    uint64_t attrs;
    json_t *names;

    if (msg_unpack(request, err, "{s:o}", "attrs", &names) < 0 ||
        job_attrs_decode(names, &attrs, err) < 0)
        return -1;
    return module_respond(
        jobs->module, request,
        xpack("{s:o}", "job", job_describe(jobs, job, attrs)));
}

static void on_state_reached(struct errand *errand, struct msg *response)
{
    AUTO(msg) struct msg *request = inquiry_end((struct inquiry *)errand);
    struct error err;

    if (with_job(errand->jobs, request, list_one, &err) < 0)
        module_respond_error(errand->jobs->module, request, &err);
}

/* The event that takes a job into the state; NULL if any job has been there. */
static const char *entry_event(int state)
{
    return state >= JOB_INACTIVE   ? "clean"
           : state >= JOB_CLEANUP  ? "finish"
           : state >= JOB_RUN      ? "alloc"
           : state >= JOB_SCHED    ? "priority"
           : state >= JOB_PRIORITY ? "depend"
                                   : NULL;
}

static int on_list_id(void *self, struct msg *request, struct error *err)
{
    json_int_t id;
    int state = 0;

    if (msg_unpack(request, err, "{s:I s?i}", "id", &id, "state", &state) < 0)
        return -1;
    if (!entry_event(state))
        return with_job(self, request, list_one, err);
    inquiry_begin(
        self, xcalloc(1, sizeof(struct inquiry)), request, on_state_reached,
        msg_request(0, "job-info.await",
                    xpack("{s:I s:s}", "id", id, "event", entry_event(state))));
    return 0;
}

static int on_list_attrs(void *self, struct msg *request, struct error *err)
{
    return module_respond(((struct jobs *)self)->module, request,
                          xpack("{s:o}", "attrs", job_attr_names()));
}

const struct handler list_handlers[] = {
    {"job-list.list", on_list},
    {"job-list.list-id", on_list_id},
    {"job-list.list-attrs", on_list_attrs},
    {0},
};
