#include "modules/sched/timeline.h"

#include <search.h>

static int compare(const void *a, const void *b)
{
    return tenure_precedes(a, b) ? -1 : a != b;
}

/* tsearch does not tell a key's neighbours, but it must compare the key with
 * both, so the latest earlier one that it is shown is the one before. */
static int compare_and_note(const void *key, const void *other)
{
    struct tenure *tenure = (struct tenure *)key;
    int order = compare(key, other);

    if (order > 0 && (!tenure->prev || tenure_precedes(tenure->prev, other)))
        tenure->prev = (struct tenure *)other;
    return order;
}

static struct tenure **link_to(struct timeline *timeline, struct tenure *tenure)
{
    return tenure->prev ? &tenure->prev->next : &timeline->first;
}

void timeline_add(struct timeline *timeline, struct tenure *tenure)
{
    tenure->prev = NULL;
    if (!tsearch(tenure, &timeline->tree, compare_and_note))
        abort(); /* out of memory */
    tenure->next = *link_to(timeline, tenure);
    *link_to(timeline, tenure) = tenure;
    if (tenure->next)
        tenure->next->prev = tenure;
}

void timeline_remove(struct timeline *timeline, struct tenure *tenure)
{
    tdelete(tenure, &timeline->tree, compare);
    *link_to(timeline, tenure) = tenure->next;
    if (tenure->next)
        tenure->next->prev = tenure->prev;
}
