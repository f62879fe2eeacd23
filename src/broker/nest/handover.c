#include "broker/nest/handover.h"

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/format/delta.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"
#include "common/message/store.h"

/* A page ends with the job that takes it past its size. */
enum { PAGE_BYTES = 128 << 10, PAGES_IN_FLIGHT = 32 };

struct handover {
    struct module *module;
    struct client *client;
    json_int_t id;
    struct call *call;
    int in_flight;
    bool all_sent, failed;

    /* Our own jobs */
    struct msg *pacer;
    struct buffer page;
    int number;
    json_t *previous;
    bool has_children;

    json_t *cursor; /* then: the key of the last of our children's pages */
};

static void give_up(struct handover *handover, const struct error *why)
{
    if (!handover->failed && why->code != ENOSYS)
        module_log(handover->module, LOG_ERR,
                   "cannot leave the list of jobs with the parent instance: %s",
                   why->text);
    handover->failed = true;
}

static reply_fn on_childs_page;

static void go_on(struct handover *handover)
{
    if (handover->failed || handover->in_flight >= PAGES_IN_FLIGHT)
        return;
    if (handover->pacer) {
        module_respond(handover->module, handover->pacer, NULL);
        msg_unref(STEAL(handover->pacer));
    }
    if (handover->cursor)
        handover->call =
            module_call(handover->module,
                        store_query("bequest.next", STEAL(handover->cursor)),
                        on_childs_page, handover);
}

static void on_taken(void *arg, struct msg *response)
{
    struct handover *handover = arg;
    struct error err;

    handover->in_flight--;
    if (msg_check(response, &err) < 0)
        give_up(handover, &err);
    go_on(handover);
}

/* Takes text. */
static void send_page(struct handover *handover, const char *path, int number,
                      struct blob *text)
{
    json_t *json = xpack("{s:I s:s s:i}", "id", handover->id, "path", path,
                         "page", number);

    handover->in_flight++;
    client_send(handover->client,
                msg_with_bulk(msg_request(0, "job-list.bequeath", json), text),
                on_taken, handover);
}

static void on_childs_page(void *arg, struct msg *response)
{
    struct handover *handover = arg;
    struct error err;
    const char *below;
    json_int_t id;
    json_t *rows;
    int number;

    handover->call = NULL;
    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) < 0) {
        give_up(handover, &err);
    } else if (json_unpack(rows, "[{s:I s:s s:i}]", "job", &id, "path", &below,
                           "page", &number) < 0) {
        handover->all_sent = true;
    } else {
        AUTO(free) char *path = xasprintf("/%s%s", JOBID(id), below);
        send_page(handover, path, number, blob_ref(response->bulk));
        handover->cursor = xpack("[I s i]", id, below, number);
        go_on(handover);
    }
}

static void end_page(struct handover *handover, bool more)
{
    AUTO(free) char *text =
        xasprintf("{\"more\":%s,\"jobs\":[%s]}", more ? "true" : "false",
                  buffer_string(&handover->page));

    send_page(handover, "", handover->number++,
              blob_create(text, strlen(text)));
    buffer_clear(&handover->page);
    json_decref(STEAL(handover->previous));
}

/* Returns a new reference. */
static json_t *as_ended(json_t *job)
{
    if (json_integer_value(json_object_get(job, "state")) == JOB_INACTIVE)
        return json_incref(job);
    json_t *ended = json_copy(job);
    json_t *fate =
        xpack("{s:i s:b s:f s:f s:s s:i s:s}", "result", JOB_CANCELED,
              "success", false, "t_cleanup", clock_wall(), "t_inactive",
              clock_wall(), "exception_type", "cancel", "exception_severity", 0,
              "exception_note", "the instance is shutting down");

    json_object_update_missing_new(ended, fate);
    json_object_update_new(ended, xpack("{s:i s:b}", "state", JOB_INACTIVE,
                                        "exception_occurred", true));
    json_object_del(ended, "dependencies");
    return ended;
}

static void add_job(struct handover *handover, json_t *listed)
{
    if (handover->page.size >= PAGE_BYTES)
        end_page(handover, true);
    AUTO(json) json_t *before = handover->previous;
    json_t *job = handover->previous = as_ended(listed);
    AUTO(json) json_t *delta = delta_encode(before, job);
    AUTO(free) char *text = json_print(delta);

    buffer_printf(&handover->page, "%s%s", before ? "," : "", text);
    handover->has_children |=
        json_path_get(job, "annotations.user.uri") != NULL;
}

static void on_listed(void *arg, struct msg *response)
{
    struct handover *handover = arg;
    struct error err;
    json_t *jobs;

    if (msg_is_final(response))
        handover->call = NULL;
    if (response->errnum == ENODATA) {
        end_page(handover, false);
        handover->all_sent = !handover->has_children;
        if (handover->has_children)
            handover->cursor = xpack("[i s i]", -1, "", 0);
        go_on(handover);
    } else if (msg_unpack(response, &err, "{s:o}", "jobs", &jobs) < 0) {
        give_up(handover, &err);
    } else {
        for (size_t i = 0; i < json_array_size(jobs); i++)
            add_job(handover, json_array_get(jobs, i));
    }
}

struct handover *handover_start(struct module *module, struct client *client,
                                json_int_t id)
{
    struct handover *handover = xmalloc(sizeof(*handover));
    struct msg *request =
        msg_request(0, "job-list.list",
                    xpack("{s:i s:[s] s:s}", "max_entries", 0, "attrs", "all",
                          "pace", HANDOVER_PACE));

    *handover = (struct handover){module, client, id};
    request->flags |= MSG_STREAMING;
    handover->call = module_call(module, request, on_listed, handover);
    return handover;
}

void handover_destroy(struct handover *handover)
{
    if (!handover)
        return;
    call_cancel(handover->call);
    msg_unref(handover->pacer);
    buffer_clear(&handover->page);
    json_decref(handover->previous);
    json_decref(handover->cursor);
    free(handover);
}

void handover_pace(struct handover *handover, struct msg *request)
{
    handover->pacer = msg_ref(request);
    go_on(handover);
}

bool handover_is_over(const struct handover *handover)
{
    return handover->failed || (handover->all_sent && handover->in_flight == 0);
}
