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

    /* With this many bytes unsent, take no more messages; with this many,
     * close.  Zero where the protocol's own credit bounds the queue.  A channel
     * that can pause also lets the loop turn when its messages take long. */
    size_t pause_bytes, limit_bytes;

    /* Optional, and they must not destroy the channel. */
    void (*drained)(void *arg); /* all that was sent is written */
    void (*changed)(void *arg); /* what is unsent or unread may have */
};

/* Takes fd, and borrows ops. */
struct channel *channel_create(struct ev_loop *loop, int fd,
                               const struct channel_ops *ops, void *arg);

/* Drops what is unsent.  Accepts NULL. */
void channel_destroy(struct channel *channel);

void channel_send(struct channel *channel, struct msg *msg);

size_t channel_unsent(const struct channel *channel);

/* The bytes that have come, and have not been delivered as messages. */
size_t channel_unread(const struct channel *channel);

/* While it is paused, nothing more is read from the socket. */
void channel_pause(struct channel *channel, bool paused);

/* Drops what is unsent, and closes it from the loop.  Borrows why till then. */
void channel_abort(struct channel *channel, const struct error *why);

/* Blocks until all is written, or the peer is gone. */
void channel_flush(struct channel *channel);
