/* gathering.h - the barriers that a step's ranks below this broker are in.
 *
 * There is one at a time, except that a repeated start has each shell send its
 * last two again. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/idset.h"
#include "common/message/msg.h"

struct gathering {
    json_int_t barrier;
    int protocol;
    struct idset absent;
    struct buffer data;
    struct gathering *next;
};

/* A zeroed one is empty and valid. */
struct gatherings {
    struct gathering *open;
    json_int_t passed; /* all the barriers below this one */
};

void gatherings_clear(struct gatherings *gatherings);

/* Takes in an exec.barrier from some of all the ranks.  Sets *full if that was
 * the last, and fails if the barrier can never be passed. */
int gatherings_add(struct gatherings *gatherings, const struct idset *all,
                   const struct idset *some, struct msg *msg,
                   const struct gathering **full, struct error *err);

/* Forgets this barrier, and all before it. */
void gatherings_pass(struct gatherings *gatherings, json_int_t barrier);
