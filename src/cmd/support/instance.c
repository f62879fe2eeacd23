#include "cmd/support/instance.h"

#include "cmd/support/nodes.h"
#include "cmd/support/resolve.h"
#include "common/base/alloc.h"
#include "common/format/delta.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

struct instance {
    struct client *client;
    bool owns_client;
    char *path;
    /* If it has finished, where its pages are (modules/jobs/bequest.c). */
    json_int_t id;
    char *below; /* NULL if it runs */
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

/* Takes json.  NULL after a failure. */
static struct msg *call(struct instance *instance, const char *topic,
                        json_t *json)
{
    struct error err;
    struct msg *response =
        client_call(instance->client, msg_request(0, topic, json), &err);

    if (!response)
        note_failure(instance, err.text);
    return response;
}

static struct msg *get_page(struct instance *instance, int number,
                            struct error *err)
{
    return client_call(
        instance->client,
        msg_request(0, "job-list.bequest",
                    xpack("{s:I s:s s:i}", "id", instance->id, "path",
                          instance->below, "page", number)),
        err);
}

struct instance *instance_own(struct cli *cli)
{
    struct instance *instance = xmalloc(sizeof(*instance));

    *instance = (struct instance){cli_client(cli), .path = xstrdup("")};
    return instance;
}

struct instance *instance_open(struct instance *parent, const json_t *job)
{
    json_int_t id = json_integer_value(json_object_get(job, "id"));
    json_int_t state = json_integer_value(json_object_get(job, "state"));
    AUTO(free) char *uri = resolve_posted(job);
    struct error err = {.text = "it ended without leaving a list of its jobs"};

    if (!uri || (state & JOB_PENDING))
        return NULL;
    AUTO(instance) struct instance *child = xcalloc(1, sizeof(*child));
    child->path =
        xasprintf("%s%s%s", parent->path, *parent->path ? "/" : "", JOBID(id));
    child->owns_client =
        (state & JOB_RUNNING) && (child->client = client_connect(uri, &err));
    if (child->owns_client)
        return STEAL(child);

    /* One that does not answer may just have ended. */
    child->client = parent->client;
    child->id = parent->below ? parent->id : id;
    child->below = parent->below ? xasprintf("%s/%s", parent->below, JOBID(id))
                                 : xstrdup("");
    AUTO(msg) struct msg *page = get_page(child, 0, &(struct error){0});
    if (page)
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
    if (instance->owns_client)
        client_destroy(instance->client);
    free(instance->path);
    free(instance->below);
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
    return !instance->below;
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
    struct instance *instance;
    const struct job_query *query;
    size_t most;
    json_t *found, *job;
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
    struct error err;
    size_t index;

    if (response->errnum != ENODATA &&
        msg_unpack(response, &err, "{s:o}", "jobs", &deltas) < 0)
        note_failure(search->instance, err.text);
    json_array_foreach (deltas, index, delta) {
        delta_apply(&search->job, delta);
        json_array_append(search->found, search->job);
    }
}

json_t *instance_list(struct instance *instance, const struct job_query *query,
                      json_t *attrs, int most)
{
    struct search search = {instance, query, most, json_array()};
    struct error err;

    if (instance->below) {
        read_pages(instance, keep_if_wanted, &search);
        return search.found;
    }
    client_stream(instance->client,
                  job_query_request(query, json_incref(attrs), most), on_listed,
                  &search);
    if (client_run(instance->client, &err) < 0)
        note_failure(instance, err.text);
    json_decref(search.job);
    return search.found;
}

static json_int_t count_of(const json_t *stats, const char *path)
{
    return json_integer_value(json_path_get(stats, path));
}

static bool count_job(void *stats, json_t *job)
{
    json_int_t result = count_of(job, "result");
    const char *paths[] = {"job_states.inactive", "job_states.total",
                           result == JOB_COMPLETED  ? "successful"
                           : result == JOB_CANCELED ? "canceled"
                           : result == JOB_TIMEOUT  ? "timeout"
                                                    : "failed"};

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        json_path_set(stats, paths[i],
                      json_integer(count_of(stats, paths[i]) + 1), NULL);
    return true;
}

json_t *instance_stats(struct instance *instance)
{
    if (instance->below) {
        json_t *stats = json_object();
        read_pages(instance, count_job, stats);
        return stats;
    }
    AUTO(msg) struct msg *response =
        call(instance, "job-list.job-stats", json_object());
    return response ? json_incref(msg_json(response)) : NULL;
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
    json_int_t running = count_of(stats, "job_states.run") +
                         count_of(stats, "job_states.cleanup");
    json_int_t inactive = count_of(stats, "job_states.inactive");
    json_int_t active = count_of(stats, "job_states.total") - inactive;
    json_int_t successful = count_of(stats, "successful");

    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        AUTO(free) char *name = xasprintf(
            "stats.%s", text_after(paths[i], "job_states.") ?: paths[i]);
        json_object_set_new(fields, name,
                            json_integer(count_of(stats, paths[i])));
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
    static const char *const states[] = {"all", "up", "down", "allocated",
                                         "free"};
    static const char *const units[] = {"nnodes", "ncores", "ngpus"};
    AUTO(idset) struct idset ranks = {0};

    rset_get_ranks(&nodes->all, &ranks);
    for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
        AUTO(rset) struct rset part = {0};
        nodes_select(&part, nodes, nodes_state(states[i]), &ranks);
        int counts[] = {(int)part.count, rset_count_cores(&part),
                        rset_count_gpus(&part)};
        for (size_t j = 0; j < ARRAY_SIZE(units); j++) {
            AUTO(free) char *name =
                xasprintf("resources.%s.%s", states[i], units[j]);
            json_object_set_new(fields, name, json_integer(counts[j]));
        }
    }
    set_ratio(fields, "utilization", "resources.allocated.ncores",
              "resources.all.ncores");
    set_ratio(fields, "gpu_utilization", "resources.allocated.ngpus",
              "resources.all.ngpus");
}

void instance_describe(struct instance *instance, json_t *job)
{
    AUTO(json) json_t *stats = instance_stats(instance);
    AUTO(msg) struct msg *status =
        stats && !instance->below
            ? call(instance, "resource.sched-status", NULL)
            : NULL;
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
