#include "broker/nest/parent.h"

#include <signal.h>

#include "broker/attrs.h"
#include "broker/lifecycle.h"
#include "broker/nest/handover.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/eventlog.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"
#include "common/message/exec.h"
#include "common/message/uri.h"

/* A job that is told to stop is killed 5 s later.  An instance that is still
 * there after this long hands over what it has.  The time is divided by its
 * level, so that the deepest are first. */
#define LAST_CALL_S 3.0

struct parent {
    struct module *module;
    struct broker *broker;
    struct client *client; /* NULL once it is not needed, or is lost */
    struct exec_key key;
    pid_t shell;

    int unanswered; /* of the questions at start-up */
    json_t *share;
    struct msg *asker; /* for the share */
    bool updated;      /* the expiration that we have is newer than R's */

    bool announced, ending;
    struct idset signals; /* to be sent on, unless they mean the end */
    ev_timer last_call;
    struct handover *handover;
};

/* Start-up */

static void answer_asker(struct parent *parent)
{
    if (parent->unanswered > 0 || !parent->asker)
        return;
    module_respond(parent->module, parent->asker, json_incref(parent->share));
    msg_unref(STEAL(parent->asker));
}

static int on_share(void *self, struct msg *request, struct error *err)
{
    struct parent *parent = self;

    parent->asker = msg_ref(request);
    answer_asker(parent);
    return 0;
}

static void give_up(struct parent *parent, const struct error *why)
{
    lifecycle_fail(parent->broker->lifecycle,
                   "cannot learn what the job %s was given: %s",
                   JOBID(parent->key.id), why->text);
}

static void on_part_of_share(void *arg, struct msg *response)
{
    struct parent *parent = arg;
    struct error err;

    if (response->errnum != ENOSYS && msg_check(response, &err) < 0) {
        give_up(parent, &err);
        return;
    }
    json_object_update(parent->share, msg_json(response));
    json_unpack(parent->share, "{s:i}", "shell", &parent->shell);
    parent->unanswered--;
    answer_asker(parent);
}

static void on_resources(void *arg, struct msg *response)
{
    struct parent *parent = arg;
    struct error err;
    const char *text;

    if (msg_unpack(response, &err, "{s:s}", "R", &text) < 0) {
        give_up(parent, &err);
        return;
    }
    AUTO(json) json_t *R = json_loads(text, 0, NULL);
    if (!parent->updated)
        lifecycle_set_expiration(
            parent->broker,
            json_number_value(json_path_get(R, "execution.expiration")));
    parent->unanswered--;
    answer_asker(parent);
}

/* The end of the job */

static void hand_over(struct parent *parent)
{
    if (parent->announced && parent->client && !parent->handover)
        parent->handover =
            handover_start(parent->module, parent->client, parent->key.id);
}

static void on_last_call(struct ev_loop *loop, ev_timer *timer, int events)
{
    hand_over(timer->data);
}

/* Takes the arguments that are particular to the topic. */
static struct msg *to_all_jobs(const char *topic, bool dry_run, json_t *json)
{
    json_object_update_new(json, xpack("{s:b s:I}", "dry_run", dry_run,
                                       "userid", (json_int_t)USERID_UNKNOWN));
    return (dry_run ? msg_request : msg_notice)(0, topic, json);
}

/* The jobs get their time to stop even if the initial program carries on. */
static void share_fate(struct parent *parent, const char *type)
{
    bool timeout = streq(type, "timeout");

    if (parent->ending)
        return;
    parent->ending = true;
    ev_timer_start(parent->broker->loop, &parent->last_call);
    module_send(
        parent->module,
        to_all_jobs("job-manager.raiseall", false,
                    xpack("{s:s s:i s:i s:s}", "type",
                          timeout ? "timeout" : "cancel", "severity", 0,
                          "states", JOB_RUN, "note",
                          timeout ? "the instance's time limit was reached"
                                  : "the instance's own job was stopped")));
}

static void on_event(void *arg, struct msg *response)
{
    struct parent *parent = arg;
    AUTO(event) struct event event = {0};
    const char *line, *type;
    double expiration;
    int severity;

    if (msg_unpack(response, NULL, "{s:s}", "event", &line) < 0 ||
        event_decode(&event, &line, NULL) < 0)
        return;
    if (streq(event.name, "resource-update") &&
        json_unpack(event.context, "{s:F}", "expiration", &expiration) == 0) {
        parent->updated = true;
        lifecycle_set_expiration(parent->broker, expiration);
    } else if (streq(event.name, "exception") &&
               json_unpack(event.context, "{s:s s:i}", "type", &type,
                           "severity", &severity) == 0 &&
               severity == 0) {
        share_fate(parent, type);
    }
}

static void on_caught_up(void *arg, struct msg *response)
{
    struct parent *parent = arg;

    IDSET_FOREACH (signum, &parent->signals)
        if (!parent->ending)
            module_send(parent->module,
                        to_all_jobs("job-manager.killall", false,
                                    xpack("{s:i}", "signum", signum)));
    idset_clear(&parent->signals);
}

/* A signal can overtake the exception that caused it, and a job must not get
 * both.  Any answer about our job comes after that exception. */
bool parent_take_signal(struct parent *parent, int signum, pid_t sender)
{
    if (!parent || sender != parent->shell)
        return false;
    if (parent->announced && parent->client) {
        idset_add(&parent->signals, signum);
        client_send(
            parent->client,
            msg_request(0, "job-list.list-id",
                        xpack("{s:I s:[]}", "id", parent->key.id, "attrs")),
            on_caught_up, parent);
    }
    return true;
}

static void on_counted(void *arg, struct msg *response)
{
    struct parent *parent = arg;
    int count = 0;

    msg_unpack(response, NULL, "{s:i}", "count", &count);
    if (count == 0 || parent->ending || !idset_empty(&parent->signals))
        return;
    AUTO(free) char *text = xasprintf(
        "%d job%s %s cancelled, because the %s ended while %s still active "
        "('flux queue drain' waits for all jobs)",
        count, plural(count), count == 1 ? "was" : "were",
        parent->broker->command[0] ? "script" : "shell",
        count == 1 ? "it was" : "they were");
    lifecycle_say(parent->broker, text);
}

/* A statedir keeps the pending ones for the next instance. */
void parent_note_program_end(struct parent *parent)
{
    if (!parent)
        return;
    int states = module_attr(parent->module, "statedir")
                     ? JOB_RUN
                     : JOB_RUN | JOB_PENDING;
    module_call(parent->module,
                to_all_jobs("job-manager.raiseall", true,
                            xpack("{s:s s:i s:i}", "type", "cancel", "severity",
                                  0, "states", states)),
                on_counted, parent);
}

static void on_memo_taken(void *arg, struct msg *response)
{
    struct parent *parent = arg;
    struct error err;

    if (msg_check(response, &err) < 0)
        module_log(parent->module, LOG_ERR,
                   "cannot tell the parent instance our URI: %s", err.text);
}

void parent_announce(struct parent *parent)
{
    if (!parent || !parent->client || parent->broker->rank > 0)
        return;
    AUTO(free) char *uri =
        uri_to_remote(module_attr(parent->module, "local-uri"), NULL);
    client_send(parent->client,
                msg_request(0, "job-manager.memo",
                            xpack("{s:I s:{s:o}}", "id", parent->key.id, "memo",
                                  "uri", json_text(uri))),
                on_memo_taken, parent);
    parent->announced = true;
}

/* The module */

static void on_lost(void *arg, const struct error *why)
{
    struct parent *parent = arg;

    if (parent->unanswered > 0)
        give_up(parent, why);
    handover_destroy(STEAL(parent->handover));
    client_destroy(STEAL(parent->client));
}

static void ask(struct parent *parent, struct msg *request,
                response_fn *callback)
{
    parent->unanswered++;
    client_send(parent->client, request, callback, parent);
}

static int dial(struct parent *parent, struct error *err)
{
    struct broker *broker = parent->broker;
    int64_t attempt = 0;
    uint64_t id;

    if (jobid_decode(module_attr(parent->module, "jobid"), &id, err) < 0)
        return fail(err, "FLUX_JOB_ID: %s", err->text);
    text_to_int(getenv("FLUX_JOB_ATTEMPT") ?: "0", 0, INT32_MAX, &attempt,
                NULL);
    parent->key = (struct exec_key){(json_int_t)id, attempt};
    parent->client = client_connect_on(
        broker->loop, module_attr(parent->module, "parent-uri"), err);
    if (!parent->client)
        return -1;
    client_on_lost(parent->client, on_lost, parent);
    ask(parent,
        exec_question(RANK_ANY, parent->key, "share",
                      xpack("{s:i}", "task", broker->rank)),
        on_part_of_share);
    ask(parent, msg_request(RANK_ANY, "resource.graph", NULL),
        on_part_of_share);
    if (broker->rank > 0)
        return 0;
    ask(parent,
        msg_request(0, "job-info.lookup",
                    xpack("{s:I s:[s] s:i}", "id", parent->key.id, "keys", "R",
                          "flags", 0)),
        on_resources);
    client_stream(parent->client,
                  msg_request(0, "job-info.eventlog-watch",
                              xpack("{s:I s:s s:i}", "id", parent->key.id,
                                    "path", "eventlog", "flags", 0)),
                  on_event, parent);
    return 0;
}

static bool ready(void *self)
{
    struct parent *parent = self;

    if (parent->unanswered == 0 && parent->broker->rank > 0)
        client_destroy(STEAL(parent->client));
    return parent->unanswered == 0;
}

static bool stopped(void *self)
{
    struct parent *parent = self;

    hand_over(parent);
    return !parent->handover || handover_is_over(parent->handover);
}

static int on_pace(void *self, struct msg *request, struct error *err)
{
    struct parent *parent = self;

    if (parent->handover)
        handover_pace(parent->handover, request);
    return 0;
}

static void unload(void *self)
{
    struct parent *parent = self;

    parent->broker->parent = NULL;
    ev_timer_stop(parent->broker->loop, &parent->last_call);
    handover_destroy(parent->handover);
    client_destroy(parent->client);
    idset_clear(&parent->signals);
    json_decref(parent->share);
    msg_unref(parent->asker);
    free(parent);
}

static void *load(struct module *module, struct error *err)
{
    struct broker *broker = module_broker(module);
    struct parent *parent = xmalloc(sizeof(*parent));

    *parent = (struct parent){module, broker, .shell = getppid(),
                              .share = json_object()};
    if (!module_attr(module, "jobid"))
        return parent;
    ev_timer_init(&parent->last_call, on_last_call,
                  LAST_CALL_S / attrs_number(broker, "instance-level"), 0);
    parent->last_call.data = parent;
    if (dial(parent, err) == 0)
        return broker->parent = parent;
    unload(parent);
    return NULL;
}

const struct module_type parent_service = {
    .name = "parent",
    .load = load,
    .unload = unload,
    .ready = ready,
    .stopped = stopped,
    .handlers =
        (const struct handler[]){
            {"parent.share", on_share, HANDLER_INTERNAL},
            {HANDOVER_PACE, on_pace, HANDLER_INTERNAL},
            {0},
        },
};
