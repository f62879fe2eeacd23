/* relay.h - passes the signals that we get on to what we are running.
 *
 * It has its own thread and connection, so that Ctrl-C works even while the
 * main thread is blocked writing to a pager. */
#pragma once

#include <pthread.h>

#include "common/message/client.h"

/* Runs in the relay's thread. */
typedef void relay_fn(void *arg, struct client *client, int signum);

struct relay {
    pthread_t thread;
    relay_fn *callback;
    void *arg;
};

/* From now on the signals wait for the relay to start, so none is lost. */
void relay_hold_signals(void);

void relay_start(struct relay *relay, relay_fn *callback, void *arg);
void relay_stop(struct relay *relay);
