/* host.h - loads the modules, and hands them their messages. */
#pragma once

#include "broker/broker.h"

enum host_question { HOST_READY, HOST_DRAINED, HOST_STOPPED };

struct host *host_create(struct broker *broker);

/* Unloads the modules, the last first.  Accepts NULL. */
void host_destroy(struct host *host);

/* Loads every module that belongs on this rank. */
int host_load(struct host *host, struct error *err);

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
