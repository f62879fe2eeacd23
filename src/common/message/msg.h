/* msg.h - a Flux message (RFC 3), with a reference count.
 *
 * Its payload is JSON, which is printed or parsed only when it meets a socket,
 * and then optionally raw bytes, the bulk.  On the wire the bulk follows the
 * NUL that ends the JSON.  A payload is shared, so it is never changed once it
 * has been sent. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/json.h"
#include "common/format/idset.h"

enum msg_type {
    MSG_REQUEST = 1,
    MSG_RESPONSE = 2,
    MSG_EVENT = 4,
    MSG_CONTROL = 8,
};

enum {
    MSG_NORESPONSE = 0x04,
    MSG_UPSTREAM = 0x10,
    MSG_PRIVATE = 0x20,
    MSG_STREAMING = 0x40,
};

enum {
    ROLE_OWNER = 1,
    ROLE_LOCAL = 4,
    ROLE_MODULE = 0x100, /* ours: the sender is part of a broker */
};

enum { MSG_TOPIC_MAX = 1024 };

#define RANK_ANY UINT32_MAX
#define USERID_UNKNOWN UINT32_MAX

/* One step of a request's way back to its sender. */
struct hop {
    char id[40];
};

struct msg {
    int references;
    enum msg_type type;
    uint8_t flags;
    uint32_t userid, rolemask;
    union {
        uint32_t rank;     /* request */
        uint32_t errnum;   /* response */
        uint32_t sequence; /* event */
        uint32_t control;  /* control */
    };
    uint32_t matchtag;
    char *topic;
    struct hop *hops; /* the sender first */
    size_t nhops;

    json_t *json;      /* use msg_json */
    struct blob *text; /* use msg_text */
    struct blob *bulk; /* may be NULL */
};

/* Each takes json, which may be NULL. */
struct msg *msg_create(enum msg_type type, const char *topic, json_t *json);
struct msg *msg_request(uint32_t rank, const char *topic, json_t *json);
struct msg *msg_notice(uint32_t rank, const char *topic, json_t *json);
struct msg *msg_response(const struct msg *request, json_t *json);

/* text may be NULL. */
struct msg *msg_error(const struct msg *request, int errnum, const char *text);

/* Takes bulk, and returns msg. */
struct msg *msg_with_bulk(struct msg *msg, struct blob *bulk);

/* Shares the payload and nothing else. */
struct msg *msg_copy(const struct msg *msg);

struct msg *msg_ref(struct msg *msg);
void msg_unref(struct msg *msg); /* accepts NULL */
DEFINE_AUTO(msg, struct msg *, msg_unref)

/* Borrowed; NULL if the payload is not a JSON object. */
json_t *msg_json(struct msg *msg);

/* The payload before the bulk, with its NUL if it has one.  Borrowed; NULL if
 * there is none. */
struct blob *msg_text(struct msg *msg);

/* Replaces the JSON with this text and a NUL. */
void msg_set_string(struct msg *msg, const char *text);

/* json_unpack on the payload.  For an error response, it gives that error. */
int msg_unpack(struct msg *msg, struct error *err, const char *format, ...);

/* Reads the idset under one key of the payload. */
int msg_unpack_idset(struct msg *msg, const char *key, struct idset *set,
                     struct error *err);

/* Fails with the error if msg is an error response. */
int msg_check(struct msg *msg, struct error *err);

/* Whether it is the last response that its request will get. */
bool msg_is_final(const struct msg *response);

void msg_push_hop(struct msg *msg, const char *format, ...) PRINTF(2);
bool msg_pop_hop(struct msg *msg, struct hop *hop);

/* The first hop, which identifies the sender; "" if there is none. */
const char *msg_sender(const struct msg *msg);
