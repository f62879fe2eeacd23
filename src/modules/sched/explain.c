/* explain.c - why a job waits. */
#include <math.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/format/constraint.h"
#include "modules/sched/state.h"

enum { NAMED_MAX = 4 }; /* jobs in each list */

static json_t *list_ahead(const struct entry *entry)
{
    const struct line *line = &entry->request->queue->ready;
    json_t *ids = json_array();
    json_int_t count = 0;

    for (const struct place *place = NULL;
         (place = line_next(line, place)) &&
         place_precedes(place, &entry->place);)
        if (count++ < NAMED_MAX)
            json_array_append_new(ids, json_integer(place->id));
    return xpack("{s:I s:o}", "count", count, "ids", ids);
}

static bool holds_any(const struct entry *entry, const struct idset *ranks)
{
    for (size_t i = 0; i < entry->holding->tenure.rset.count; i++)
        if (idset_has(ranks, entry->holding->tenure.rset.nodes[i].rank))
            return true;
    return false;
}

static json_t *list_holders(const struct scheduler *scheduler,
                            const struct idset *ranks)
{
    json_t *ids = json_array();
    json_int_t count = 0;
    const struct place *place;

    DL_FOREACH (scheduler->running, place)
        if (holds_any((const struct entry *)place, ranks) &&
            count++ < NAMED_MAX)
            json_array_append_new(ids, json_integer(place->id));
    return xpack("{s:I s:o}", "count", count, "ids", ids);
}

static void add_plan(json_t *facts, const struct head *head)
{
    json_object_set(facts, "unlimited", json_boolean(isinf(head->start)));
    if (head_estimate(head) > 0)
        json_object_set_new(facts, "estimate", json_real(head_estimate(head)));
    if (head->contested)
        json_object_set_new(facts, "yields", json_integer(head->yields));
}

json_t *scheduler_explain(const struct scheduler *scheduler, json_int_t id)
{
    AUTO(idset) struct idset usable = {0}, drained = {0}, down = {0};
    const struct entry *entry = scheduler_find(scheduler, id);

    if (!entry || entry->holding)
        return NULL;
    const struct request *request = entry->request;
    const struct want *want = &request->want;
    AUTO(free) char *needs = want_describe(want);
    AUTO(free) char *constraint =
        want->constraint ? constraint_describe(want->constraint) : NULL;

    pool_find_useful(scheduler->pool, want, &usable, &drained, &down);
    json_t *facts =
        xpack("{s:s s:b s:b s:b s:s s:b s:s* s:o s:o s:o s:o}", "queue",
              request->queue->name, "stopped", !request->queue->started, "held",
              entry->place.urgency == URGENCY_HOLD, "stalled", request->stall,
              "needs", needs, "exclusive", want->demand.exclusive, "constraint",
              constraint, "ahead", list_ahead(entry), "holders",
              list_holders(scheduler, &usable), "drained",
              idset_to_json(&drained), "down", idset_to_json(&down));
    json_object_set(facts, "backfill", json_boolean(scheduler->depth > 0));
    if (request->queue->head.present && request->queue->head.place.id == id)
        add_plan(facts, &request->queue->head);
    return facts;
}
