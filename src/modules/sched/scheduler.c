#include "modules/sched/scheduler.h"

#include <uthash.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/constraint.h"
#include "modules/sched/line.h"

enum { NAMED_MAX = 4 }; /* jobs in each list of an explanation */

struct queue {
    char *name;
    bool started;
    bool blocked; /* its first job did not fit, in this run */
    struct line ready, stalled;
    struct queue *next;
};

/* What a run of equal orders shares. */
struct request {
    size_t references;
    struct want want;
    struct queue *queue;
    bool stalled;
    struct request *prev, *next;
};

struct entry {
    struct place place; /* first, so that a place is its entry */
    struct request *request;
    struct rset *taken; /* NULL while it waits */
    UT_hash_handle hh;
};

struct scheduler {
    struct pool *pool;
    struct scheduler_hooks hooks;
    struct entry *entries; /* by id */
    struct request *requests;
    struct queue *queues;
    bool others_started;
    struct place *running; /* the first to start comes first */
};

struct scheduler *scheduler_create(struct pool *pool,
                                   struct scheduler_hooks hooks)
{
    struct scheduler *scheduler = xmalloc(sizeof(*scheduler));

    *scheduler = (struct scheduler){pool, hooks, .others_started = true};
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    struct queue *queue, *next;

    if (!scheduler)
        return;
    while (scheduler->entries)
        scheduler_release(scheduler, scheduler->entries->place.id);
    LL_FOREACH_SAFE (scheduler->queues, queue, next) {
        free(queue->name);
        free(queue);
    }
    free(scheduler);
}

static struct queue *get_queue(struct scheduler *scheduler, const char *name)
{
    struct queue *queue;

    LL_FOREACH (scheduler->queues, queue)
        if (streq(queue->name, name))
            return queue;
    queue = xmalloc(sizeof(*queue));
    *queue = (struct queue){xstrdup(name), scheduler->others_started};
    LL_PREPEND(scheduler->queues, queue);
    return queue;
}

void scheduler_set_started(struct scheduler *scheduler, const char *name,
                           bool started)
{
    if (name) {
        get_queue(scheduler, name)->started = started;
        return;
    }
    scheduler->others_started = started;
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        queue->started = started;
}

/* Returns whether request->stalled has changed. */
static bool assess(const struct pool *pool, struct request *request)
{
    bool was = request->stalled;

    pool_resolve(pool, &request->want);
    request->stalled = pool_needs_drained(pool, &request->want);
    return request->stalled != was;
}

static bool is_for(const struct request *request, const struct order *order)
{
    const struct demand *a = &request->want.demand, *b = &order->demand;

    return a->nodes == b->nodes && a->slots == b->slots &&
           a->cores == b->cores && a->gpus == b->gpus &&
           a->exclusive == b->exclusive && a->duration == b->duration &&
           streq(request->queue->name, order->queue) &&
           (request->want.constraint == order->constraint ||
            json_equal(request->want.constraint, order->constraint));
}

static struct request *share_request(struct scheduler *scheduler,
                                     const struct order *order)
{
    struct request *request = scheduler->requests; /* the newest */

    if (!request || !is_for(request, order)) {
        request = xmalloc(sizeof(*request));
        *request = (struct request){
            .want = {order->demand, json_incref(order->constraint)},
            .queue = get_queue(scheduler, order->queue)};
        assess(scheduler->pool, request);
        DL_PREPEND(scheduler->requests, request);
    }
    request->references++;
    return request;
}

static void unref_request(struct scheduler *scheduler, struct request *request)
{
    if (--request->references > 0)
        return;
    DL_DELETE(scheduler->requests, request);
    json_decref(request->want.constraint);
    idset_clear(&request->want.allowed);
    free(request);
}

static struct line *line_of(const struct request *request)
{
    return request->stalled ? &request->queue->stalled : &request->queue->ready;
}

static struct entry *find(const struct scheduler *scheduler, json_int_t id)
{
    struct entry *entry;

    HASH_FIND(hh, scheduler->entries, &id, sizeof(id), entry);
    return entry;
}

static struct entry *enter(struct scheduler *scheduler, json_int_t id,
                           const struct order *order)
{
    struct entry *entry = xmalloc(sizeof(*entry));

    *entry =
        (struct entry){{id, order->urgency}, share_request(scheduler, order)};
    HASH_ADD(hh, scheduler->entries, place.id, sizeof(id), entry);
    line_join(line_of(entry->request), &entry->place);
    return entry;
}

void scheduler_add(struct scheduler *scheduler, json_int_t id,
                   const struct order *order)
{
    if (enter(scheduler, id, order)->request->stalled)
        scheduler->hooks.stall(scheduler->hooks.arg, id, true);
}

bool scheduler_is_waiting(const struct scheduler *scheduler, json_int_t id)
{
    const struct entry *entry = find(scheduler, id);
    return entry && !entry->taken;
}

void scheduler_release(struct scheduler *scheduler, json_int_t id)
{
    struct entry *entry = find(scheduler, id);

    if (!entry)
        return;
    if (entry->taken) {
        DL_DELETE(scheduler->running, &entry->place);
        pool_give_back(scheduler->pool, entry->taken);
        rset_clear(entry->taken);
        free(entry->taken);
    } else {
        line_leave(line_of(entry->request), &entry->place);
    }
    unref_request(scheduler, entry->request);
    HASH_DEL(scheduler->entries, entry);
    free(entry);
}

/* Returns whether the job has got what it wants, and has left its line. */
static bool allocate(struct scheduler *scheduler, struct entry *entry,
                     const struct want *want, double now)
{
    struct rset taken = {.starttime = now};

    if (!pool_take(scheduler->pool, want, &taken))
        return false;
    if (want->demand.duration > 0)
        taken.expiration = now + want->demand.duration;
    entry->taken = xmalloc(sizeof(taken));
    *entry->taken = taken;
    line_leave(line_of(entry->request), &entry->place);
    DL_APPEND(scheduler->running, &entry->place);
    return true;
}

const struct rset *scheduler_reserve(struct scheduler *scheduler, json_int_t id,
                                     json_int_t parent,
                                     const struct demand *demand, double now)
{
    const struct entry *origin = find(scheduler, parent);
    struct order order = {
        *demand, origin ? origin->request->want.constraint : NULL, ""};
    struct entry *entry = enter(scheduler, id, &order);
    struct want together = entry->request->want;

    together.demand.nodes = demand->nodes ? demand->nodes : 1;
    if (allocate(scheduler, entry, &together, now) ||
        allocate(scheduler, entry, &entry->request->want, now))
        return entry->taken;
    scheduler_release(scheduler, id);
    return NULL;
}

/* Moves the jobs whose requests now belong in the other line. */
static void sort_out(struct scheduler *scheduler, struct line *line)
{
    for (struct place *place = line_next(line, NULL), *next; place;
         place = next) {
        const struct request *request = ((struct entry *)place)->request;
        next = line_next(line, place);
        if (line_of(request) == line)
            continue;
        line_leave(line, place);
        line_join(line_of(request), place);
        scheduler->hooks.stall(scheduler->hooks.arg, place->id,
                               request->stalled);
    }
}

void scheduler_reconsider(struct scheduler *scheduler)
{
    struct request *request;
    bool changed = false;

    DL_FOREACH (scheduler->requests, request)
        changed = assess(scheduler->pool, request) || changed;
    for (struct queue *queue = scheduler->queues; changed && queue;
         queue = queue->next) {
        sort_out(scheduler, &queue->ready);
        sort_out(scheduler, &queue->stalled);
    }
}

/* The foremost of the jobs that are first in a queue that may go on. */
static struct entry *whose_turn(const struct scheduler *scheduler)
{
    struct place *best = NULL;

    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        struct place *first = queue->started && !queue->blocked
                                  ? line_next(&queue->ready, NULL)
                                  : NULL;
        if (first && first->urgency != URGENCY_HOLD &&
            (!best || place_precedes(first, best)))
            best = first;
    }
    return (struct entry *)best;
}

void scheduler_run(struct scheduler *scheduler, double now)
{
    const struct scheduler_hooks *hooks = &scheduler->hooks;
    struct error why;

    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        queue->blocked = false;
    for (struct entry *entry; (entry = whose_turn(scheduler));) {
        const struct want *want = &entry->request->want;
        if (allocate(scheduler, entry, want, now)) {
            hooks->start(hooks->arg, entry->place.id, entry->taken);
        } else if (pool_check(scheduler->pool, want, &why) == 0) {
            entry->request->queue->blocked = true;
        } else { /* it was queued when there were more nodes */
            hooks->deny(hooks->arg, entry->place.id, why.text);
            scheduler_release(scheduler, entry->place.id);
        }
    }
}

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
    for (size_t i = 0; i < entry->taken->count; i++)
        if (idset_has(ranks, entry->taken->nodes[i].rank))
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

json_t *scheduler_explain(const struct scheduler *scheduler, json_int_t id)
{
    AUTO(idset) struct idset usable = {0}, drained = {0}, down = {0};
    const struct entry *entry = find(scheduler, id);

    if (!entry || entry->taken)
        return NULL;
    const struct request *request = entry->request;
    const struct want *want = &request->want;
    AUTO(free) char *needs = want_describe(want);
    AUTO(free) char *constraint =
        want->constraint ? constraint_describe(want->constraint) : NULL;

    pool_find_useful(scheduler->pool, want, &usable, &drained, &down);
    return xpack("{s:s s:b s:b s:b s:s s:b s:s* s:o s:o s:o s:o}", "queue",
                 request->queue->name, "stopped", !request->queue->started,
                 "held", entry->place.urgency == URGENCY_HOLD, "stalled",
                 request->stalled, "needs", needs, "exclusive",
                 want->demand.exclusive, "constraint", constraint, "ahead",
                 list_ahead(entry), "holders", list_holders(scheduler, &usable),
                 "drained", idset_to_json(&drained), "down",
                 idset_to_json(&down));
}
