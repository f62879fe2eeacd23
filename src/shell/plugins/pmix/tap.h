/* tap.h - reads what a PMIx client sends, as it passes.
 *
 * libpmix tells its host of a fence only when every task of the node is in it,
 * which is too late to say whom the others wait for.  So this knows just enough
 * of the wire protocol to tell who the client is, and when it enters a fence of
 * its whole world.  What it does not understand, it passes over. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"

struct tap {
    const char *world; /* its name; borrowed */
    int size;
    /* From the client's greeting; or -1 and "". */
    bool greeted;
    int rank;
    char dialect[8]; /* how it packs data, such as "v21" */

    struct buffer message; /* the start of the current one */
    size_t skip;           /* and how much more of it is of no interest */
};

void tap_init(struct tap *tap, const char *world, int size);
void tap_clear(struct tap *tap);

/* Returns how many fences the client has entered with these bytes. */
int tap_feed(struct tap *tap, const char *data, size_t size);
