#include "cmd/support/jobquery.h"

#include "cmd/support/each_job.h"
#include "common/base/clock.h"
#include "common/base/strv.h"
#include "common/format/delta.h"
#include "common/format/hostlist.h"
#include "common/format/jobstate.h"
#include "common/format/past.h"

const struct flag job_query_flags[] = {
    {'f', "filter", "STATE,...", "Only these states or results"},
    {'q', "queue", "QUEUE,...", "Only those in these queues"},
    {'u', "user", "USER", "Only this user's"},
    {'A', "all-users", NULL, "No effect: every job is the owner's"},
    {0},
};

void job_query_clear(struct job_query *query)
{
    json_decref(query->tests);
}

void job_query_allow(struct job_query *query, const char *test, json_t *value)
{
    if (!query->tests)
        query->tests = json_object();
    json_object_update_missing_new(query->tests, xpack("{s:[]}", test));
    json_array_append_new(json_object_get(query->tests, test), value);
}

static void add_filter(struct job_query *query, const char *name)
{
    int states = job_states_decode(name), results = job_results_decode(name);

    if (!states && !results)
        die("'%s' is not a state or a result (such as pending, running, "
            "inactive or failed)",
            name);
    query->states |= states;
    query->results |= results;
}

bool job_query_add(struct job_query *query, const struct cli *cli)
{
    AUTO(strv) struct strv names = {0};
    int key = cli->flag->key;

    if (key == 'u')
        job_query_allow(query, "userid",
                        json_integer(read_job_user(cli->value)));
    if (key == 'f' || key == 'q')
        strv_split(&names, cli->value, ",");
    for (size_t i = 0; i < names.count; i++) {
        if (key == 'f')
            add_filter(query, names.items[i]);
        else
            job_query_allow(query, "queue", json_text(names.items[i]));
    }
    return key == 'u' || key == 'f' || key == 'q' || key == 'A';
}

void job_query_read_since(struct job_query *query, const char *text)
{
    struct error err;

    if (past_decode(text, clock_wall(), &query->since, &err) < 0)
        die("--since: %s", err.text);
    query->inactive_too = true;
}

static int wanted_states(const struct job_query *query)
{
    return query->states || query->results ? query->states
           : query->inactive_too           ? JOB_ACTIVE | JOB_INACTIVE
                                           : JOB_ACTIVE;
}

static json_t *make_constraint(const struct job_query *query)
{
    json_t *all = xpack("[{s:[{s:[i]} {s:[i]}]}]", "or", "states",
                        wanted_states(query), "results", query->results);
    const char *test;
    json_t *values;

    json_object_foreach (query->tests, test, values)
        json_array_append_new(all, xpack("{s:O}", test, values));
    return xpack("{s:o}", "and", all);
}

struct msg *job_query_request(const struct job_query *query, json_t *attrs,
                              int most)
{
    return msg_request(RANK_ANY, "job-list.list",
                       xpack("{s:i s:o s:f s:o s:b}", "max_entries", most,
                             "attrs", attrs, "since", query->since,
                             "constraint", make_constraint(query), "deltas",
                             true));
}

/* place is {"ranks": [IDSET]} or {"hostlist": [HOSTLIST]}. */
static bool was_at(const json_t *job, json_t *place)
{
    AUTO(idset) struct idset ranks = {0}, own_ranks = {0};
    AUTO(strv) struct strv hosts = {0}, own_hosts = {0};
    const char *text;

    if (json_unpack(place, "{s:[s]}", "ranks", &text) == 0) {
        idset_decode(&ranks, text, NULL);
        idset_decode(&own_ranks, json_string_at(job, "ranks"), NULL);
        idset_intersect(&ranks, &own_ranks);
    } else if (json_unpack(place, "{s:[s]}", "hostlist", &text) == 0) {
        hostlist_decode(&hosts, text, NULL);
        hostlist_decode(&own_hosts, json_string_at(job, "nodelist"), NULL);
    }
    for (size_t i = 0; i < hosts.count; i++)
        for (size_t j = 0; j < own_hosts.count; j++)
            if (streq(hosts.items[i], own_hosts.items[j]))
                return true;
    return !idset_empty(&ranks);
}

static bool passes(const json_t *job, const char *test, const json_t *values)
{
    size_t index;
    json_t *value;

    json_array_foreach (values, index, value)
        if (json_is_object(value)
                ? was_at(job, value)
                : json_integer_value(value) == USERID_UNKNOWN ||
                      json_equal(value, json_object_get(job, test)))
            return true;
    return false;
}

bool job_query_matches_inactive(const struct job_query *query,
                                const json_t *job)
{
    const char *test;
    json_t *values;

    json_object_foreach (query->tests, test, values)
        if (!passes(job, test, values))
            return false;
    return json_number_at(job, "t_inactive") > query->since &&
           ((wanted_states(query) & JOB_INACTIVE) ||
            (query->results & json_integer_at(job, "result")));
}

struct reader {
    struct client *client;
    bool (*each)(void *arg, json_t *job);
    void *arg;
    json_t *job; /* the latest */
    bool satisfied;
};

static void on_page(void *arg, struct msg *response)
{
    struct reader *reader = arg;
    json_t *jobs, *delta;
    struct error err;
    size_t index;

    if (reader->satisfied || !stream_goes_on(response))
        return;
    check(msg_unpack(response, &err, "{s:o}", "jobs", &jobs), &err);
    json_array_foreach (jobs, index, delta) {
        delta_apply(&reader->job, delta);
        if ((reader->satisfied = !reader->each(reader->arg, reader->job))) {
            client_stop(reader->client);
            return;
        }
    }
}

/* Hanging up is what ends a listing early. */
void job_query_run(const struct job_query *query, struct cli *cli,
                   json_t *attrs, int most,
                   bool (*each)(void *arg, json_t *job), void *arg)
{
    struct reader reader = {cli_client(cli), each, arg};

    client_stream(reader.client, job_query_request(query, attrs, most), on_page,
                  &reader);
    cli_run(cli);
    json_decref(reader.job);
    if (reader.satisfied)
        client_destroy(STEAL(cli->client));
}
