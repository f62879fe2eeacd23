/* transport.h - messages between brokers, over ZeroMQ with CURVE.
 *
 * A ROUTER socket faces the children and a DEALER the parent.  A peer gets in
 * only with a public key that was authorized, and its rank is the one that goes
 * with that key, whatever it claims.  The secret key never leaves this file.
 *
 * Brokers that start from a configuration all have one key, that of their
 * certificate.  Whoever has it is believed about its rank. */
#pragma once

#include <ev.h>

#include "broker/overlay/peer.h"
#include "common/format/cert.h"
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

/* Each only before listening or connecting.  With a shared key, a parent that
 * is not there yet is tried again until it is. */
int transport_share_key(struct transport *transport, const struct cert *cert,
                        struct error *err);
void transport_enable_ipv6(struct transport *transport);

/* Returns the endpoint with any "*" filled in, which the caller frees. */
char *transport_listen(struct transport *transport, const char *endpoint,
                       struct error *err);

/* A later call replaces the parent, and reports a refusal as a closing. */
int transport_connect(struct transport *transport, struct peer self,
                      uint32_t parent_rank, const char *endpoint,
                      const char *key, struct error *err);

/* With a shared key: blocks until the parent has let us in.  The code is
 * ETIMEDOUT, or EINTR once cancel_fd is readable.  -1 ms is no limit. */
int transport_await_parent(struct transport *transport, int cancel_fd,
                           int timeout_ms, struct error *err);

/* Never blocks.  Returns false if that child is not connected. */
bool transport_send(struct transport *transport, struct peer to,
                    struct msg *msg);

/* Delivers all that has arrived. */
void transport_drain(struct transport *transport);

/* Has transport_destroy wait a little for what has not yet reached the parent.
 * Accepts NULL. */
void transport_wait_for_parent(struct transport *transport);
