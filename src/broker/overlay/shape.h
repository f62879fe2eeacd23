/* shape.h - who connects to whom in the tree of brokers. */
#pragma once

#include <stdint.h>

struct tree_shape {
    uint32_t size, fanout;
    /* By rank, in place of the fanout; or NULL.  Rank 0 is the only root. */
    uint32_t *parents;
};

/* Not for rank 0. */
uint32_t tree_shape_parent(struct tree_shape shape, uint32_t rank);

/* The rank's lowest child above `after`, which starts at 0; or 0 if none. */
uint32_t tree_shape_next_child(struct tree_shape shape, uint32_t rank,
                               uint32_t after);

uint32_t tree_shape_level(struct tree_shape shape, uint32_t rank);
uint32_t tree_shape_depth(struct tree_shape shape); /* the highest level */
uint32_t tree_shape_descendants(struct tree_shape shape, uint32_t rank);
