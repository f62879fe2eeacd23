/* work.h - one request to the store, and its result. */
#pragma once

#include "common/message/msg.h"

enum work_kind {
    WORK_QUERY,
    WORK_SYNC,
    WORK_FLUSH,
    WORK_APPEND,
    WORK_READ,
    WORK_REMOVE,
};

struct work {
    enum work_kind kind;
    struct msg *request; /* the thread reads its bulk, and nothing else */
    const char *statement;
    const json_t *args;
    json_int_t spool, offset, size;
    bool patient; /* it may wait until other work wakes the thread */
    bool keep;  /* a write that waits for a failing disk, and is not refused */
    bool slate; /* a kept write that may wait on the slate for a commit */

    json_t *rows;
    struct blob *bytes;
    struct error *failure; /* NULL if it went well */
    struct work *prev, *next;
};

/* A write of the store's own, which is kept and wants no answer.  Takes args
 * and bulk, which may be NULL.  Only the loop's thread may call these two. */
struct work *work_create_write(const char *statement, json_t *args,
                               struct blob *bulk);
void work_destroy(struct work *work);
