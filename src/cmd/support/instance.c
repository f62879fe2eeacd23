#include "cmd/support/instance.h"

#include "cmd/support/nodes.h"
#include "cmd/support/resolve.h"
#include "common/base/alloc.h"
#include "common/format/delta.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

struct instance {
    struct instance *parent; /* NULL for our own */
    json_int_t id;           /* of its job there */
    char *path;
    struct client *client; /* NULL if it had finished when it was opened */
    bool finished;
};

static int failures;

static void note_failure(const struct instance *instance, const char *why)
{
    complain("%s%s%s", instance->path, *instance->path ? ": " : "", why);
    failures++;
}

int instance_failures(void)
{
    return failures;
}

static bool has_finished(struct instance *instance);

/* From the nearest instance above that still runs (modules/jobs/bequest.c). */
static struct msg *get_page(struct instance *instance, int number,
                            struct error *err)
{
    struct instance *heir = instance->parent, *top = instance;

    while (heir->finished)
        heir = (top = heir)->parent;
    struct msg *response = client_call(
        heir->client,
        msg_request(0, "job-list.bequest",
                    xpack("{s:I s:s s:i}", "id", top->id, "path",
                          instance->path + strlen(top->path), "page", number)),
        err);
    return !response && err->code != ENOENT && has_finished(heir)
               ? get_page(instance, number, err)
               : response;
}

/* One that does not answer may just have ended, and then has left its list. */
static bool has_finished(struct instance *instance)
{
    AUTO(msg) struct msg *page =
        instance->parent ? get_page(instance, 0, &(struct error){0}) : NULL;

    return instance->finished = page != NULL;
}

/* Takes json.  NULL if it has finished, or after a failure. */
static struct msg *call(struct instance *instance, const char *topic,
                        json_t *json)
{
    AUTO(msg) struct msg *request = msg_request(0, topic, json);
    struct error err;

    if (instance->finished)
        return NULL;
    struct msg *response = client_call(instance->client, STEAL(request), &err);
    if (!response && !has_finished(instance))
        note_failure(instance, err.text);
    return response;
}

struct instance *instance_own(struct cli *cli)
{
    struct instance *instance = xmalloc(sizeof(*instance));

    *instance =
        (struct instance){.path = xstrdup(""), .client = cli_client(cli)};
    return instance;
}

struct instance *instance_open(struct instance *parent, const json_t *job)
{
    json_int_t id = json_integer_at(job, "id");
    json_int_t state = json_integer_at(job, "state");
    AUTO(free) char *uri = resolve_posted(job);
    struct error err = {.text = "it ended without leaving a list of its jobs"};

    if (!uri || (state & JOB_PENDING))
        return NULL;
    AUTO(instance) struct instance *child = xcalloc(1, sizeof(*child));
    child->parent = parent;
    child->id = id;
    child->path =
        xasprintf("%s%s%s", parent->path, *parent->path ? "/" : "", JOBID(id));
    if (state & JOB_RUNNING)
        child->client = client_connect(uri, &err);
    if (child->client || has_finished(child))
        return STEAL(child);
    if (state & JOB_RUNNING)
        note_failure(child, err.text);
    else
        complain("%s: %s", child->path, err.text);
    return NULL;
}

void instance_close(struct instance *instance)
{
    if (!instance)
        return;
    if (instance->parent)
        client_destroy(instance->client);
    free(instance->path);
    free(instance);
}

void instance_want_attrs(json_t *attrs)
{
    json_array_append_new(attrs, json_string("state"));
    json_array_append_new(attrs, json_string("annotations"));
}

const char *instance_path(const struct instance *instance)
{
    return instance->path;
}

bool instance_is_running(const struct instance *instance)
{
    return !instance->finished;
}

/* Calls each for the jobs of a finished one, until it returns false. */
static void read_pages(struct instance *instance,
                       bool (*each)(void *arg, json_t *job), void *arg)
{
    struct error err;
    bool more = true;

    for (int number = 0; more; number++) {
        AUTO(msg) struct msg *response = get_page(instance, number, &err);
        if (!response && err.code == ENOENT)
            complain("%s: it was killed before it had left the whole list of "
                     "its jobs",
                     instance->path);
        else if (!response)
            note_failure(instance, err.text);
        AUTO(json) json_t *page =
            response ? json_loads(blob_data(response->bulk), 0, NULL) : NULL;
        AUTO(json) json_t *job = NULL;
        json_t *delta;
        size_t index;
        more = json_is_true(json_object_get(page, "more"));
        json_array_foreach (json_object_get(page, "jobs"), index, delta) {
            delta_apply(&job, delta);
            if (!each(arg, job))
                return;
        }
    }
}

struct search {
    const struct job_query *query;
    size_t most;
    json_t *found, *job;
    bool failed;
    struct error err;
};

static bool keep_if_wanted(void *arg, json_t *job)
{
    struct search *search = arg;

    if (job_query_matches_inactive(search->query, job))
        json_array_append(search->found, job);
    return !search->most || json_array_size(search->found) < search->most;
}

static void on_listed(void *arg, struct msg *response)
{
    struct search *search = arg;
    json_t *deltas = NULL, *delta;
    size_t index;

    if (response->errnum != ENODATA &&
        msg_unpack(response, &search->err, "{s:o}", "jobs", &deltas) < 0)
        search->failed = true;
    json_array_foreach (deltas, index, delta) {
        delta_apply(&search->job, delta);
        json_array_append(search->found, search->job);
    }
}

json_t *instance_list(struct instance *instance, const struct job_query *query,
                      json_t *attrs, int most)
{
    struct search search = {query, most, json_array()};

    if (!instance->finished) {
        client_stream(instance->client,
                      job_query_request(query, json_incref(attrs), most),
                      on_listed, &search);
        if (client_run(instance->client, &search.err) < 0)
            search.failed = true;
        json_decref(search.job);
    }
    if (search.failed && !has_finished(instance))
        note_failure(instance, search.err.text);
    if (instance->finished) {
        json_array_clear(search.found);
        read_pages(instance, keep_if_wanted, &search);
    }
    return search.found;
}

static bool count_job(void *stats, json_t *job)
{
    json_int_t result = json_integer_at(job, "result");
    const char *paths[] = {"job_states.inactive", "job_states.total",
                           result == JOB_COMPLETED  ? "successful"
                           : result == JOB_CANCELED ? "canceled"
                           : result == JOB_TIMEOUT  ? "timeout"
                                                    : "failed"};

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        json_path_set(stats, paths[i],
                      json_integer(json_integer_at(stats, paths[i]) + 1), NULL);
    return true;
}

json_t *instance_stats(struct instance *instance)
{
    AUTO(msg) struct msg *response =
        call(instance, "job-list.job-stats", json_object());

    if (!instance->finished)
        return response ? json_incref(msg_json(response)) : NULL;
    json_t *stats = json_object();
    read_pages(instance, count_job, stats);
    return stats;
}

/* The fields, which are keyed by what follows "instance." */

static void set_ratio(json_t *fields, const char *name, const char *part,
                      const char *whole)
{
    double all = json_number_value(json_object_get(fields, whole));

    if (all > 0)
        json_object_set_new(
            fields, name,
            json_real(json_number_value(json_object_get(fields, part)) / all));
}

static void describe_jobs(json_t *fields, const json_t *stats)
{
    static const char *const paths[] = {"job_states.depend",
                                        "job_states.priority",
                                        "job_states.sched",
                                        "job_states.run",
                                        "job_states.cleanup",
                                        "job_states.inactive",
                                        "job_states.total",
                                        "successful",
                                        "failed",
                                        "canceled",
                                        "timeout"};
    json_int_t running = json_integer_at(stats, "job_states.run") +
                         json_integer_at(stats, "job_states.cleanup");
    json_int_t inactive = json_integer_at(stats, "job_states.inactive");
    json_int_t active = json_integer_at(stats, "job_states.total") - inactive;
    json_int_t successful = json_integer_at(stats, "successful");

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        AUTO(free) char *name = xasprintf(
            "stats.%s", text_after(paths[i], "job_states.") ?: paths[i]);
        json_object_set_new(fields, name,
                            json_integer(json_integer_at(stats, paths[i])));
    }
    json_object_update_new(
        fields,
        xpack("{s:I s:I s:I s:o}", "stats.pending", active - running,
              "stats.running", running, "stats.active", active, "stats",
              json_sprintf("PD:%lld R:%lld CD:%lld F:%lld", active - running,
                           running, successful, inactive - successful)));
    set_ratio(fields, "progress", "stats.inactive", "stats.total");
}

static void describe_nodes(json_t *fields, const struct nodes *nodes)
{
    AUTO(idset) struct idset ranks = {0};

    rset_get_ranks(&nodes->all, &ranks);
    nodes_count(nodes, &ranks, fields);
    set_ratio(fields, "utilization", "resources.allocated.ncores",
              "resources.all.ncores");
    set_ratio(fields, "gpu_utilization", "resources.allocated.ngpus",
              "resources.all.ngpus");
}

void instance_describe(struct instance *instance, json_t *job)
{
    AUTO(json) json_t *stats = instance_stats(instance);
    AUTO(msg) struct msg *status =
        stats ? call(instance, "resource.sched-status", NULL) : NULL;
    AUTO(nodes) struct nodes nodes = {0};
    json_t *fields = json_object();
    struct error err;

    if (stats)
        describe_jobs(fields, stats);
    if (status && nodes_decode(&nodes, status, &err) == 0)
        describe_nodes(fields, &nodes);
    else if (status)
        note_failure(instance, err.text);
    json_object_set_new(job, "instance", fields);
}

void instance_describe_children(struct instance *parent, json_t *jobs)
{
    size_t index;
    json_t *job;

    json_array_foreach (jobs, index, job) {
        AUTO(instance) struct instance *child = instance_open(parent, job);
        if (child)
            instance_describe(child, job);
    }
}
