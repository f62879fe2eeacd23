/* attrs.c - the attributes of a job (RFC 43), each derived from its spec, its
 * log or its R.  One that a job does not have is left out. */
#include <sys/param.h>

#include "common/base/text.h"
#include "common/format/ensemble.h"
#include "common/format/rset.h"
#include "common/topology/arrangement.h"
#include "modules/jobs/jobs.h"
#include "modules/jobs/reason.h"

/* One job, with its R decoded at most once. */
struct subject {
    struct jobs *jobs;
    const struct job *job;
    struct rset rset;
};

struct attr {
    const char *name;
    json_t *(*get)(struct subject *subject, const struct attr *attr);
    enum job_event event;
    const char *key;
    bool by_name_only; /* "all" leaves it out */
};

const char *job_queue_name(const struct job *job)
{
    return json_string_value(
        json_object_get(job->spec->parsed.system, "queue"));
}

json_t *job_resources(const struct job *job)
{
    return job->history.state & JOB_PENDING ? NULL : job->R;
}

static const struct rset *resources(struct subject *subject)
{
    if (job_resources(subject->job) && subject->rset.count == 0)
        rset_decode(&subject->rset, subject->job->R, NULL);
    return subject->rset.count ? &subject->rset : NULL;
}

static json_t *get_time(struct subject *subject, const struct attr *attr)
{
    double time = history_time(&subject->job->history, attr->event);
    return time > 0 ? json_real(time) : NULL;
}

static json_t *get_t_run(struct subject *subject, const struct attr *attr)
{
    return job_resources(subject->job) ? get_time(subject, attr) : NULL;
}

static json_t *get_context(struct subject *subject, const struct attr *attr)
{
    return json_incref(
        history_value(&subject->job->history, attr->event, attr->key));
}

static json_t *get_system(struct subject *subject, const struct attr *attr)
{
    return json_incref(
        json_object_get(subject->job->spec->parsed.system, attr->name));
}

static json_t *get_cwd(struct subject *subject, const struct attr *attr)
{
    AUTO(free) char *cwd =
        ensemble_string(&subject->job->spec->parsed, "cwd", subject->job->cc);
    return json_string(cwd);
}

static json_t *get_t_cleanup(struct subject *subject, const struct attr *attr)
{
    double finish = history_time(&subject->job->history, EVENT_FINISH);
    double fatal = history_time(&subject->job->history, EVENT_FATAL);
    double time = fatal > 0 ? fatal : finish;

    return time > 0 ? json_real(time) : NULL;
}

static json_t *get_state(struct subject *subject, const struct attr *attr)
{
    return json_integer(subject->job->history.state);
}

static json_t *get_result(struct subject *subject, const struct attr *attr)
{
    int result = history_result(&subject->job->history);
    return result ? json_integer(result) : NULL;
}

static json_t *get_success(struct subject *subject, const struct attr *attr)
{
    int result = history_result(&subject->job->history);
    return result ? json_boolean(result == JOB_COMPLETED) : NULL;
}

/* Of the first fatal exception, or else of the first of any kind. */
static json_t *get_exception(struct subject *subject, const struct attr *attr)
{
    const struct history *history = &subject->job->history;
    const struct history_entry *entry = history_find(history, EVENT_FATAL);

    entry = entry ? entry : history_find(history, EVENT_WARNING);
    if (attr->key)
        return entry ? json_incref(json_object_get(entry->context, attr->key))
                     : NULL;
    return entry || history->state == JOB_INACTIVE ? json_boolean(entry) : NULL;
}

static json_t *get_name(struct subject *subject, const struct attr *attr)
{
    AUTO(free) char *name =
        jobspec_name(&subject->job->spec->parsed, subject->job->cc);
    return json_string(name);
}

static json_t *get_duration(struct subject *subject, const struct attr *attr)
{
    return json_real(subject->job->spec->parsed.demand.duration);
}

static json_t *get_ntasks(struct subject *subject, const struct attr *attr)
{
    return json_integer(arrangement_count_tasks(
        &subject->job->spec->parsed, resources(subject), subject->job->R));
}

static json_t *get_ncores(struct subject *subject, const struct attr *attr)
{
    const struct demand *demand = &subject->job->spec->parsed.demand;

    if (resources(subject))
        return json_integer(rset_count_cores(&subject->rset));
    return demand->exclusive
               ? NULL
               : json_integer((json_int_t)demand_total_slots(demand) *
                              demand->cores);
}

static json_t *get_nnodes(struct subject *subject, const struct attr *attr)
{
    json_int_t nnodes = resources(subject)
                            ? (json_int_t)subject->rset.count
                            : subject->job->spec->parsed.demand.nodes;
    return nnodes ? json_integer(nnodes) : NULL;
}

static json_t *get_ranks(struct subject *subject, const struct attr *attr)
{
    AUTO(idset) struct idset ranks = {0};

    if (!resources(subject))
        return NULL;
    rset_get_ranks(&subject->rset, &ranks);
    AUTO(free) char *text = idset_encode(&ranks);
    return json_sprintf(subject->rset.count > 1 ? "[%s]" : "%s", text);
}

static json_t *get_nodelist(struct subject *subject, const struct attr *attr)
{
    if (!resources(subject))
        return NULL;
    AUTO(free) char *hosts = rset_hostlist(&subject->rset);
    return json_string(hosts);
}

static json_t *get_expiration(struct subject *subject, const struct attr *attr)
{
    return resources(subject) ? json_real(subject->rset.expiration) : NULL;
}

static json_t *get_urgency(struct subject *subject, const struct attr *attr)
{
    return json_integer(job_urgency(subject->job));
}

static json_t *get_annotations(struct subject *subject, const struct attr *attr)
{
    AUTO(free) char *reason = job_reason(subject->jobs, subject->job);
    json_t *memo = job_memo(subject->job);
    json_t *annotations =
        reason ? xpack("{s:{s:s}}", "sched", "reason_pending", reason)
        : memo ? json_object()
               : NULL;

    if (reason && subject->job->t_estimate > 0)
        json_path_set(annotations, "sched.t_estimate",
                      json_real(subject->job->t_estimate), NULL);
    if (memo)
        json_object_set_new(annotations, "user", memo);
    return annotations;
}

static json_t *get_dependencies(struct subject *subject,
                                const struct attr *attr)
{
    return subject->job->history.state == JOB_DEPEND
               ? job_dependencies(subject->job)
               : NULL;
}

/* A job that ended without running has used nothing. */
static json_t *get_usage(struct subject *subject, const struct attr *attr)
{
    const struct history *history = &subject->job->history;

    if (history->state == JOB_INACTIVE && !history_find(history, EVENT_ALLOC))
        return xpack("{s:i s:f}", "max_rss", 0, "cpu_time", 0.0);
    return get_context(subject, attr);
}

static json_t *get_attempt(struct subject *subject, const struct attr *attr)
{
    return json_integer(subject->job->history.attempt);
}

/* Each allocation: {start, end?, retried?, R_lite?}.  R is the last one's, and
 * those that another could follow have their R_lite in the log. */
static json_t *get_runs(struct subject *subject, const struct attr *attr)
{
    const struct history *history = &subject->job->history;
    const struct history_entry *last = history_find(history, EVENT_ALLOC);
    json_t *runs = json_array(), *run = NULL;

    for (size_t i = 0; i < history->count; i++) {
        const struct history_entry *entry = &history->entries[i];
        if (entry->event == EVENT_ALLOC) {
            json_t *place = json_object_get(entry->context, "R_lite");
            if (!place && entry == last)
                place = json_path_get(subject->job->R, "execution.R_lite");
            run =
                xpack("{s:f s:O*}", "start", entry->timestamp, "R_lite", place);
            json_array_append_new(runs, run);
        } else if (run &&
                   (entry->event == EVENT_RETRY || entry->event == EVENT_FREE ||
                    entry->event == EVENT_CLEAN)) {
            if (entry->event == EVENT_RETRY)
                json_object_set_new(run, "retried", json_true());
            json_object_set_new(STEAL(run), "end", json_real(entry->timestamp));
        }
    }
    return runs;
}

/* The first few say how a job ended. */
enum { OUTCOME_ATTRS = (1 << 5) - 1 };

static const struct attr attrs[] = {
    {"result", get_result},
    {"waitstatus", get_context, EVENT_FINISH, "status"},
    {"exception_type", get_exception, .key = "type"},
    {"exception_severity", get_exception, .key = "severity"},
    {"exception_note", get_exception, .key = "note"},
    {"exception_occurred", get_exception},
    {"success", get_success},
    {"state", get_state},
    {"userid", get_context, EVENT_SUBMIT, "userid"},
    {"urgency", get_urgency},
    {"priority", get_context, EVENT_PRIORITY, "priority"},
    {"t_submit", get_time, EVENT_SUBMIT},
    {"t_depend", get_time, EVENT_VALIDATE},
    {"t_priority", get_time, EVENT_DEPEND},
    {"t_sched", get_time, EVENT_PRIORITY},
    {"t_run", get_t_run, EVENT_ALLOC},
    {"t_cleanup", get_t_cleanup},
    {"t_inactive", get_time, EVENT_CLEAN},
    {"name", get_name},
    {"cwd", get_cwd},
    {"queue", get_system},
    {"project", get_system},
    {"bank", get_system},
    {"duration", get_duration},
    {"ntasks", get_ntasks},
    {"ncores", get_ncores},
    {"nnodes", get_nnodes},
    {"ranks", get_ranks},
    {"nodelist", get_nodelist},
    {"expiration", get_expiration},
    {"annotations", get_annotations},
    {"dependencies", get_dependencies},
    {"usage", get_usage, EVENT_FINISH, "usage"},
    {"attempt", get_attempt},
    {"runs", get_runs, .by_name_only = true},
};

json_t *job_attr_names(void)
{
    json_t *names = xpack("[s]", "id");

    for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
        json_array_append_new(names, json_string(attrs[i].name));
    json_array_append_new(names, json_string("all"));
    return names;
}

int job_attrs_decode(json_t *names, uint64_t *wanted, struct error *err)
{
    size_t index;
    json_t *item;

    *wanted = 0;
    json_array_foreach (names, index, item) {
        const char *name;
        uint64_t found = 0;
        if (json_take_apart(item, "attribute", err, "s", &name) < 0)
            return -1;
        for (size_t i = 0; i < ARRAY_SIZE(attrs); i++)
            if (streq(name, attrs[i].name) ||
                (streq(name, "all") && !attrs[i].by_name_only))
                found |= 1ULL << i;
        if (!found && !streq(name, "id"))
            return fail(err, "%s is not a valid attribute", name);
        *wanted |= found;
    }
    return 0;
}

json_t *job_describe(struct jobs *jobs, const struct job *job, uint64_t wanted)
{
    struct subject subject = {.jobs = jobs, .job = job};
    json_t *json = json_object();

    json_object_set_new_nocheck(json, "id", json_integer(job->id));
    for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
        json_t *value =
            wanted >> i & 1 ? attrs[i].get(&subject, &attrs[i]) : NULL;
        if (value)
            json_object_set_new_nocheck(json, attrs[i].name, value);
    }
    rset_clear(&subject.rset);
    return json;
}

json_t *job_describe_outcome(const struct job *job)
{
    return job_describe(NULL, job, OUTCOME_ATTRS);
}

json_t *job_attr(const struct job *job, const char *name)
{
    struct subject subject = {.job = job};
    json_t *value = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(attrs) && !value; i++)
        if (streq(name, attrs[i].name))
            value = attrs[i].get(&subject, &attrs[i]);
    rset_clear(&subject.rset);
    return value;
}
