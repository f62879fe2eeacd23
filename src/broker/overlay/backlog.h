/* backlog.h - the latest events, for a child that has been out of touch. */
#pragma once

#include "common/message/msg.h"

enum { BACKLOG_EVENTS = 1024, BACKLOG_BYTES = 8 << 20 };

/* A zeroed one is empty and valid. */
struct backlog {
    struct msg *events[BACKLOG_EVENTS]; /* a ring */
    size_t first, count, bytes;
};

void backlog_clear(struct backlog *backlog);

/* Keeps a reference, and forgets the oldest if need be. */
void backlog_add(struct backlog *backlog, struct msg *event);

/* From the oldest on.  Borrowed; NULL after the last. */
struct msg *backlog_get(const struct backlog *backlog, size_t index);
