/* worker.h - the thread that does all of the store's I/O.
 *
 * It takes whatever arrived while it was busy as one batch, does that in order,
 * and commits once.  So a read sees every write that was asked for
 * before it. */
#pragma once

#include <ev.h>

#include "common/message/msg.h"

enum work_kind { WORK_QUERY, WORK_APPEND, WORK_READ, WORK_REMOVE };

struct work {
    enum work_kind kind;
    struct msg *request; /* the thread reads its bulk, and nothing else */
    const char *statement;
    const json_t *args;
    json_int_t spool, offset, size;
    bool patient; /* it may wait until other work wakes the thread */

    json_t *rows;
    struct blob *bytes;
    struct error *failure; /* NULL if it went well */
    struct work *prev, *next;
};

struct worker;

/* done gets each piece of work back, on the loop, after its commit.  A durable
 * store is opened at once, and a scratch one when it is first needed. */
struct worker *worker_create(struct ev_loop *loop, const char *dir,
                             bool durable,
                             void (*done)(void *arg, struct work *work),
                             void *arg, struct error *err);

/* Finishes all the work first. */
void worker_destroy(struct worker *worker);

void worker_add(struct worker *worker, struct work *work);
