#include "broker/overlay/shape.h"

#include <sys/param.h>

uint32_t tree_shape_parent(struct tree_shape shape, uint32_t rank)
{
    return shape.parents ? shape.parents[rank] : (rank - 1) / shape.fanout;
}

uint32_t tree_shape_next_child(struct tree_shape shape, uint32_t rank,
                               uint32_t after)
{
    uint64_t child = after + 1;

    if (shape.parents)
        while (child < shape.size && shape.parents[child] != rank)
            child++;
    else
        child = MAX(child, (uint64_t)rank * shape.fanout + 1);
    return child < shape.size && tree_shape_parent(shape, child) == rank ? child
                                                                         : 0;
}

uint32_t tree_shape_level(struct tree_shape shape, uint32_t rank)
{
    uint32_t level = 0;

    for (; rank > 0; rank = tree_shape_parent(shape, rank))
        level++;
    return level;
}

uint32_t tree_shape_depth(struct tree_shape shape)
{
    uint32_t depth = tree_shape_level(shape, shape.size - 1);

    for (uint32_t rank = 1; shape.parents && rank < shape.size; rank++)
        depth = MAX(depth, tree_shape_level(shape, rank));
    return depth;
}

uint32_t tree_shape_descendants(struct tree_shape shape, uint32_t rank)
{
    uint32_t total = 0;

    if (shape.parents) {
        for (uint32_t other = 1; other < shape.size; other++)
            for (uint32_t above = other; above > 0;)
                total += (above = shape.parents[above]) == rank;
        return total;
    }
    /* Each level of a subtree is one range of ranks. */
    for (uint64_t first = rank, last = rank;;) {
        first = first * shape.fanout + 1;
        last = MIN((last + 1) * shape.fanout, shape.size - 1);
        if (first > last)
            return total;
        total += last - first + 1;
    }
}
