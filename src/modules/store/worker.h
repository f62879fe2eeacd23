/* worker.h - the thread that does all of the store's I/O.
 *
 * It takes whatever arrived while it was busy as one batch, does that in order,
 * and commits once.  So a read sees every write that was asked for
 * before it. */
#pragma once

#include <ev.h>

#include "modules/store/work.h"

struct worker;

/* Both are called on the loop. */
struct worker_hooks {
    /* Gets each piece of work back, after its commit. */
    void (*done)(void *arg, struct work *work);
    /* Writes have begun to wait for the disk; or, with NULL, no longer do.
     * It comes ahead of the work that finished at the same time. */
    void (*troubled)(void *arg, const struct error *why);
    void *arg;
};

struct worker *worker_create(struct ev_loop *loop, const char *dir,
                             bool durable, struct worker_hooks hooks,
                             struct error *err);

/* Finishes all the work first, or fails what the disk will not take. */
void worker_destroy(struct worker *worker);

void worker_add(struct worker *worker, struct work *work);
