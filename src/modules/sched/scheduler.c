#include <math.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"
#include "modules/sched/state.h"

struct scheduler *scheduler_create(struct pool *pool,
                                   struct scheduler_hooks hooks)
{
    struct scheduler *scheduler = xmalloc(sizeof(*scheduler));

    *scheduler = (struct scheduler){pool, hooks, SCHEDULER_DEPTH,
                                    .others_started = true};
    return scheduler;
}

void scheduler_destroy(struct scheduler *scheduler)
{
    struct queue *queue, *next;

    if (!scheduler)
        return;
    scheduler_drop_plans(scheduler);
    while (scheduler->entries)
        scheduler_release(scheduler, scheduler->entries->place.id);
    LL_FOREACH_SAFE (scheduler->queues, queue, next) {
        plan_destroy(queue->plan);
        free(queue->name);
        free(queue);
    }
    free(scheduler->plans);
    free(scheduler);
}

void scheduler_set_depth(struct scheduler *scheduler, int depth)
{
    scheduler->depth = depth;
}

static struct queue *get_queue(struct scheduler *scheduler, const char *name)
{
    struct queue *queue;
    size_t count = 0;

    for (queue = scheduler->queues; queue; queue = queue->next, count++)
        if (streq(queue->name, name))
            return queue;
    scheduler->plans = xgrow(scheduler->plans, count, sizeof(struct plan *));
    queue = xmalloc(sizeof(*queue));
    *queue = (struct queue){
        xstrdup(name), scheduler->others_started,
        .plan = plan_create(scheduler->pool, &scheduler->timeline)};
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

/* Returns whether request->stall has changed. */
static bool assess(const struct pool *pool, struct request *request)
{
    pool_resolve(pool, &request->want);
    request->former_stall = request->stall;
    request->stall = pool_find_stall(pool, &request->want);
    return request->stall != request->former_stall;
}

static bool is_for(const struct request *request, const struct order *order)
{
    return demand_equal(&request->want.demand, &order->demand) &&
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

void scheduler_aim(struct scheduler *scheduler, struct queue *queue,
                   struct request *request)
{
    if (request == queue->planned)
        return;
    plan_aim(queue->plan, request ? &request->want : NULL);
    if (request)
        request->references++;
    if (queue->planned)
        unref_request(scheduler, queue->planned);
    queue->planned = request;
}

void scheduler_drop_plans(struct scheduler *scheduler)
{
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        scheduler_aim(scheduler, queue, NULL);
}

static void note_pool(struct scheduler *scheduler, const struct tenure *tenure,
                      int sign)
{
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        plan_note_pool(queue->plan, &tenure->rset, sign);
}

/* Puts a job with a limit on the timeline (sign 1), or takes it off (-1). */
static void note_limit(struct scheduler *scheduler, struct tenure *tenure,
                       int sign)
{
    if (tenure->rset.expiration == 0)
        return;
    if (sign > 0)
        timeline_add(&scheduler->timeline, tenure);
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        plan_note_timeline(queue->plan, tenure, sign);
    if (sign < 0)
        timeline_remove(&scheduler->timeline, tenure);
}

static struct line *line_of(const struct request *request)
{
    return request->stall ? &request->queue->stalled : &request->queue->ready;
}

struct entry *scheduler_find(const struct scheduler *scheduler, json_int_t id)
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
    if (id > scheduler->highest_id)
        scheduler->highest_id = id;
    return entry;
}

void scheduler_add(struct scheduler *scheduler, json_int_t id,
                   const struct order *order)
{
    enum stall stall = enter(scheduler, id, order)->request->stall;

    if (stall)
        scheduler->hooks.stall(scheduler->hooks.arg, id, stall);
}

bool scheduler_is_waiting(const struct scheduler *scheduler, json_int_t id)
{
    const struct entry *entry = scheduler_find(scheduler, id);
    return entry && !entry->holding;
}

void scheduler_release(struct scheduler *scheduler, json_int_t id)
{
    struct entry *entry = scheduler_find(scheduler, id);

    if (!entry)
        return;
    if (entry->holding) {
        struct tenure *tenure = &entry->holding->tenure;
        DL_DELETE(scheduler->running, &entry->place);
        note_limit(scheduler, tenure, -1);
        pool_give_back(scheduler->pool, &tenure->rset);
        note_pool(scheduler, tenure, 1);
        rset_clear(&tenure->rset);
        free(entry->holding);
    } else {
        line_leave(line_of(entry->request), &entry->place);
    }
    unref_request(scheduler, entry->request);
    HASH_DEL(scheduler->entries, entry);
    free(entry);
}

/* Takes what the pool has given. */
static void hold(struct scheduler *scheduler, struct entry *entry,
                 struct rset taken)
{
    entry->holding = xmalloc(sizeof(*entry->holding));
    *entry->holding = (struct holding){{entry->place.id, taken}};
    note_pool(scheduler, &entry->holding->tenure, -1);
    note_limit(scheduler, &entry->holding->tenure, 1);
    line_leave(line_of(entry->request), &entry->place);
    DL_APPEND(scheduler->running, &entry->place);
}

bool scheduler_allocate(struct scheduler *scheduler, struct entry *entry,
                        const struct want *want, struct terms terms, double now)
{
    struct rset taken = {.starttime = now};

    if (!search_take(scheduler->pool, want, terms, &taken))
        return false;
    if (want->demand.duration > 0)
        taken.expiration = now + want->demand.duration;
    hold(scheduler, entry, taken);
    return true;
}

void scheduler_adopt(struct scheduler *scheduler, json_int_t id,
                     const struct order *order, struct rset taken)
{
    scheduler_drop_plans(scheduler);
    pool_claim(scheduler->pool, &taken);
    hold(scheduler, enter(scheduler, id, order), taken);
}

const struct rset *scheduler_reserve(struct scheduler *scheduler, json_int_t id,
                                     json_int_t parent,
                                     const struct demand *demand, double now)
{
    const struct entry *origin = scheduler_find(scheduler, parent);
    struct order order = {*demand,
                          origin ? origin->request->want.constraint : NULL, ""};
    struct entry *entry = enter(scheduler, id, &order);
    struct want together = entry->request->want;

    together.demand.nodes = demand->nodes ? demand->nodes : 1;
    if (scheduler_allocate(scheduler, entry, &together, (struct terms){0},
                           now) ||
        scheduler_allocate(scheduler, entry, &entry->request->want,
                           (struct terms){0}, now))
        return &entry->holding->tenure.rset;
    scheduler_release(scheduler, id);
    return NULL;
}

static void set_expiration(struct scheduler *scheduler, struct tenure *tenure,
                           double expiration)
{
    note_limit(scheduler, tenure, -1);
    tenure->rset.expiration = expiration;
    note_limit(scheduler, tenure, 1);
}

/* Whether the job started ahead of the queue's head, which has an estimate. */
static bool owes(const struct scheduler *scheduler, const struct entry *entry,
                 const struct queue *queue)
{
    const struct head *head = &queue->head;

    return queue->planned && head_estimate(head) > 0 &&
           head->place.id <= entry->holding->overtook &&
           place_precedes(&head->place, &entry->place) &&
           scheduler_is_waiting(scheduler, head->place.id);
}

int scheduler_set_duration(struct scheduler *scheduler, json_int_t id,
                           double duration, struct error *err)
{
    struct entry *entry = scheduler_find(scheduler, id);

    if (!entry || !entry->holding)
        return 0;
    struct tenure *tenure = &entry->holding->tenure;
    double start = tenure->rset.starttime, old = tenure->rset.expiration;
    set_expiration(scheduler, tenure, duration > 0 ? start + duration : 0);
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        if (!owes(scheduler, entry, queue) ||
            plan_start(queue->plan) <= queue->head.start)
            continue;
        set_expiration(scheduler, tenure, old);
        AUTO(free) char *most =
            duration_encode(floor(fmax(old, queue->head.start) - start));
        return fail_code(
            err, EBUSY,
            "%s started ahead of %s, and would delay it with a limit "
            "above %s (lower that job's urgency to allow it)",
            JOBID(id), JOBID(queue->head.place.id), most);
    }
    return 0;
}

/* Tells of the jobs in one of the lines whose stall has changed, and moves
 * those that now belong in the other. */
static void sort_out(struct scheduler *scheduler, struct queue *queue,
                     bool stalled)
{
    struct line *line = stalled ? &queue->stalled : &queue->ready;

    for (struct place *place = line_next(line, NULL), *next; place;
         place = next) {
        const struct request *request = ((struct entry *)place)->request;
        bool newcomer = stalled != (request->former_stall != STALL_NONE);
        next = line_next(line, place);
        if (newcomer || request->stall == request->former_stall)
            continue;
        if (line_of(request) != line) {
            line_leave(line, place);
            line_join(line_of(request), place);
        }
        scheduler->hooks.stall(scheduler->hooks.arg, place->id, request->stall);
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
        sort_out(scheduler, queue, false);
        sort_out(scheduler, queue, true);
    }
}
