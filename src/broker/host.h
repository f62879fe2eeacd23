/* host.h - loads the modules, and hands them their messages. */
#pragma once

#include "broker/broker.h"

enum host_question { HOST_READY, HOST_DRAINED, HOST_STOPPED };

enum { MSG_KINDS = 4 }; /* request, response, event, control */

/* What the host keeps about each module. */
struct module_status {
    const struct module_type *type;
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
struct module_status *host_module(struct host *host, size_t index);

/* The module with this name, or else the first with this service; or NULL. */
struct module_status *host_find(struct host *host, const char *name);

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

/* Adds a message that a module only carries to its statistics. */
void host_count_passing(struct module *module, const struct msg *msg,
                        bool sent);
