#include "modules/sched/room.h"

#include <sys/param.h>

struct room room_of(const struct rset_node *share)
{
    return (struct room){idset_count(&share->cores), idset_count(&share->gpus),
                         share->memory};
}

struct room room_add(struct room room, int sign, struct room other)
{
    return (struct room){room.cores + sign * other.cores,
                         room.gpus + sign * other.gpus,
                         room.memory + sign * other.memory};
}

int room_slots(struct room free, struct room whole, const struct demand *demand)
{
    int64_t cores = free.cores;

    if (demand->core_memory)
        cores = MIN(cores, free.memory / demand->core_memory);
    if (free.memory < demand->node_memory ||
        (demand->exclusive && cores < whole.cores))
        return 0;
    int slots = (int)cores / demand->cores;
    return demand->gpus ? MIN(slots, free.gpus / demand->gpus) : slots;
}

struct room room_for(int slots, struct room whole, const struct demand *demand)
{
    if (slots == 0)
        return (struct room){0};
    int cores = demand->exclusive ? whole.cores : slots * demand->cores;
    return (struct room){cores,
                         demand->exclusive ? whole.gpus : slots * demand->gpus,
                         demand->node_memory + cores * demand->core_memory};
}

int demand_units(const struct demand *demand)
{
    return demand->nodes ? demand->nodes : demand->slots;
}

int room_units(struct room free, struct room whole, const struct demand *demand)
{
    int slots = room_slots(free, whole, demand);
    return demand->nodes ? slots >= demand->slots : slots;
}
