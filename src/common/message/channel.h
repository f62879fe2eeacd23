/* channel.h - messages in both directions over a stream socket, on a loop.
 *
 * Sending never blocks.  What one callback sends goes out in one write as soon
 * as that callback returns. */
#pragma once

#include <ev.h>

#include "common/message/msg.h"

struct channel;

/* Either callback may destroy the channel. */
struct channel_ops {
    void (*message)(void *arg, struct msg *msg);
    /* The last call.  why->code is ECONNRESET if the peer just went away. */
    void (*closed)(void *arg, const struct error *why);

    /* With this many bytes unsent, stop reading; with this many, close.  Zero
     * where the protocol's own credit bounds the queue. */
    size_t pause_bytes, limit_bytes;

    /* Optional: all that was sent is written.  It must not destroy the channel.
     */
    void (*drained)(void *arg);
};

/* Takes fd, and borrows ops. */
struct channel *channel_create(struct ev_loop *loop, int fd,
                               const struct channel_ops *ops, void *arg);

/* Drops what is unsent.  Accepts NULL. */
void channel_destroy(struct channel *channel);

void channel_send(struct channel *channel, struct msg *msg);

size_t channel_unsent(const struct channel *channel);

/* Blocks until all is written, or the peer is gone. */
void channel_flush(struct channel *channel);
