/* peer.h - the broker at the other end of a link. */
#pragma once

#include <stdint.h>

/* A link is lost when it has been silent for this many whole ticks. */
enum { TREE_SILENT_TICKS = 10 };

struct peer {
    uint32_t rank;
    /* A child picks a new one each time that it connects, so that messages
     * from an earlier connection can be told apart and dropped. */
    uint32_t epoch;
};
