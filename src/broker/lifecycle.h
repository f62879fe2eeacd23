/* lifecycle.h - takes a broker from start-up to exit, one phase at a time. */
#pragma once

#include "broker/broker.h"

/* Those that a broker handles.  Call it before any thread starts. */
void lifecycle_block_signals(void);

struct lifecycle *lifecycle_create(struct broker *broker, struct error *err);
void lifecycle_destroy(struct lifecycle *lifecycle); /* accepts NULL */

/* Runs the loop to the end of the last phase, and returns the exit code. */
int lifecycle_run(struct lifecycle *lifecycle);

/* Each begins an orderly shutdown.  The second says why, and exits with 1. */
void lifecycle_stop(struct lifecycle *lifecycle);
void lifecycle_fail(struct lifecycle *lifecycle, const char *format, ...)
    PRINTF(2);

/* The same, for a broker that cannot reach the rank 0 that it knew.  Jobs that
 * may outlive that are left running, and a broker that is on its own starts
 * again.  why is NULL if another broker has said it. */
void lifecycle_strand(struct lifecycle *lifecycle, const char *why);

/* The same, but the initial program gets SIGHUP, and a little time to end.
 * Fails if a shutdown has begun. */
int lifecycle_hang_up(struct lifecycle *lifecycle, struct error *err);

/* On rank 0, at any time: says when the instance's resources will be taken
 * away, in seconds since the epoch, or 0 for never.  It becomes the attribute
 * "expiration", and no job runs beyond it. */
void lifecycle_set_expiration(struct broker *broker, double expiration);

/* One line on stderr, for a failure that the log may never deliver. */
void lifecycle_say(const struct broker *broker, const char *text);
