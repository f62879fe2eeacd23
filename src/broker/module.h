/* module.h - all that a module may know of the broker.
 *
 * A module is a table of topics and handlers.  It runs on the broker's loop and
 * never blocks.  What it sends is queued, so a handler is never entered from
 * inside another, and the queue is emptied before any more is read from a
 * socket: whatever a client asks after a reply sees that reply's effects. */
#pragma once

#include <ev.h>
#include <syslog.h>

#include "common/base/children.h"
#include "common/format/idset.h"
#include "common/message/msg.h"

struct module;

enum {
    HANDLER_STREAMING = 1, /* refuse a request that is not for a stream */
    HANDLER_INTERNAL = 2,  /* refuse what does not come from a module */
    HANDLER_EVENT = 4,     /* the topic is an event's, not a request's */
};

/* Borrows msg.  Returning -1 sends err as the response. */
typedef int handler_fn(void *self, struct msg *msg, struct error *err);

struct handler {
    const char *topic;
    handler_fn *handle;
    int flags;
};

/* Every function is optional. */
struct module_type {
    const char *name;
    bool leader_only;                /* runs on rank 0 alone */
    const struct handler *handlers;  /* ends with a zeroed one */
    const struct handler *parts[24]; /* more such tables, of a large module */

    /* Returns `self` for all the others, or NULL to fail the start-up. */
    void *(*load)(struct module *module, struct error *err);
    void (*unload)(void *self);

    /* Takes in module_config: once all are loaded, before `ready`, and at each
     * change.  If any module of rank 0 refuses a change, all are called again
     * with the old configuration, so do nothing here that that cannot undo. */
    int (*configure)(void *self, struct error *err);

    /* Each is asked at every turn of the loop, for as long as its phase lasts,
     * and the phase ends when all say true. */
    bool (*ready)(void *self);   /* may the broker count as online? */
    bool (*drained)(void *self); /* rank 0: end the work, with the tree up */
    bool (*stopped)(void *self); /* the children are gone; prepare to unload */
};

/* Rank 0 publishes this once its quorum is online, and at each change:
 *
 *     ranks       those that are online, or are expected back at any moment
 *     joined      those that have just attached, and may have missed messages
 *     dead        of the others, those whose process is known to have ended
 *     may-return  whether a broker that is lost can be started again */
#define EVENT_ONLINE "overlay.online"

/* A broker that has been stopped for longer than the timeout sends itself this,
 * ahead of all that has waited for it, with drowsy true.  A tick later it sends
 * it with false, and joins again. */
#define NOTICE_OVERSLEPT "exec.overslept"

struct ev_loop *module_loop(struct module *module);
struct children *module_children(struct module *module);
uint32_t module_rank(struct module *module);
uint32_t module_size(struct module *module);

/* Borrowed until the handler returns; NULL if the attribute is not set. */
const char *module_attr(struct module *module, const char *name);

/* The whole configuration, which from `configure` on is the same on every rank.
 * Never NULL.  Borrowed until the next `configure`, and not to be changed. */
json_t *module_config(struct module *module);

/* Sets err to "FILE:LINE: KEY: text", and returns -1.  The key is written like
 * "resource.config[1].hosts", and the arguments may include err->text. */
int module_config_fail(struct module *module, struct error *err,
                       const char *key, const char *format, ...) PRINTF(4);

/* Fails, with "did you mean", unless the value of the key is NULL, or a table
 * of none but the known keys, which end with NULL as NAMES("a", "b") does. */
#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
int module_config_keys(struct module *module, struct error *err,
                       const char *key, json_t *table,
                       const char *const *known);

void module_log(struct module *module, int level, const char *format, ...)
    PRINTF(3);

/* Shuts the broker down, with this as the reason. */
void module_fail(struct module *module, const struct error *why);

/* If the broker is leaving because it has lost rank 0, spares this process and
 * the rundir, and returns true. */
bool module_leave_behind(struct module *module, pid_t pid);

/* The ranks that are online at or below this broker. */
const struct idset *module_reach(struct module *module);

/* The attribute, which must be a duration, in seconds; 0 if it is not set. */
double module_duration(struct module *module, const char *name);

/* Takes a notice, a response or an event. */
void module_send(struct module *module, struct msg *msg);

/* Takes json, which may be NULL.  Returns 0, for a handler to return. */
int module_respond(struct module *module, struct msg *request, json_t *json);

/* err->code ENODATA is the good end of a stream. */
void module_respond_error(struct module *module, struct msg *request,
                          const struct error *err);
void module_end_stream(struct module *module, struct msg *request);

/* Sends a copy of a notice towards each child that leads to any of the ranks,
 * with "ranks" set to those.  Ranks that cannot be reached are left out. */
void module_fan_out(struct module *module, struct msg *notice,
                    const struct idset *ranks);

/* Takes request, and calls back with the response, or with each of a stream's,
 * unless cancelled.  The call is gone at the last. */
struct call;
typedef void reply_fn(void *arg, struct msg *response);
struct call *module_call(struct module *module, struct msg *request,
                         reply_fn *callback, void *arg);
void call_cancel(struct call *call); /* accepts NULL */

/* Calls back once the client that made the request has taken the responses so
 * far from its broker, or has gone. */
struct call *module_await_reader(struct module *module,
                                 const struct msg *request, reply_fn *callback,
                                 void *arg);

/* Keeps a request that will be answered later.  If its sender cancels it or
 * goes away, abandon is called, and must release it. */
struct held;
struct held *module_hold(struct module *module, struct msg *request,
                         void (*abandon)(void *arg), void *arg);
struct msg *held_request(const struct held *held);
void held_release(struct held *held); /* accepts NULL */

/* The arg of the request that msg names by its "matchtag", if that was held
 * with this abandon function; otherwise NULL. */
void *module_find_held(struct module *module, struct msg *msg,
                       void (*abandon)(void *arg));
