/* client.h - a program's connection to its broker, with RPC (RFC 6). */
#pragma once

#include <ev.h>

#include "common/message/msg.h"

struct client;

/* uri is of either kind in uri.h. */
struct client *client_connect(const char *uri, struct error *err);

/* For a program that runs its own loop, in place of client_run and client_call,
 * which it must not use. */
struct client *client_connect_on(struct ev_loop *loop, const char *uri,
                                 struct error *err);

/* Sends what is unsent.  Accepts NULL. */
void client_destroy(struct client *client);
DEFINE_AUTO(client, struct client *, client_destroy)

/* For the program's own watchers. */
struct ev_loop *client_loop(struct client *client);

/* Gets each response to a request, of which the last is msg_is_final. */
typedef void response_fn(void *arg, struct msg *response);

/* Takes request, and returns its matchtag.  With no callback it asks for no
 * response.  A stream has the request's flags say so. */
uint32_t client_send(struct client *client, struct msg *request,
                     response_fn *callback, void *arg);
uint32_t client_stream(struct client *client, struct msg *request,
                       response_fn *callback, void *arg);

/* Gets each event that event.subscribe has asked for.  While there is such a
 * callback, client_run goes on until client_stop. */
void client_on_event(struct client *client, response_fn *callback, void *arg);

/* For a program that runs its own loop: calls back if the broker goes away.
 * The callback may destroy the client. */
void client_on_lost(struct client *client,
                    void (*callback)(void *arg, const struct error *why),
                    void *arg);

/* Runs the loop until every request is answered, or client_stop is called.
 * Fails if the broker goes away first. */
int client_run(struct client *client, struct error *err);
void client_stop(struct client *client);

/* Takes request, and waits for the response, which the caller owns.  An error
 * response gives NULL.  Not for use inside a callback. */
struct msg *client_call(struct client *client, struct msg *request,
                        struct error *err);
