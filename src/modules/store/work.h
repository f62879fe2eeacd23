/* work.h - one request to the store, and its result. */
#pragma once

#include "common/message/msg.h"

enum work_kind { WORK_QUERY, WORK_SYNC, WORK_APPEND, WORK_READ, WORK_REMOVE };

struct work {
    enum work_kind kind;
    struct msg *request; /* the thread reads its bulk, and nothing else */
    const char *statement;
    const json_t *args;
    json_int_t spool, offset, size;
    bool patient; /* it may wait until other work wakes the thread */
    bool keep; /* a write that waits for a failing disk, and is not refused */

    json_t *rows;
    struct blob *bytes;
    struct error *failure; /* NULL if it went well */
    struct work *prev, *next;
};
