#include "common/message/msg.h"

#include <string.h>

#include "common/base/alloc.h"

struct msg *msg_create(enum msg_type type, const char *topic, json_t *json)
{
    struct msg *msg = xmalloc(sizeof(*msg));

    *msg = (struct msg){
        .references = 1,
        .type = type,
        .userid = USERID_UNKNOWN,
        .topic = xstrdup(topic),
        .json = json,
    };
    return msg;
}

struct msg *msg_request(uint32_t rank, const char *topic, json_t *json)
{
    struct msg *msg = msg_create(MSG_REQUEST, topic, json);

    msg->rank = rank;
    return msg;
}

struct msg *msg_notice(uint32_t rank, const char *topic, json_t *json)
{
    struct msg *msg = msg_request(rank, topic, json);

    msg->flags = MSG_NORESPONSE;
    return msg;
}

static void copy_hops(struct msg *to, const struct msg *from)
{
    for (size_t i = 0; i < from->nhops; i++) {
        to->hops = xgrow(to->hops, to->nhops, sizeof(*to->hops));
        to->hops[to->nhops++] = from->hops[i];
    }
}

struct msg *msg_response(const struct msg *request, json_t *json)
{
    struct msg *msg = msg_create(MSG_RESPONSE, request->topic, json);

    msg->flags = request->flags & MSG_STREAMING;
    msg->matchtag = request->matchtag;
    copy_hops(msg, request);
    return msg;
}

struct msg *msg_error(const struct msg *request, int errnum, const char *text)
{
    struct msg *msg = msg_response(request, NULL);

    msg->errnum = errnum;
    if (text)
        msg_set_string(msg, text);
    return msg;
}

struct msg *msg_with_bulk(struct msg *msg, struct blob *bulk)
{
    blob_unref(msg->bulk);
    msg->bulk = bulk;
    return msg;
}

struct msg *msg_copy(const struct msg *msg)
{
    struct msg *copy = xmalloc(sizeof(*copy));

    *copy = *msg;
    copy->references = 1;
    copy->topic = xstrdup(msg->topic);
    copy->hops = NULL;
    copy->nhops = 0;
    copy_hops(copy, msg);
    json_incref(copy->json);
    blob_ref(copy->text);
    blob_ref(copy->bulk);
    return copy;
}

struct msg *msg_ref(struct msg *msg)
{
    msg->references++;
    return msg;
}

void msg_unref(struct msg *msg)
{
    if (!msg || --msg->references > 0)
        return;
    free(msg->topic);
    free(msg->hops);
    json_decref(msg->json);
    blob_unref(msg->text);
    blob_unref(msg->bulk);
    free(msg);
}

static int parse(struct msg *msg, struct error *err)
{
    json_error_t why;

    if (!msg->json && !msg->text)
        return fail_code(err, EPROTO, "%s: the payload is missing", msg->topic);
    if (!msg->json && !(msg->json = json_loads(msg->text->data, 0, &why)))
        return fail_code(err, EPROTO, "%s: the payload is not JSON: %s",
                         msg->topic, why.text);
    if (!json_is_object(msg->json))
        return fail_code(err, EPROTO, "%s: the payload is not a JSON object",
                         msg->topic);
    return 0;
}

json_t *msg_json(struct msg *msg)
{
    return parse(msg, NULL) < 0 ? NULL : msg->json;
}

struct blob *msg_text(struct msg *msg)
{
    if (!msg->text && msg->json) {
        AUTO(free) char *text = json_print(msg->json);
        msg->text = blob_create(text, strlen(text) + 1);
    }
    return msg->text;
}

void msg_set_string(struct msg *msg, const char *text)
{
    json_decref(STEAL(msg->json));
    blob_unref(msg->text);
    msg->text = blob_create(text, strlen(text) + 1);
}

int msg_check(struct msg *msg, struct error *err)
{
    if (msg->type != MSG_RESPONSE || msg->errnum == 0)
        return 0;
    const char *text = blob_data(msg_text(msg));
    int code = (int)msg->errnum;
    return fail_code(err, code, "%s", *text ? text : strerror(code));
}

int msg_unpack(struct msg *msg, struct error *err, const char *format, ...)
{
    if (msg_check(msg, err) < 0 || parse(msg, err) < 0)
        return -1;

    json_error_t why;
    va_list args;
    va_start(args, format);
    int result = json_vunpack_ex(msg->json, &why, 0, format, args);
    va_end(args);
    if (result < 0)
        return fail_code(err, EPROTO, "%s: malformed payload: %s", msg->topic,
                         why.text);
    return 0;
}

int msg_unpack_idset(struct msg *msg, const char *key, struct idset *set,
                     struct error *err)
{
    const char *text;

    if (msg_unpack(msg, err, "{s:s}", key, &text) < 0)
        return -1;
    return idset_decode(set, text, err);
}

bool msg_is_final(const struct msg *response)
{
    return response->errnum != 0 || !(response->flags & MSG_STREAMING);
}

void msg_push_hop(struct msg *msg, const char *format, ...)
{
    msg->hops = xgrow(msg->hops, msg->nhops, sizeof(*msg->hops));
    struct hop *hop = &msg->hops[msg->nhops++];

    va_list args;
    va_start(args, format);
    vsnprintf(hop->id, sizeof(hop->id), format, args);
    va_end(args);
}

bool msg_pop_hop(struct msg *msg, struct hop *hop)
{
    if (msg->nhops == 0)
        return false;
    *hop = msg->hops[--msg->nhops];
    return true;
}

const char *msg_sender(const struct msg *msg)
{
    return msg->nhops > 0 ? msg->hops[0].id : "";
}
