/* router.h - takes each message where RFC 3 says that it goes.
 *
 * A request gathers a hop from its sender and from each broker that it leaves,
 * and its response retraces them.  A hop's first letter says what it is. */
#pragma once

#include "broker/broker.h"

#define HOP_CLIENT "c%u.%llu" /* a broker's rank, and its client's number */
#define HOP_MODULE "m%u"      /* any module of the broker of this rank */
#define HOP_BROKER "r%u"

/* The rank in a HOP_BROKER, or -1 for another kind. */
static inline int hop_rank(const struct hop *hop)
{
    return hop->id[0] == 'r' ? (int)strtol(hop->id + 1, NULL, 10) : -1;
}

/* The same for the hop that the message took last. */
static inline int msg_last_rank(const struct msg *msg)
{
    return msg->nhops ? hop_rank(&msg->hops[msg->nhops - 1]) : -1;
}

struct router *router_create(struct broker *broker);
void router_destroy(struct router *router); /* accepts NULL */

/* Takes msg, and routes it once the running callback has returned. */
void router_enqueue(struct router *router, struct msg *msg);

/* Routes all that is queued, and all that that causes.  Returns whether there
 * was any. */
bool router_drain(struct router *router);

/* Takes a message from a socket, and does both. */
void router_receive(struct router *router, struct msg *msg);
