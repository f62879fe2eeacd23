#include "modules/jobs/shortlist.h"

#include "common/base/alloc.h"
#include "common/base/process.h"
#include "common/base/text.h"
#include "modules/jobs/jobs.h"

/* How long a list lasts, and how many jobs must start in that time for one to
 * be worth its risk. */
#define LIFE_S 0.1
enum { LEAST_STARTS = 8 };

enum { MOST_LOOKED_AT = 2 * SHORTLIST_SIZE };

void shortlist_withdraw(struct jobs *jobs)
{
    ev_timer_stop(module_loop(jobs->module), &jobs->shortlist.lapse);
    if (jobs->shortlist.issued)
        store_tell(jobs, store_keep(store_query("shortlist.clear", NULL)));
    jobs->shortlist = (struct shortlist){0};
}

static void on_lapse(struct ev_loop *loop, ev_timer *timer, int events)
{
    shortlist_withdraw(timer->data);
}

static void count_afresh(struct jobs *jobs)
{
    struct shortlist *list = &jobs->shortlist;
    struct ev_loop *loop = module_loop(jobs->module);

    ev_timer_stop(loop, &list->lapse);
    ev_timer_init(&list->lapse, on_lapse, LIFE_S, 0);
    list->lapse.data = jobs;
    ev_timer_start(loop, &list->lapse);
    list->starts = 0;
}

/* A job with retries is left out: it should survive a power cut, but without a
 * record of its attempt it could not be given another. */
static bool is_likely_to_follow(const struct job *job, const struct job *first)
{
    const char *queue = job_queue_name(job), *firsts = job_queue_name(first);

    return job->history.state == JOB_SCHED && job->queued &&
           !job->needs_drained && !job->needs_down && job_retries(job) == 0 &&
           job_urgency(job) == job_urgency(first) &&
           streq(queue ?: "", firsts ?: "");
}

static void issue(struct jobs *jobs, const struct job *first)
{
    struct shortlist *list = &jobs->shortlist;
    AUTO(json) json_t *ids = json_array();
    const struct job *job = first;

    for (int i = 0;
         i < MOST_LOOKED_AT && json_array_size(ids) < SHORTLIST_SIZE &&
         (job = job->hh.next);
         i++)
        if (is_likely_to_follow(job, first))
            json_array_append_new(ids, json_integer(job->id));
    if (json_array_size(ids) == 0 || !*process_boot_id())
        return;
    for (size_t i = 0; i < SHORTLIST_SIZE; i++)
        list->ids[i] = json_integer_value(json_array_get(ids, i));
    list->issued = true;
    count_afresh(jobs);
    /* The store takes requests in order, so none need wait for the answer. */
    store_tell(jobs,
               store_keep(store_query("shortlist.put",
                                      xpack("[s O]", process_boot_id(), ids))));
}

bool shortlist_note_start(struct jobs *jobs, const struct job *job)
{
    struct shortlist *list = &jobs->shortlist;

    if (module_size(jobs->module) > 1 || jobs->closing)
        return false;
    if (!ev_is_active(&list->lapse))
        count_afresh(jobs);
    list->starts++;
    for (size_t i = 0; i < SHORTLIST_SIZE; i++) {
        if (list->ids[i] == job->id) {
            list->ids[i] = 0;
            return true;
        }
    }
    if (list->starts >= LEAST_STARTS)
        issue(jobs, job);
    return false;
}

/* The list's withdrawal sees to the commit.  A job with retries would run again
 * if its end were lost, and a spool is synced only by the broker that wrote it.
 */
bool shortlist_covers_end(const struct jobs *jobs, const struct job *job)
{
    return jobs->shortlist.issued && job_retries(job) == 0 && job->spooled == 0;
}

void shortlist_inherit(struct jobs *jobs, const json_t *row)
{
    const json_t *ids = json_object_get(row, "ids");
    const char *boot = json_string_at(row, "boot");
    bool known = *boot && streq(boot, process_boot_id());

    for (size_t i = 0; !known && i < json_array_size(ids); i++) {
        struct job *job =
            jobs_find(jobs, json_integer_value(json_array_get(ids, i)));
        if (job && (job->history.state & JOB_PENDING))
            job_raise(jobs, job,
                      (struct exception){
                          "node-failure",
                          "it was about to start when its node went down, and "
                          "may have run"});
    }
    jobs->shortlist.issued = row != NULL;
    shortlist_withdraw(jobs);
}
