/* relay.h - passes the signals that we get on to what we are running.
 *
 * It has its own thread and connection, so that Ctrl-C works even while the
 * main thread is blocked writing to a pager. */
#pragma once

#include "common/message/client.h"

/* Runs in the relay's thread, or in relay_stop. */
typedef void relay_fn(void *arg, struct client *client, int signum);

/* From now on the signals wait for the relay to start, so none is lost. */
void relay_hold_signals(void);

/* The thread starts a moment later, from the loop; or at relay_hurry, which is
 * for whoever is about to write, and so may block. */
void relay_start(struct ev_loop *loop, relay_fn *callback, void *arg);
void relay_hurry(void);

/* Waits for a callback that is under way.  A later signal ends the command,
 * unless that exits within a second. */
void relay_stop(void);
