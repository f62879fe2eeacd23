/* orders.h - a step's latest orders, for a shell that may have missed them. */
#pragma once

#include "common/message/msg.h"

/* A zeroed one is empty and valid. */
struct orders {
    struct msg **items; /* in the order of sending */
    size_t count;
    size_t bytes; /* of the input among them */
};

void orders_clear(struct orders *orders);

/* Keeps a reference, in place of any earlier order of its kind.  Input is kept
 * up to a limit, and gets the "from" that follows from that. */
void orders_add(struct orders *orders, struct msg *order);

/* A copy of one, to send again. */
struct msg *orders_copy(const struct orders *orders, size_t index);
