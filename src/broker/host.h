/* host.h - loads the modules, and hands them their messages. */
#pragma once

#include "broker/broker.h"

enum host_question { HOST_READY, HOST_DRAINED, HOST_STOPPED };

enum { MSG_KINDS = 4 }; /* request, response, event, control */

/* What the host keeps about each module. */
struct module {
    struct broker *broker;
    const struct module_type *type;
    void *self;
    bool removed; /* it keeps its state, but clients cannot reach it */
    double last_active;
    json_int_t sent[MSG_KINDS], received[MSG_KINDS];
};

struct host *host_create(struct broker *broker);

/* Unloads the modules, the last first.  Accepts NULL. */
void host_destroy(struct host *host);

/* Loads every module that belongs on this rank. */
int host_load(struct host *host, struct error *err);

/* In the order of loading; NULL after the last. */
struct module *host_module(struct host *host, size_t index);

/* The module with this name, or else the first with this service; or NULL. */
struct module *host_find(struct host *host, const char *name);

/* Adds the services of a module, the first words of its topics, to a list. */
void host_list_services(const struct module_type *type, struct strv *services);

/* Has each take in the configuration, up to the first that refuses it. */
int host_configure(struct host *host, struct error *err);

/* Asks every module.  Returns the name of one that said no, or NULL. */
const char *host_ask(struct host *host, enum host_question question);

/* Returns false if no module here has the topic. */
bool host_dispatch(struct host *host, struct msg *request);

void host_deliver_response(struct host *host, struct msg *response);
void host_deliver_event(struct host *host, struct msg *event);

/* If the request says that its sender has gone (RFC 6), abandons what is held
 * for that sender, and returns true. */
bool host_notice_disconnect(struct host *host, struct msg *request);

/* Adds a message to a module's statistics: `sent` or `received`. */
static inline void module_count(struct module *module,
                                json_int_t counts[MSG_KINDS],
                                const struct msg *msg)
{
    counts[__builtin_ctz(msg->type)]++;
    module->last_active = ev_now(module->broker->loop);
}
