/* transport.h - messages between brokers, over ZeroMQ with CURVE.
 *
 * A ROUTER socket faces the children and a DEALER the parent.  A peer gets in
 * only with a public key that was authorized, and its rank is the one that goes
 * with that key, whatever it claims.  The secret key never leaves this file. */
#pragma once

#include <ev.h>

#include "broker/overlay/peer.h"
#include "common/message/msg.h"

struct transport;

struct transport_ops {
    void (*message)(void *arg, struct peer from, struct msg *msg);
    /* A connection closed; for a child, we cannot tell whose. */
    void (*parent_closed)(void *arg);
    void (*some_child_closed)(void *arg);
    void (*trouble)(void *arg, const char *text);
};

struct transport *transport_create(struct ev_loop *loop,
                                   const struct transport_ops *ops, void *arg,
                                   struct error *err);

/* Waits a little for what is unsent to reach the parent.  Accepts NULL. */
void transport_destroy(struct transport *transport);

/* Keys are in hexadecimal, which any launcher can carry. */
const char *transport_public_key(const struct transport *transport);
int transport_authorize(struct transport *transport, uint32_t rank,
                        const char *key, struct error *err);

/* Returns the endpoint with any "*" filled in, which the caller frees. */
char *transport_listen(struct transport *transport, const char *endpoint,
                       struct error *err);
int transport_connect(struct transport *transport, struct peer self,
                      uint32_t parent_rank, const char *endpoint,
                      const char *key, struct error *err);

/* Never blocks.  Returns false if that child is not connected. */
bool transport_send(struct transport *transport, struct peer to,
                    struct msg *msg);

/* Delivers all that has arrived. */
void transport_drain(struct transport *transport);

/* Has transport_destroy wait a little for what has not yet reached the parent.
 * Accepts NULL. */
void transport_wait_for_parent(struct transport *transport);
