/* journal.c - the events of all jobs, as one stream.
 *
 *     job-manager.events-journal  full, allow, deny  ->  id, events, jobspec, R
 *
 * A reader first gets what has happened so far, a job at a time: with "full",
 * to the inactive jobs too.  Then comes the id -1, and then each event as it
 * happens.  "allow" and "deny" are objects with the names of events as keys. */
#include "modules/jobs/journal.h"

#include <utlist.h>

#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/jobs/jobs.h"

struct subscriber {
    struct jobs *jobs;
    struct held *held;
    json_t *backlog; /* ids of stored jobs to send; NULL once it is live */
    struct call *call;
    struct subscriber *prev, *next;
};

static void destroy(void *arg)
{
    struct subscriber *reader = arg;

    DL_DELETE(reader->jobs->subscribers, reader);
    call_cancel(reader->call);
    held_release(reader->held);
    json_decref(reader->backlog);
    free(reader);
}

static bool wants(const struct subscriber *reader, const char *name)
{
    json_t *request = msg_json(held_request(reader->held));
    json_t *allow = json_object_get(request, "allow");

    return (!allow || json_object_get(allow, name)) &&
           !json_object_get(json_object_get(request, "deny"), name);
}

/* Sends the job's events from this one on. */
static void send_events(struct subscriber *reader, const struct job *job,
                        size_t first)
{
    AUTO(json) json_t *events = json_array();
    AUTO(json) json_t *response =
        xpack("{s:I s:O}", "id", job->id, "events", events);

    for (size_t i = first; i < job->history.count; i++) {
        const struct history_entry *entry = &job->history.entries[i];
        const char *name = history_name(entry);
        if (!name || !wants(reader, name))
            continue;
        json_array_append_new(events, xpack("{s:f s:s s:o*}", "timestamp",
                                            entry->timestamp, "name", name,
                                            "context", history_context(entry)));
        if (entry->event == EVENT_SUBMIT)
            json_object_set_new(response, "jobspec",
                                spec_redacted(job->spec, job->cc));
        if (entry->event == EVENT_ALLOC)
            json_object_set(response, "R", job->R);
    }
    if (json_array_size(events) > 0)
        module_respond(reader->jobs->module, held_request(reader->held),
                       STEAL(response));
}

static void go_live(struct subscriber *reader)
{
    json_decref(STEAL(reader->backlog));
    for (const struct job *job = reader->jobs->active; job; job = job->hh.next)
        send_events(reader, job, 0);
    module_respond(reader->jobs->module, held_request(reader->held),
                   xpack("{s:i s:[]}", "id", -1, "events"));
}

static void owe(struct subscriber *reader, json_int_t id)
{
    json_object_set_new(reader->backlog, JOBID(id), json_integer(id));
}

void journal_note(struct jobs *jobs, const struct job *job)
{
    for (struct subscriber *reader = jobs->subscribers; reader;
         reader = reader->next) {
        if (!reader->backlog)
            send_events(reader, job, job->history.count - 1);
        else if (job->history.state == JOB_INACTIVE)
            owe(reader, job->id);
    }
}

/* The rows, or NULL if the reader is no more. */
static json_t *take_rows(struct subscriber *reader, struct msg *response)
{
    struct error err;
    json_t *rows;

    reader->call = NULL;
    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) == 0)
        return rows;
    module_respond_error(reader->jobs->module, held_request(reader->held),
                         &err);
    destroy(reader);
    return NULL;
}

static void fetch_next(void *arg, struct msg *response);

static void on_job_fetched(void *arg, struct msg *response)
{
    struct subscriber *reader = arg;
    json_t *rows = take_rows(reader, response);
    struct error err;

    if (!rows)
        return;
    AUTO(job) struct job *job = /* it may have been purged */
        json_array_size(rows)
            ? record_decode(reader->jobs, json_array_get(rows, 0), NULL, &err)
            : NULL;
    if (job)
        send_events(reader, job, 0);
    reader->call = module_await_reader(
        reader->jobs->module, held_request(reader->held), fetch_next, reader);
}

static void fetch_next(void *arg, struct msg *response)
{
    struct subscriber *reader = arg;

    reader->call = NULL;
    for (void *first; (first = json_object_iter(reader->backlog));) {
        json_int_t id = json_integer_value(json_object_iter_value(first));
        json_object_del(reader->backlog, JOBID(id));
        if (jobs_find(reader->jobs, id))
            continue;
        reader->call = module_call(reader->jobs->module,
                                   store_query("job.get", xpack("[I]", id)),
                                   on_job_fetched, reader);
        return;
    }
    go_live(reader);
}

static void on_ids_fetched(void *arg, struct msg *response)
{
    json_t *rows = take_rows(arg, response);

    if (!rows)
        return;
    for (size_t i = json_array_size(rows); i-- > 0;)
        owe(arg,
            json_integer_value(json_object_get(json_array_get(rows, i), "id")));
    fetch_next(arg, NULL);
}

static int on_subscribe(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    int full = false;

    if (msg_unpack(request, err, "{s?b}", "full", &full) < 0)
        return -1;
    struct subscriber *reader = xmalloc(sizeof(*reader));
    *reader = (struct subscriber){.jobs = jobs, .backlog = json_object()};
    reader->held = module_hold(jobs->module, request, destroy, reader);
    DL_APPEND(jobs->subscribers, reader);
    if (full)
        reader->call = module_call(jobs->module,
                                   store_query("job.latest", xpack("[i]", -1)),
                                   on_ids_fetched, reader);
    else
        go_live(reader);
    return 0;
}

const struct handler journal_handlers[] = {
    {"job-manager.events-journal", on_subscribe, HANDLER_STREAMING},
    {0},
};
