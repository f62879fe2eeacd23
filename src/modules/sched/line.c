#include "modules/sched/line.h"

#include <utlist.h>

/* The first place with a higher id, or NULL.  It closes in from both sides of
 * the stretch, before or after `middle`, where that must be. */
static struct place *find_successor(struct place *first, struct place *middle,
                                    json_int_t id)
{
    struct place *low = id < middle->id ? first : middle;
    struct place *high = id < middle->id ? middle : first->prev;

    for (; low->id < id; low = low->next, high = high->prev)
        if (high->id < id)
            return high->next;
    return low;
}

void line_join(struct line *line, struct place *place)
{
    struct place **first = &line->first[place->urgency];
    struct place *successor =
        *first ? find_successor(*first, line->latest[place->urgency], place->id)
               : NULL;

    if (successor)
        DL_PREPEND_ELEM(*first, successor, place);
    else
        DL_APPEND(*first, place);
    line->latest[place->urgency] = place;
}

void line_leave(struct line *line, struct place *place)
{
    if (line->latest[place->urgency] == place)
        line->latest[place->urgency] = place->prev;
    DL_DELETE(line->first[place->urgency], place);
}

struct place *line_next(const struct line *line, const struct place *place)
{
    struct place *next = place ? place->next : NULL;

    for (int urgency = place ? place->urgency - 1 : URGENCY_MAX;
         !next && urgency >= URGENCY_HOLD; urgency--)
        next = line->first[urgency];
    return next;
}
