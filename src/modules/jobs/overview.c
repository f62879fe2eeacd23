/* overview.c - what `flux top` shows, and when it should ask again.
 *
 *     job-list.overview  attrs, queue, and running and pending, each with first
 *                        and count  ->  version, running, pending, resources,
 *                        queues, instance
 *     job-list.outdated  version; answered once that is not the latest
 *
 * The reader sets the pace: however much happens, it is told once, and then
 * nothing until it asks again.  With no reader, a change costs an increment.
 * Nothing is sorted, since the runs and the scheduler's lines are in order. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "modules/jobs/inquiry.h"

enum { STRETCH_MAX = 1000 };

struct onlooker {
    struct overview *overview;
    struct held *held;
    struct onlooker *prev, *next;
};

static void dismiss(void *arg)
{
    struct onlooker *onlooker = arg;

    DL_DELETE(onlooker->overview->onlookers, onlooker);
    held_release(onlooker->held);
    free(onlooker);
}

void overview_outdate(struct jobs *jobs)
{
    struct onlooker *onlooker, *next;

    jobs->overview.version++;
    DL_FOREACH_SAFE (jobs->overview.onlookers, onlooker, next) {
        module_respond(jobs->module, held_request(onlooker->held), NULL);
        dismiss(onlooker);
    }
}

static int on_outdated(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    json_int_t version;

    if (msg_unpack(request, err, "{s:I}", "version", &version) < 0)
        return -1;
    if (version != jobs->overview.version)
        return module_respond(jobs->module, request, NULL);

    struct onlooker *onlooker = xmalloc(sizeof(*onlooker));
    *onlooker = (struct onlooker){
        &jobs->overview, module_hold(jobs->module, request, dismiss, onlooker)};
    DL_APPEND(jobs->overview.onlookers, onlooker);
    return 0;
}

static int on_nodes_changed(void *self, struct msg *notice, struct error *err)
{
    overview_outdate(self);
    return 0;
}

struct stretch {
    json_int_t first, count;
};

struct glance {
    struct inquiry inquiry;
    uint64_t attrs;
    const char *queue; /* in the request; NULL for all */
    struct stretch running, pending;
};

/* Adds the job to the list if it is in the queue, and *skip has run out. */
static void offer(const struct glance *glance, const struct job *job,
                  json_int_t *skip, json_t *list)
{
    if (glance->queue && !streq(glance->queue, job_queue_name(job) ?: ""))
        return;
    if ((*skip)-- <= 0)
        json_array_append_new(list, job_describe(glance->inquiry.errand.jobs,
                                                 job, glance->attrs));
}

static bool is_full(const json_t *list, struct stretch stretch)
{
    return (json_int_t)json_array_size(list) >= stretch.count;
}

/* The latest first. */
static json_t *list_running(struct jobs *jobs, const struct glance *glance)
{
    json_int_t skip = glance->running.first;
    json_t *list = json_array();

    for (const struct run *run = jobs->runs;
         run && !is_full(list, glance->running);) {
        run = run->prev;
        offer(glance, run->job, &skip, list);
        if (run == jobs->runs)
            break;
    }
    return list;
}

/* Those that the scheduler does not have come last.  `lines` is its answer. */
static json_t *list_pending(struct jobs *jobs, const struct glance *glance,
                            const json_t *lines)
{
    json_int_t passed = json_integer_value(json_object_get(lines, "passed"));
    json_int_t skip = glance->pending.first - passed;
    json_t *list = json_array(), *place;
    size_t index;

    json_array_foreach (json_object_get(lines, "jobs"), index, place) {
        const struct job *job =
            jobs_find(jobs, json_integer_value(json_object_get(place, "id")));
        if (!job)
            continue;
        json_t *attrs = job_describe(jobs, job, glance->attrs);
        json_object_update(attrs, place);
        json_array_append_new(list, attrs);
    }
    if ((size_t)passed == tally_count(jobs->tally, JOB_PENDING))
        return list;
    for (const struct job *job = jobs->active;
         job && !is_full(list, glance->pending); job = job->hh.next)
        if ((job->history.state & JOB_PENDING) && !job->queued)
            offer(glance, job, &skip, list);
    return list;
}

static json_t *describe_instance(struct module *module)
{
    static const char *const names[] = {"size", "instance-level",
                                        "broker.starttime", "expiration"};
    json_t *numbers = json_object();

    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        json_object_set_new(
            numbers, names[i],
            json_real(strtod(module_attr(module, names[i]) ?: "", NULL)));
    return numbers;
}

static void on_lines(struct errand *errand, struct msg *response)
{
    struct glance *glance = (struct glance *)errand;
    struct jobs *jobs = errand->jobs;
    struct error err;

    if (msg_check(response, &err) < 0) {
        inquiry_refuse(&glance->inquiry, &err);
        return;
    }
    json_t *lines = msg_json(response);
    json_t *answer = xpack(
        "{s:o s:o s:O s:o s:o}", "running", list_running(jobs, glance),
        "pending", list_pending(jobs, glance, lines), "resources",
        json_object_get(lines, "resources"), "queues", queues_describe(jobs),
        "instance", describe_instance(jobs->module));

    json_object_update(answer, glance->inquiry.notes);
    inquiry_answer(&glance->inquiry, answer);
}

static bool is_sound(struct stretch stretch)
{
    return stretch.first >= 0 && stretch.first <= INT32_MAX &&
           stretch.count >= 0 && stretch.count <= STRETCH_MAX;
}

static int on_overview(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    struct glance wanted = {0};
    json_t *attrs, *constraint = NULL;

    if (msg_unpack(request, err, "{s:o s?s s:{s:I s:I} s:{s:I s:I}}", "attrs",
                   &attrs, "queue", &wanted.queue, "running", "first",
                   &wanted.running.first, "count", &wanted.running.count,
                   "pending", "first", &wanted.pending.first, "count",
                   &wanted.pending.count) < 0 ||
        job_attrs_decode(attrs, &wanted.attrs, err) < 0 ||
        (wanted.queue &&
         queues_get_constraint(jobs, wanted.queue, &constraint, err) < 0))
        return -1;
    if (!is_sound(wanted.running) || !is_sound(wanted.pending))
        return fail(err, "first must be from 0 to %d, and count from 0 to %d",
                    INT32_MAX, STRETCH_MAX);

    struct glance *glance = xmalloc(sizeof(*glance));
    *glance = wanted;
    /* As of now, so that nothing is missed that happens before the answer. */
    glance->inquiry.notes = xpack("{s:I}", "version", jobs->overview.version);
    inquiry_begin(jobs, &glance->inquiry, request, on_lines,
                  msg_request(0, "sched.overview",
                              xpack("{s:s* s:O* s:I s:I}", "queue",
                                    wanted.queue, "constraint", constraint,
                                    "first", wanted.pending.first, "count",
                                    wanted.pending.count)));
    return 0;
}

const struct handler overview_handlers[] = {
    {"job-list.overview", on_overview},
    {"job-list.outdated", on_outdated},
    {"job-sched.nodes", on_nodes_changed, HANDLER_INTERNAL},
    {0},
};
