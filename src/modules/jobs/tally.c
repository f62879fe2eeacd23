/* tally.c - counts the jobs, and tells clients the counts.
 *
 *     job-list.job-stats      ->  job_states, successful, failed, canceled,
 *                                 timeout, inactive_purged; and queues, each
 *                                 with a name and the same
 *     job-manager.stats-get   ->  active_jobs, inactive_jobs, max_jobid */
#include <strings.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "modules/jobs/inquiry.h"

/* By the position of the state's bit, and then of the result's. */
static const char *const state_keys[] = {NULL,
                                         "job_states.depend",
                                         "job_states.priority",
                                         "job_states.sched",
                                         "job_states.run",
                                         "job_states.cleanup"};
static const char *const result_keys[] = {"successful", "failed", "canceled",
                                          "timeout"};

struct queue_tally {
    char *name; /* "" for the jobs that have no queue */
    size_t active[ARRAY_SIZE(state_keys)], purged;
    struct queue_tally *next;
};

struct tally {
    struct queue_tally *queues;
};

struct tally *tally_create(void)
{
    return xcalloc(1, sizeof(struct tally));
}

void tally_destroy(struct tally *tally)
{
    struct queue_tally *queue, *next;

    if (!tally)
        return;
    LL_FOREACH_SAFE (tally->queues, queue, next) {
        free(queue->name);
        free(queue);
    }
    free(tally);
}

static struct queue_tally *find_queue(struct tally *tally, const char *name)
{
    struct queue_tally **place = &tally->queues;

    name = name ? name : "";
    while (*place && !streq((*place)->name, name))
        place = &(*place)->next;
    if (!*place) {
        *place = xcalloc(1, sizeof(**place));
        (*place)->name = xstrdup(name);
    }
    return *place;
}

void tally_note(struct jobs *jobs, struct job *job)
{
    int state = job->history.state;

    if (job->count)
        --*STEAL(job->count);
    if (!(state & JOB_ACTIVE))
        return;
    struct queue_tally *queue = find_queue(jobs->tally, job_queue_name(job));
    job->count = &queue->active[ffs(state) - 1];
    ++*job->count;
}

void tally_note_purged(struct tally *tally, const char *queue)
{
    find_queue(tally, queue)->purged++;
}

size_t tally_count(const struct tally *tally, int states)
{
    const struct queue_tally *queue;
    size_t count = 0;

    LL_FOREACH (tally->queues, queue)
        for (size_t i = 0; i < ARRAY_SIZE(queue->active); i++)
            count += states >> i & 1 ? queue->active[i] : 0;
    return count;
}

/* The statistics */

static json_t *no_jobs(const char *name)
{
    return xpack("{s:s* s:{s:i s:i s:i s:i s:i s:i s:i} s:i s:i s:i s:i s:i}",
                 "name", name, "job_states", "depend", 0, "priority", 0,
                 "sched", 0, "run", 0, "cleanup", 0, "inactive", 0, "total", 0,
                 "successful", 0, "failed", 0, "canceled", 0, "timeout", 0,
                 "inactive_purged", 0);
}

static json_t *stats_of_queue(json_t *stats, const char *name)
{
    json_t *queues = json_object_get(stats, "queues"), *queue;
    size_t index;

    json_array_foreach (queues, index, queue)
        if (streq(json_string_value(json_object_get(queue, "name")), name))
            return queue;
    json_array_append_new(queues, queue = no_jobs(name));
    return queue;
}

static void add(json_t *stats, const char *queue, const char *key, size_t count)
{
    json_t *number = json_path_get(stats, key);

    json_integer_set(number, json_integer_value(number) + (json_int_t)count);
    if (*queue)
        add(stats_of_queue(stats, queue), "", key, count);
}

static json_t *active_stats(struct jobs *jobs)
{
    json_t *stats = no_jobs(NULL), *settings;
    const char *name;
    const struct queue_tally *queue;

    json_object_set_new(stats, "queues", json_array());
    json_object_foreach (json_object_get(module_config(jobs->module), "queues"),
                         name, settings)
        stats_of_queue(stats, name);
    LL_FOREACH (jobs->tally->queues, queue) {
        add(stats, queue->name, "inactive_purged", queue->purged);
        for (size_t i = 1; i < ARRAY_SIZE(state_keys); i++) {
            add(stats, queue->name, state_keys[i], queue->active[i]);
            add(stats, queue->name, "job_states.total", queue->active[i]);
        }
    }
    return stats;
}

static void add_inactive(json_t *stats, json_t *rows)
{
    size_t index;
    json_t *row;

    json_array_foreach (rows, index, row) {
        const char *queue;
        json_int_t count;
        int result;
        if (json_unpack(row, "{s:s s:i s:I}", "queue", &queue, "result",
                        &result, "count", &count) < 0 ||
            !job_result_label(result)->mask)
            continue;
        add(stats, queue, result_keys[ffs(result) - 1], count);
        add(stats, queue, "job_states.inactive", count);
        add(stats, queue, "job_states.total", count);
    }
}

static json_t *manager_stats(const struct jobs *jobs, const json_t *stats)
{
    json_int_t total =
        json_integer_value(json_path_get(stats, "job_states.total"));
    json_int_t inactive =
        json_integer_value(json_path_get(stats, "job_states.inactive"));

    return xpack("{s:I s:I s:I s:{s:{}}}", "active_jobs", total - inactive,
                 "inactive_jobs", inactive, "max_jobid", jobs->last_id,
                 "housekeeping", "running");
}

static void on_tally(struct errand *errand, struct msg *response)
{
    struct inquiry *inquiry = (struct inquiry *)errand;
    json_t *rows = inquiry_rows(inquiry, response), *stats = inquiry->notes;

    if (!rows)
        return;
    add_inactive(stats, rows);
    inquiry_answer(inquiry,
                   text_after(held_request(inquiry->held)->topic, "job-list.")
                       ? json_incref(stats)
                       : manager_stats(errand->jobs, stats));
}

/* The store answers for the same moment, since it takes requests in order. */
static int on_stats(void *self, struct msg *request, struct error *err)
{
    struct inquiry *inquiry = xcalloc(1, sizeof(*inquiry));

    inquiry->notes = active_stats(self);
    inquiry_begin(self, inquiry, request, on_tally,
                  store_query("job.tally", NULL));
    return 0;
}

const struct handler tally_handlers[] = {
    {"job-list.job-stats", on_stats},
    {"job-manager.stats-get", on_stats},
    {0},
};
