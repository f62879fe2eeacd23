#include "bindings/pmi/clique.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* Consecutive ranks, dealt per_node at a time to the nodes from `node` on. */
struct block {
    int node, nnodes, per_node;
    int first, count; /* its ranks */
    const char *rest; /* the map after it */
};

/* Both forms are tuples of numbers in brackets; JSON's end with a repeat. */
static bool read_block(struct block *block, const char *text, int room)
{
    while (*(text += strcspn(text, "(["))) {
        int repeat = 1;
        if (sscanf(++text, "%9d ,%9d ,%9d ,%9d", &block->node, &block->nnodes,
                   &block->per_node, &repeat) < 3)
            continue;
        double count = (double)block->nnodes * block->per_node * repeat;
        if (block->nnodes < 1 || block->per_node < 1 || repeat < 1)
            return false;
        block->count = (int)MIN(count, room);
        block->rest = text;
        return true;
    }
    return false;
}

/* The node of a rank.  `block` starts zeroed, and only moves forward. */
static int node_of(struct block *block, const char *map, int rank, int size)
{
    while (!block->rest || rank >= block->first + block->count) {
        block->first += block->count;
        int room = size - block->first;
        if (!(block->rest && read_block(block, block->rest, room)) &&
            !read_block(block, map, room))
            return -1;
    }
    return block->node +
           (rank - block->first) / block->per_node % block->nnodes;
}

int clique_find(const char *map, int rank, int size, int *ranks, int room)
{
    struct block block = {0};
    int here = node_of(&(struct block){0}, map, rank, size), count = 0;

    if (here < 0)
        return -1;
    for (int other = 0; other < size; other++)
        if (node_of(&block, map, other, size) == here && count++ < room)
            ranks[count - 1] = other;
    return count;
}
