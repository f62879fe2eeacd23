/* room.h - amounts of one node's resources, and how a demand fits in them. */
#pragma once

#include "common/format/jobspec.h"
#include "common/format/rset.h"

struct room {
    int cores, gpus;
    int64_t memory;
};

struct room room_of(const struct rset_node *share);

/* room with `sign` times the other added. */
struct room room_add(struct room room, int sign, struct room other);

/* How many slots fit in what is free of a node that has `whole` in all. */
int room_slots(struct room free, struct room whole,
               const struct demand *demand);

/* What that many slots take of such a node. */
struct room room_for(int slots, struct room whole, const struct demand *demand);

/* A demand is counted in units: nodes if it gives their number, or slots. */
int demand_units(const struct demand *demand);
int room_units(struct room free, struct room whole,
               const struct demand *demand);
