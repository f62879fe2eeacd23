/* watch.c - a job's eventlogs and documents (RFC 41), and waiting for an event.
 *
 *     job-info.await  id, event  ->  reached, job
 *
 * is ours.  It answers once: when the job has the event, or is inactive without
 * it.  An event "exec.NAME" is in the exec eventlog, and "job" says how it
 * ended.  Ours too is "so_far", with which a watch of guest.output does not
 * wait for more, and "only", the names of the events that a watch wants. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/eventlog.h"
#include "common/format/jobid.h"
#include "common/topology/arrangement.h"
#include "modules/jobs/jobs.h"

enum { LOOKUP_AS_JSON = 1 };

struct watcher {
    struct job *job;
    struct held *held;
    enum history_view view;
    const char *awaited; /* in the request; NULL if it wants every event */
    const json_t *only;  /* in the request too, or NULL */
    uint32_t seen;
    struct watcher *prev, *next;
};

static void destroy_watcher(void *arg)
{
    struct watcher *watcher = arg;

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): utlist's macro */
    DL_DELETE(watcher->job->watchers, watcher);
    held_release(watcher->held);
    free(watcher);
}

/* The context of shell.start.  A hostfile is not for the loop to read. */
static json_t *describe_tasks(const struct job *job, const struct rset *rset)
{
    AUTO(arrangement) struct arrangement arrangement = {0};
    AUTO(taskmap) struct taskmap map = {0};
    const struct jobspec *jobspec = &job->spec->parsed;
    const char *scheme = json_string_value(
        json_path_get(jobspec->system, "shell.options.taskmap.scheme"));

    if ((scheme && streq(scheme, "hostfile")) ||
        arrangement_make(&arrangement, &map, jobspec, rset, job->R,
                         &(struct error){0}) < 0)
        return NULL;
    return xpack("{s:{s:i s:o}}", "taskmap", "version", 1, "map",
                 taskmap_encode(&map));
}

/* Clients send input to the service that shell.init names: see input.c. */
static void view_entry(struct buffer *log, const struct job *job,
                       const struct history_entry *entry,
                       enum history_view view)
{
    AUTO(rset) struct rset rset = {0};

    if (entry->hidden || !history_shows(entry, view, "shell.init")) {
        history_view(log, entry, view);
        return;
    }
    rset_decode(&rset, job->R, &(struct error){0});
    AUTO(json) json_t *context =
        xpack("{s:s s:i s:i}", "service", "job-io", "leader-rank", 0, "size",
              (int)rset.count);
    event_encode(log, &(struct event){entry->timestamp, "shell.init", context});
    AUTO(json) json_t *tasks = describe_tasks(job, &rset);
    event_encode(log, &(struct event){entry->timestamp, "shell.start", tasks});
}

static void send_entry(struct jobs *jobs, struct watcher *watcher,
                       const struct history_entry *entry)
{
    AUTO(buffer) struct buffer log = {0};

    view_entry(&log, watcher->job, entry, watcher->view);
    while (log.size > 0) {
        size_t size = (char *)memchr(log.data, '\n', log.size) + 1 - log.data;
        module_respond(jobs->module, held_request(watcher->held),
                       xpack("{s:s%}", "event", log.data, size));
        buffer_consume(&log, size);
    }
}

static bool is_wanted(const struct watcher *watcher,
                      const struct history_entry *entry)
{
    const json_t *name;
    size_t index;

    json_array_foreach (watcher->only, index, name)
        if (history_shows(entry, watcher->view, json_string_value(name) ?: ""))
            return true;
    return !watcher->only;
}

/* Brings the watcher up to date, and destroys it if it is through. */
static void catch_up(struct jobs *jobs, struct watcher *watcher)
{
    const struct history *history = &watcher->job->history;
    bool reached = false;

    while (watcher->seen < history->count && !reached) {
        const struct history_entry *entry = &history->entries[watcher->seen++];
        if (watcher->awaited)
            reached = history_shows(entry, watcher->view, watcher->awaited);
        else if (is_wanted(watcher, entry))
            send_entry(jobs, watcher, entry);
    }
    if (!reached && history->state != JOB_INACTIVE)
        return;
    if (watcher->awaited)
        module_respond(jobs->module, held_request(watcher->held),
                       xpack("{s:b s:o}", "reached", reached, "job",
                             job_describe_outcome(watcher->job)));
    else
        module_end_stream(jobs->module, held_request(watcher->held));
    destroy_watcher(watcher);
}

void watchers_notify(struct jobs *jobs, struct job *job)
{
    struct watcher *watcher, *next;

    DL_FOREACH_SAFE (job->watchers, watcher, next)
        catch_up(jobs, watcher);
}

static int add_watcher(struct jobs *jobs, struct job *job, struct msg *request,
                       enum history_view view, const char *awaited)
{
    struct watcher *watcher = xmalloc(sizeof(*watcher));

    *watcher = (struct watcher){.job = job, .view = view, .awaited = awaited};
    watcher->only = json_object_get(msg_json(request), "only");
    watcher->held =
        module_hold(jobs->module, request, destroy_watcher, watcher);
    DL_APPEND(job->watchers, watcher);
    catch_up(jobs, watcher);
    return 0;
}

static int find_view(const char *path, enum history_view *view,
                     struct error *err)
{
    *view = streq(path, "eventlog") ? VIEW_MAIN : VIEW_EXEC;
    if (*view == VIEW_MAIN || streq(path, "guest.exec.eventlog"))
        return 0;
    if (streq(path, "guest.input"))
        return fail_code(
            err, ENOENT,
            "there is no guest.input: a job's input is not stored");
    return fail_code(err, ENOENT,
                     "a job has no '%s' (it has eventlog, guest.exec.eventlog, "
                     "guest.output, jobspec and R)",
                     path);
}

static int watch(struct jobs *jobs, struct job *job, struct msg *request,
                 struct error *err)
{
    enum history_view view;
    const char *path;
    int so_far = false;

    if (msg_unpack(request, err, "{s:s s?b}", "path", &path, "so_far",
                   &so_far) < 0)
        return -1;
    if (streq(path, "guest.output"))
        return transcript_watch(jobs, job, request, so_far);
    if (find_view(path, &view, err) < 0)
        return -1;
    return add_watcher(jobs, job, request, view, NULL);
}

static int on_eventlog_watch(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, watch, err);
}

static int await(struct jobs *jobs, struct job *job, struct msg *request,
                 struct error *err)
{
    const char *event;

    if (msg_unpack(request, err, "{s:s}", "event", &event) < 0)
        return -1;
    const char *in_exec = text_after(event, "exec.");
    return add_watcher(jobs, job, request, in_exec ? VIEW_EXEC : VIEW_MAIN,
                       in_exec ? in_exec : event);
}

static int on_await(void *self, struct msg *request, struct error *err)
{
    return with_job_log(self, request, await, err);
}

/* Returns an object, or for an eventlog, its text. */
static json_t *find_document(const struct job *job, const char *key,
                             struct error *err)
{
    AUTO(buffer) struct buffer log = {0};
    enum history_view view;

    if (streq(key, "jobspec"))
        return jobspec_for_cc(job->spec->json, job->cc);
    if (streq(key, "R") && !job->R)
        error_set(err, ENOENT, "%s has no R: it has had no resources",
                  JOBID(job->id));
    if (streq(key, "R"))
        return json_incref(job->R);
    if (find_view(key, &view, err) < 0)
        return NULL;
    for (size_t i = 0; i < job->history.count; i++)
        view_entry(&log, job, &job->history.entries[i], view);
    return json_string(buffer_string(&log));
}

static int look_up(struct jobs *jobs, struct job *job, struct msg *request,
                   struct error *err)
{
    AUTO(json) json_t *found = xpack("{s:I}", "id", job->id);
    json_t *keys, *key;
    size_t index;
    int flags = 0;
    bool wants_output = false;

    if (msg_unpack(request, err, "{s:o s?i}", "keys", &keys, "flags", &flags) <
        0)
        return -1;
    json_array_foreach (keys, index, key) {
        const char *name;
        AUTO(json) json_t *value = NULL;
        if (json_take_apart(key, "key", err, "s", &name) < 0)
            return -1;
        if (streq(name, "guest.output")) {
            wants_output = true;
            continue;
        }
        if (!(value = find_document(job, name, err)))
            return -1;
        bool as_is = json_is_string(value) || (flags & LOOKUP_AS_JSON);
        AUTO(free) char *text = as_is ? NULL : json_print_ascii(value);
        json_object_set_new(found, name,
                            as_is ? STEAL(value) : json_string(text));
    }
    if (wants_output)
        return transcript_look_up(jobs, job, request, STEAL(found));
    return module_respond(jobs->module, request, STEAL(found));
}

static int on_lookup(void *self, struct msg *request, struct error *err)
{
    return with_job(self, request, look_up, err);
}

const struct handler watch_handlers[] = {
    {"job-info.lookup", on_lookup},
    {"job-info.eventlog-watch", on_eventlog_watch, HANDLER_STREAMING},
    {"job-info.await", on_await},
    {0},
};
