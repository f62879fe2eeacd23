/* turns.c - one run of the scheduler: each job in its turn, up to the depth.
 *
 * Whatever has changed, a run tries each queue's first job and a bounded number
 * behind it.  The plans outlast the run, so it never counts the running jobs or
 * the nodes afresh unless a head is new. */
#include <math.h>

#include "modules/sched/state.h"

double head_estimate(const struct head *head)
{
    return head->present && !head->contested && !isinf(head->start)
               ? head->start
               : 0;
}

/* The foremost of the jobs that the queues have yet to try. */
static struct entry *whose_turn(const struct scheduler *scheduler)
{
    struct place *best = NULL;

    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        if (queue->turn && queue->turn->urgency != URGENCY_HOLD &&
            (!best || place_precedes(queue->turn, best)))
            best = queue->turn;
    return (struct entry *)best;
}

/* The plans of the heads so far, which all come before the job, bind it unless
 * it is sure to end first.  Returns whether there are any heads. */
static bool find_terms(struct scheduler *scheduler, const struct demand *demand,
                       double now, struct terms *terms)
{
    double end = demand->duration > 0 ? now + demand->duration : INFINITY;
    bool any = false;

    *terms = (struct terms){scheduler->plans};
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        if (!queue->head.present)
            continue;
        any = true;
        if (isinf(queue->head.start) || end > queue->head.start)
            terms->plans[terms->nplans++] = queue->plan;
    }
    return any;
}

/* The foremost head so far whose plan shares a node with the queue's. */
static const struct head *find_rival(const struct scheduler *scheduler,
                                     const struct queue *own)
{
    const struct head *rival = NULL;

    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        if (queue->head.present &&
            (!rival || place_precedes(&queue->head.place, &rival->place)) &&
            idset_next_common(plan_ranks(queue->plan), plan_ranks(own->plan),
                              IDSET_NONE) != IDSET_NONE)
            rival = &queue->head;
    return rival;
}

static bool try_to_start(struct scheduler *scheduler, struct entry *entry,
                         double now)
{
    struct request *request = entry->request;
    struct queue *queue = request->queue;
    bool planned = request == queue->planned;
    struct terms terms;

    if (request->refused == scheduler->runs ||
        (planned && !plan_fits_now(queue->plan)))
        return false;
    bool overtakes = find_terms(scheduler, &request->want.demand, now, &terms);
    terms.hasty =
        queue->head.present || (planned && find_rival(scheduler, queue));
    if (!scheduler_allocate(scheduler, entry, &request->want, terms, now)) {
        request->refused = scheduler->runs;
        return false;
    }
    entry->holding->overtook = overtakes ? scheduler->highest_id : -1;
    for (struct queue *each = scheduler->queues; each; each = each->next)
        if (each->head.present)
            each->head.start = plan_start(each->plan);
    if (queue->told.place.id == entry->place.id)
        queue->told.present = false;
    scheduler->hooks.start(scheduler->hooks.arg, entry->place.id,
                           &entry->holding->tenure.rset);
    return true;
}

static void make_head(struct scheduler *scheduler, const struct entry *entry)
{
    struct queue *queue = entry->request->queue;

    scheduler_aim(scheduler, queue, entry->request);
    const struct head *rival = find_rival(scheduler, queue);
    queue->head = (struct head){{entry->place.id, entry->place.urgency},
                                plan_start(queue->plan),
                                rival ? rival->place.id : 0,
                                .present = true,
                                .contested = rival};
}

/* Returns whether it has started. */
static bool take_turn(struct scheduler *scheduler, struct entry *entry,
                      double now)
{
    static const struct demand least = {.slots = 1, .cores = 1};
    struct queue *queue = entry->request->queue;
    struct error why;

    queue->turn = line_next(&queue->ready, &entry->place);
    if (try_to_start(scheduler, entry, now))
        return true;
    if (queue->passed == 0 && entry->request != queue->planned &&
        pool_check(scheduler->pool, &entry->request->want, &why) < 0) {
        /* It was queued when there were more nodes. */
        scheduler->hooks.deny(scheduler->hooks.arg, entry->place.id, why.text);
        scheduler_release(scheduler, entry->place.id);
        return false;
    }
    if (queue->passed == 0 && scheduler->depth > 0)
        make_head(scheduler, entry);
    if (queue->passed++ == scheduler->depth ||
        !pool_may_fit(scheduler->pool, &least))
        queue->turn = NULL;
    return false;
}

/* Withdrawals come first, since a job may have moved from queue to queue. */
static void tell_estimates(struct scheduler *scheduler)
{
    const struct scheduler_hooks *hooks = &scheduler->hooks;

    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        json_int_t id = queue->told.place.id;
        if (queue->head.present && queue->head.place.id == id)
            continue;
        if (head_estimate(&queue->told) > 0 &&
            scheduler_is_waiting(scheduler, id))
            hooks->estimate(hooks->arg, id, 0);
        queue->told.present = false;
    }
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        if (head_estimate(&queue->head) != head_estimate(&queue->told))
            hooks->estimate(hooks->arg, queue->head.place.id,
                            head_estimate(&queue->head));
        queue->told = queue->head;
    }
}

bool scheduler_run(struct scheduler *scheduler, double now, int most)
{
    scheduler->runs++;
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next) {
        queue->turn = queue->started ? line_next(&queue->ready, NULL) : NULL;
        queue->passed = 0;
        queue->head.present = false;
    }
    for (struct entry *entry; most > 0 && (entry = whose_turn(scheduler));)
        most -= take_turn(scheduler, entry, now);
    for (struct queue *queue = scheduler->queues; queue; queue = queue->next)
        if (!queue->head.present)
            scheduler_aim(scheduler, queue, NULL);
    tell_estimates(scheduler);
    return most == 0;
}
