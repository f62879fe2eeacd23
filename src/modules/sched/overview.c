/* overview.c - a stretch of the jobs that wait, in the order of their turns. */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "modules/sched/state.h"

/* A walk along one line. */
struct walker {
    const struct line *line;
    const struct place *place; /* NULL at its end */
    json_int_t passed;
};

static struct walker *find_foremost(struct walker *walkers, size_t count)
{
    struct walker *best = NULL;

    for (size_t i = 0; i < count; i++)
        if (walkers[i].place &&
            (!best || place_precedes(walkers[i].place, best->place)))
            best = &walkers[i];
    return best;
}

static json_t *describe(const struct walker *walker)
{
    const struct request *request =
        ((const struct entry *)walker->place)->request;
    bool in_turn = request->queue->started && !request->stall &&
                   walker->place->urgency != URGENCY_HOLD;
    AUTO(free) char *needs = want_describe(&request->want);

    return xpack("{s:I s:s s:b s:o*}", "id", walker->place->id, "needs", needs,
                 "exclusive", request->want.demand.exclusive, "ahead",
                 in_turn ? json_integer(walker->passed) : NULL);
}

json_t *scheduler_list(const struct scheduler *scheduler, const char *name,
                       int first, int count, json_int_t *passed)
{
    AUTO(free) struct walker *walkers = NULL;
    size_t nwalkers = 0;
    json_t *list = json_array();

    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        const struct line *lines[] = {&queue->ready, &queue->stalled};
        if (name && !streq(name, queue->name))
            continue;
        for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
            walkers = xgrow(walkers, nwalkers, sizeof(*walkers));
            walkers[nwalkers++] =
                (struct walker){lines[i], line_next(lines[i], NULL)};
        }
    }
    for (*passed = 0; *passed - first < count; ++*passed) {
        struct walker *walker = find_foremost(walkers, nwalkers);
        if (!walker)
            break;
        if (*passed >= first)
            json_array_append_new(list, describe(walker));
        walker->place = line_next(walker->line, walker->place);
        walker->passed++;
    }
    return list;
}
