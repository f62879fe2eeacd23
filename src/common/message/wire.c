#include "common/message/wire.h"

#include <endian.h>
#include <string.h>

#include "common/base/alloc.h"

#define FRAME_MAGIC 0xffee0012U

enum { PROTO_MAGIC = 0x8e, PROTO_VERSION = 1, LONG_PART = 255 };
enum { HAS_TOPIC = 0x01, HAS_PAYLOAD = 0x02, HAS_ROUTE = 0x08 };
enum { MAX_PARTS = 4096 };

struct frame_header {
    uint32_t magic, size;
};

/* The last part of every message. */
struct proto {
    uint8_t magic, version, type, flags;
    uint32_t userid, rolemask, rank, matchtag;
};

struct part {
    const char *data;
    size_t size;
};

static void append_part_size(struct buffer *out, size_t size)
{
    uint8_t short_size = size < LONG_PART ? size : LONG_PART;
    uint32_t long_size = htobe32(size);

    buffer_append(out, &short_size, 1);
    if (size >= LONG_PART)
        buffer_append(out, &long_size, sizeof(long_size));
}

static void append_part(struct buffer *out, const void *data, size_t size)
{
    append_part_size(out, size);
    buffer_append(out, data, size);
}

/* Returns the flags that say which parts were written. */
static uint8_t append_optional_parts(struct buffer *out, struct msg *msg)
{
    const struct blob *text = msg_text(msg);
    uint8_t flags = 0;

    if (msg->type == MSG_REQUEST || msg->type == MSG_RESPONSE) {
        for (size_t i = msg->nhops; i-- > 0;)
            append_part(out, msg->hops[i].id, strlen(msg->hops[i].id));
        append_part(out, "", 0);
        flags |= HAS_ROUTE;
    }
    if (msg->type != MSG_CONTROL) {
        append_part(out, msg->topic, strlen(msg->topic));
        flags |= HAS_TOPIC;
    }
    if (text || msg->bulk) {
        size_t text_size = text ? text->size : 1; /* a lone NUL */
        append_part_size(out, text_size + blob_size(msg->bulk));
        buffer_append(out, blob_data(text), text_size);
        buffer_append(out, blob_data(msg->bulk), blob_size(msg->bulk));
        flags |= HAS_PAYLOAD;
    }
    return flags;
}

void wire_encode(struct buffer *out, struct msg *msg)
{
    struct frame_header header = {.magic = FRAME_MAGIC};
    size_t start = out->size;

    buffer_append(out, &header, sizeof(header));
    struct proto proto = {
        .magic = PROTO_MAGIC,
        .version = PROTO_VERSION,
        .type = msg->type,
        .flags = msg->flags | append_optional_parts(out, msg),
        .userid = htobe32(msg->userid),
        .rolemask = htobe32(msg->rolemask),
        .rank = htobe32(msg->rank),
        .matchtag = htobe32(msg->matchtag),
    };
    append_part(out, &proto, sizeof(proto));
    header.size = htobe32(out->size - start - sizeof(header));
    memcpy(out->data + start, &header, sizeof(header));
}

/* Returns how many parts there are, or 0 if they do not fill the frame. */
static size_t split(struct part **parts, const char *data, size_t size)
{
    size_t count = 0;

    for (const char *end = data + size; data < end;) {
        uint32_t part_size = (uint8_t)*data++;
        if (part_size == LONG_PART) {
            if (end - data < (ssize_t)sizeof(part_size))
                return 0;
            memcpy(&part_size, data, sizeof(part_size));
            part_size = be32toh(part_size);
            data += sizeof(part_size);
        }
        if (part_size > (size_t)(end - data) || count == MAX_PARTS)
            return 0;
        *parts = xgrow(*parts, count, sizeof(**parts));
        (*parts)[count++] = (struct part){data, part_size};
        data += part_size;
    }
    return count;
}

static void set_payload(struct msg *msg, struct part payload)
{
    const char *nul = memchr(payload.data, '\0', payload.size);
    size_t text_size = nul ? (size_t)(nul + 1 - payload.data) : payload.size;

    msg->text = blob_create(payload.data, text_size);
    if (text_size < payload.size)
        msg->bulk = blob_create(nul + 1, payload.size - text_size);
}

/* Takes the optional parts from the end.  Returns NULL, or what is wrong. */
static const char *read_optional_parts(struct msg *msg, uint8_t flags,
                                       const struct part *parts, size_t count)
{
    size_t announced =
        __builtin_popcount(flags & (HAS_PAYLOAD | HAS_TOPIC | HAS_ROUTE));
    if (count < announced || (count > announced && !(flags & HAS_ROUTE)))
        return "its parts do not match its flags";
    if (flags & HAS_PAYLOAD)
        set_payload(msg, parts[--count]);
    if (flags & HAS_TOPIC) {
        struct part topic = parts[--count];
        if (topic.size > MSG_TOPIC_MAX)
            return "its topic is too long";
        free(msg->topic);
        msg->topic = xstrndup(topic.data, topic.size);
    }
    if ((flags & HAS_ROUTE) && parts[--count].size != 0)
        return "its route has no delimiter";
    while (count-- > 0) {
        struct part hop = parts[count];
        size_t size = strnlen(hop.data, hop.size);
        if (size == 0 || size >= sizeof(struct hop))
            return "a hop of its route is empty or too long";
        msg_push_hop(msg, "%.*s", (int)size, hop.data);
    }
    return NULL;
}

static const char *read_message(struct msg *msg, const char *data, size_t size)
{
    AUTO(free) struct part *parts = NULL;
    size_t count = split(&parts, data, size);
    struct proto proto;

    if (count == 0 || parts[count - 1].size != sizeof(proto))
        return "it does not end in a header";
    memcpy(&proto, parts[count - 1].data, sizeof(proto));
    if (proto.magic != PROTO_MAGIC || proto.version != PROTO_VERSION)
        return "its header is of another protocol or version";
    if (proto.type > MSG_CONTROL || __builtin_popcount(proto.type) != 1)
        return "its type is unknown";

    msg->type = proto.type;
    msg->flags = proto.flags & ~(HAS_TOPIC | HAS_PAYLOAD | HAS_ROUTE);
    msg->userid = be32toh(proto.userid);
    msg->rolemask = be32toh(proto.rolemask);
    msg->rank = be32toh(proto.rank);
    msg->matchtag = be32toh(proto.matchtag);
    return read_optional_parts(msg, proto.flags, parts, count - 1);
}

ssize_t wire_decode(struct msg **msg, const char *data, size_t size,
                    struct error *err)
{
    struct frame_header header;

    if (size < sizeof(header))
        return 0;
    memcpy(&header, data, sizeof(header));
    size_t body_size = be32toh(header.size);
    if (header.magic != FRAME_MAGIC)
        return fail_code(err, EPROTO, "these bytes are not a Flux message");
    if (body_size > WIRE_MAX_BYTES)
        return fail_code(
            err, EMSGSIZE,
            "a message of %zu bytes is too large (the limit is %d)", body_size,
            WIRE_MAX_BYTES);
    if (size - sizeof(header) < body_size)
        return 0;

    AUTO(msg) struct msg *read = msg_create(MSG_CONTROL, "", NULL);
    const char *problem = read_message(read, data + sizeof(header), body_size);
    if (problem)
        return fail_code(err, EPROTO, "malformed message: %s", problem);
    *msg = STEAL(read);
    return (ssize_t)(sizeof(header) + body_size);
}
