/* depend.c - jobs that wait for other jobs, or for a time.
 *
 * An active job lists its dependants, and tells them its fate by the notice
 *
 *     job-depend.settle  target, fate, ids
 *
 * so that a long chain of failures is a queue of messages, and not a recursion.
 * "fates" are objects that give those of inactive jobs, by JOBID. */
#include <math.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "modules/jobs/dependency.h"
#include "modules/jobs/jobs.h"

struct waiting {
    struct jobs *jobs;
    struct job *job;
    json_t *unmet;      /* an ensemble shares it until one of them changes it */
    json_int_t blocker; /* the namesake that a singleton waits for, or 0 */
    ev_periodic begin;
};

void waiting_destroy(struct waiting *waiting)
{
    if (!waiting)
        return;
    ev_periodic_stop(module_loop(waiting->jobs->module), &waiting->begin);
    json_decref(waiting->unmet);
    free(waiting);
}

static bool has_name(const struct jobspec *jobspec)
{
    return json_string_length(json_path_get(jobspec->system, "job.name")) > 0;
}

json_t *depend_decode(const struct jobspec *jobspec, struct error *err)
{
    json_t *list = json_object_get(jobspec->system, "dependencies"), *item;
    AUTO(json) json_t *unmet = json_object();
    size_t index;

    if (list && !json_is_array(list))
        return fail_null(err, "attributes.system.dependencies must be a list");
    json_array_foreach (list, index, item) {
        struct dependency dependency;
        if (dependency_decode(&dependency, item, err) < 0)
            return NULL;
        if (dependency.kind == SINGLETON && !has_name(jobspec))
            return fail_null(err,
                             "dependency: singleton jobs require a job name");
        AUTO(free) char *description = dependency_describe(&dependency);
        json_object_set_new(unmet, description,
                            xpack("{s:s}", "description", description));
    }
    return STEAL(unmet);
}

/* The same, from what its log has added and not removed. */
static json_t *replay(const struct history *history)
{
    json_t *unmet = json_object();

    for (size_t i = 0; i < history->count; i++) {
        const struct history_entry *entry = &history->entries[i];
        const char *description =
            json_string_value(json_object_get(entry->context, "description"));
        if (entry->event == EVENT_DEPENDENCY_ADD)
            json_object_set(unmet, description, entry->context);
        else if (entry->event == EVENT_DEPENDENCY_REMOVE)
            json_object_del(unmet, description);
    }
    return unmet;
}

json_t *job_dependencies(const struct job *job)
{
    json_t *list = json_array(), *context;
    const char *description;

    json_object_foreach (job->waiting ? job->waiting->unmet : NULL, description,
                         context)
        json_array_append_new(list, json_string(description));
    return list;
}

/* Asking the store */

struct inquiry {
    struct errand errand;
    json_t *unmet, *fates;
    void *next; /* in unmet: the one being asked about */
    fates_fn *callback;
    void *arg;
};

static void clear_inquiry(struct errand *errand)
{
    struct inquiry *inquiry = (struct inquiry *)errand;

    if (inquiry->callback)
        inquiry->callback(inquiry->arg, errand->jobs, NULL, NULL);
    json_decref(inquiry->unmet);
    json_decref(inquiry->fates);
}

static bool is_about_job(struct dependency *dependency, const char *description)
{
    struct error err;

    return dependency_parse(dependency, description, &err) == 0 &&
           dependency->kind < BEGIN_TIME;
}

static int read_fate(struct jobs *jobs, struct msg *response, struct error *err)
{
    json_t *rows;

    if (msg_unpack(response, err, "{s:o}", "rows", &rows) < 0)
        return -1;
    if (json_array_size(rows) == 0)
        return FATE_UNKNOWN;
    AUTO(job) struct job *job =
        record_decode(jobs, json_array_get(rows, 0), NULL, err);
    return job ? fate_of(&job->history) | FATE_ENDED : -1;
}

/* Returns whether it has sent a question, or else has called back. */
static bool inquire(struct jobs *jobs, struct inquiry *inquiry)
{
    struct dependency dependency;
    struct error why;

    for (; inquiry->next;
         inquiry->next = json_object_iter_next(inquiry->unmet, inquiry->next)) {
        if (!is_about_job(&dependency, json_object_iter_key(inquiry->next)) ||
            jobs_find(jobs, dependency.target))
            continue;
        json_t *fate =
            json_object_get(inquiry->fates, JOBID(dependency.target));
        if (!fate) {
            errand_send(
                jobs, &inquiry->errand,
                store_query("job.get", xpack("[I]", dependency.target)));
            return true;
        }
        if (dependency_judge(&dependency, (int)json_integer_value(fate), &why) <
            0) {
            error_set(&why, why.code, "dependency: %s", why.text);
            STEAL(inquiry->callback)(inquiry->arg, jobs, NULL, &why);
            return false;
        }
    }
    STEAL(inquiry->callback)(inquiry->arg, jobs, inquiry->fates, NULL);
    return false;
}

static void on_inquired(struct errand *errand, struct msg *response)
{
    struct inquiry *inquiry = (struct inquiry *)errand;
    struct dependency dependency;
    struct error err;
    int fate = read_fate(errand->jobs, response, &err);

    if (fate < 0) {
        STEAL(inquiry->callback)(inquiry->arg, errand->jobs, NULL, &err);
        return;
    }
    is_about_job(&dependency, json_object_iter_key(inquiry->next));
    json_object_set_new(inquiry->fates, JOBID(dependency.target),
                        json_integer(fate));
    inquire(errand->jobs, inquiry);
}

void depend_check(struct jobs *jobs, json_t *unmet, fates_fn *callback,
                  void *arg)
{
    struct inquiry *inquiry = xmalloc(sizeof(*inquiry));

    *inquiry = (struct inquiry){{.resume = on_inquired, .clear = clear_inquiry},
                                json_incref(unmet),
                                json_object(),
                                json_object_iter(unmet),
                                callback,
                                arg};
    if (!inquire(jobs, inquiry)) {
        clear_inquiry(&inquiry->errand);
        free(inquiry);
    }
}

/* Takes ids. */
static void announce(struct jobs *jobs, json_int_t target, int fate,
                     json_t *ids)
{
    module_send(jobs->module,
                msg_notice(0, "job-depend.settle",
                           xpack("{s:I s:i s:o}", "target", target, "fate",
                                 fate, "ids", ids)));
}

/* For a target that ended after the check, or under an earlier instance.  If
 * that instance also purged it, it did what its dependant needed: otherwise the
 * dependant's own end would have been stored first. */
struct late_inquiry {
    struct errand errand;
    json_int_t target, dependant;
    bool restored;
};

static void on_inquired_late(struct errand *errand, struct msg *response)
{
    struct late_inquiry *late = (struct late_inquiry *)errand;
    int fate = read_fate(errand->jobs, response, &(struct error){0});

    if (fate == FATE_UNKNOWN && late->restored)
        fate = FATE_PURGED;
    announce(errand->jobs, late->target, fate < 0 ? FATE_UNKNOWN : fate,
             xpack("[I]", late->dependant));
}

static void inquire_late(struct jobs *jobs, json_int_t target,
                         json_int_t dependant)
{
    struct late_inquiry *late = xmalloc(sizeof(*late));

    *late = (struct late_inquiry){
        {.resume = on_inquired_late}, target, dependant, !jobs->restored};
    errand_send(jobs, &late->errand,
                store_query("job.get", xpack("[I]", target)));
}

/* Waiting */

static void follow(struct job *target, const struct job *dependant)
{
    if (!target->dependants)
        target->dependants = json_array();
    json_array_append_new(target->dependants, json_integer(dependant->id));
}

static void meet(struct waiting *waiting, const char *description)
{
    job_post(waiting->jobs, waiting->job, EVENT_DEPENDENCY_REMOVE,
             json_incref(json_object_get(waiting->unmet, description)));
    if (waiting->unmet->refcount > 1) {
        AUTO(json) json_t *shared = waiting->unmet;
        waiting->unmet = json_copy(shared);
    }
    json_object_del(waiting->unmet, description);
}

static bool is_called(const struct job *job, const char *name)
{
    if (!has_name(&job->spec->parsed))
        return false;
    AUTO(free) char *own = jobspec_name(&job->spec->parsed, job->cc);
    return streq(own, name);
}

/* One that came before it, or that came after it and is not waiting. */
static struct job *find_namesake(const struct job *job)
{
    AUTO(free) char *name = jobspec_name(&job->spec->parsed, job->cc);

    for (struct job *other = job->hh.prev; other; other = other->hh.prev)
        if (is_called(other, name))
            return other;
    for (struct job *other = job->hh.next; other; other = other->hh.next)
        if (!other->waiting && is_called(other, name))
            return other;
    return NULL;
}

/* A singleton is judged last, so that it is still alone when it moves on. */
static void advance(struct waiting *waiting)
{
    struct jobs *jobs = waiting->jobs;
    struct job *job = waiting->job;

    if (json_object_size(waiting->unmet) == 1 && !waiting->blocker &&
        json_object_get(waiting->unmet, "singleton")) {
        struct job *namesake = find_namesake(job);
        if (namesake) {
            waiting->blocker = namesake->id;
            follow(namesake, job);
        } else {
            meet(waiting, "singleton");
        }
    }
    if (json_object_size(waiting->unmet) > 0)
        return;
    waiting_destroy(STEAL(job->waiting));
    job_post(jobs, job, EVENT_DEPEND, NULL);
    job_post(jobs, job, EVENT_PRIORITY,
             xpack("{s:I}", "priority", job_priority(job)));
}

/* Queues those that are ready.  They are stored, so that their logs keep the
 * times at which they stopped waiting. */
static void release(struct jobs *jobs, json_t *ids)
{
    size_t index;
    json_t *id;

    json_array_foreach (jobs->durable ? ids : NULL, index, id) {
        struct job *job = jobs_find(jobs, json_integer_value(id));
        if (!job || job->queued || job->history.state != JOB_SCHED)
            continue;
        store_tell(jobs, record_put(jobs, job));
    }
    jobs_enqueue(jobs, ids);
}

/* Meets the begin times that have come, and waits for the next. */
static void check_times(struct waiting *waiting)
{
    AUTO(json) json_t *descriptions = job_dependencies(waiting->job);
    double next = INFINITY;
    size_t index;
    json_t *item;

    json_array_foreach (descriptions, index, item) {
        struct dependency dependency = {0};
        if (is_about_job(&dependency, json_string_value(item)) ||
            dependency.kind != BEGIN_TIME)
            continue;
        if (dependency.time <= clock_wall())
            meet(waiting, json_string_value(item));
        else
            next = MIN(next, dependency.time);
    }
    if (isfinite(next)) {
        ev_periodic_set(&waiting->begin, next, 0, NULL);
        ev_periodic_start(module_loop(waiting->jobs->module), &waiting->begin);
    }
}

static void on_begin_time(struct ev_loop *loop, ev_periodic *timer, int events)
{
    struct waiting *waiting = timer->data;
    struct jobs *jobs = waiting->jobs;
    AUTO(json) json_t *ids = xpack("[I]", waiting->job->id);

    check_times(waiting);
    advance(waiting);
    release(jobs, ids);
}

void depend_begin(struct jobs *jobs, struct job *job, json_t *unmet,
                  json_t *fates)
{
    struct waiting *waiting = job->waiting = xmalloc(sizeof(*waiting));
    AUTO(json) json_t *all = json_incref(unmet); /* so meet leaves it alone */
    const char *description;
    json_t *context;

    *waiting = (struct waiting){jobs, job, json_incref(unmet)};
    ev_periodic_init(&waiting->begin, on_begin_time, 0, 0, NULL);
    waiting->begin.data = waiting;
    json_object_foreach (all, description, context) {
        struct dependency dependency;
        if (!is_about_job(&dependency, description))
            continue;
        struct job *target = jobs_find(jobs, dependency.target);
        int fate = target ? fate_of(&target->history)
                          : (int)json_integer_value(json_object_get(
                                fates, JOBID(dependency.target)));
        if (dependency_judge(&dependency, fate, NULL) > 0)
            meet(waiting, description);
        else if (target)
            follow(target, job);
        else
            inquire_late(jobs, dependency.target, job->id);
    }
    check_times(waiting);
    advance(waiting);
}

void depend_resume(struct jobs *jobs, struct job *job)
{
    AUTO(json) json_t *unmet = replay(&job->history);

    depend_begin(jobs, job, unmet, NULL);
}

void depend_notify(struct jobs *jobs, struct job *job)
{
    if (job->dependants)
        announce(jobs, job->id, fate_of(&job->history),
                 json_copy(job->dependants));
}

static void settle(struct waiting *waiting, json_int_t target, int fate)
{
    for (enum dependency_kind kind = 0; kind < BEGIN_TIME; kind++) {
        struct dependency dependency = {kind, target};
        AUTO(free) char *description = dependency_describe(&dependency);
        struct error why;

        if (!json_object_get(waiting->unmet, description))
            continue;
        int verdict = dependency_judge(&dependency, fate, &why);
        if (verdict > 0)
            meet(waiting, description);
        if (verdict < 0) {
            error_set(&why, 0, "dependency %s can never be satisfied (%s)",
                      description, why.text);
            job_raise(waiting->jobs, waiting->job,
                      (struct exception){"dependency", why.text});
            return;
        }
    }
    if (waiting->blocker == target && (fate & FATE_ENDED))
        waiting->blocker = 0;
    advance(waiting);
}

static int on_settle(void *self, struct msg *msg, struct error *err)
{
    json_int_t target;
    json_t *ids, *id;
    size_t index;
    int fate;

    if (msg_unpack(msg, err, "{s:I s:i s:o}", "target", &target, "fate", &fate,
                   "ids", &ids) < 0)
        return -1;
    json_array_foreach (ids, index, id) {
        struct job *job = jobs_find(self, json_integer_value(id));
        if (job && job->waiting)
            settle(job->waiting, target, fate);
    }
    release(self, ids);
    return 0;
}

const struct handler depend_handlers[] = {
    {"job-depend.settle", on_settle, HANDLER_INTERNAL},
    {0},
};
