/* sched.c - the module around the scheduler: its messages and its clock.
 *
 *     sched.expect    size: how many ranks there are, if not the brokers'
 *     sched.add-node  rank, host, graph, cores, gpus, memory, properties,
 *                     others-gpus (see rset.h)
 *     sched.up        ranks: all that are; absent: those that may be later
 *     sched.drained   ranks: all that are
 *     sched.started   queues: {NAME: BOOL}, others: BOOL
 *     sched.check     ORDER; an error if it can never be met
 *     sched.preview   ORDER  ->  R, with graphs: what it would get now, or else
 *                     on an idle instance.  Nothing is taken.
 *     sched.enqueue   ORDER, ids, urgency
 *     sched.update    the same, for those of the ids that still wait
 *     sched.adopt     ORDER, id, R: a job that runs from before a restart
 *     sched.reserve   id, parent, demand  ->  R, at once; or an error
 *     sched.limit     id, duration: of a job that runs; an error if it may not
 *     sched.release   id: it leaves the queue, or gives back what it has
 *     sched.pause     start nothing until as many sched.resume have come
 *     sched.sync      answered once all that came before has had its effect,
 *                     and any pause that says it is "brief" has ended
 *     sched.explain   id  ->  why it waits (see scheduler.h)
 *     sched.overview  queue, constraint, first, count  ->  jobs and passed (see
 *                     scheduler_list), resources (see pool_count)
 *
 * An ORDER is a demand, and perhaps a queue and a constraint.  Each queued job
 * gets one of the first two notices, and before that the others at each change:
 *
 *     job-sched.alloc  id, R
 *     job-sched.deny   id, note
 *     job-sched.stall  ids, drained, down: whether they need such a node
 *     job-sched.estimate  id, when: its latest start, or 0
 *
 * job-sched.nodes says that some have come or gone, or a drain has changed. */
#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/constraint.h"
#include "common/format/jobid.h"
#include "modules/sched/scheduler.h"
#include "modules/sched/search.h"

enum { DEPTH_MAX = 1000000 };

/* The starts for one turn of the loop.  These leave for their nodes, and
 * clients are served, before the next are chosen. */
enum { STRIDE = 128 };

struct sched {
    struct module *module;
    struct pool *pool;
    struct scheduler *scheduler;
    json_t *stalls[STALL_KINDS]; /* the ids of each job-sched.stall to come */
    int pauses, brief_pauses;    /* the second are among the first */
    struct msg **syncs;          /* that wait for those to end */
    size_t nsyncs;
    ev_timer next_stride;
};

static void send_start(void *self, json_int_t id, const struct rset *taken)
{
    module_send(
        ((struct sched *)self)->module,
        msg_notice(0, "job-sched.alloc",
                   xpack("{s:I s:o}", "id", id, "R", rset_encode(taken))));
}

static void send_denial(void *self, json_int_t id, const char *why)
{
    module_send(
        ((struct sched *)self)->module,
        msg_notice(0, "job-sched.deny",
                   xpack("{s:I s:o}", "id", id, "note", json_text(why))));
}

static void send_estimate(void *self, json_int_t id, double when)
{
    module_send(((struct sched *)self)->module,
                msg_notice(0, "job-sched.estimate",
                           xpack("{s:I s:f}", "id", id, "when", when)));
}

static void note_stall(void *self, json_int_t id, enum stall stall)
{
    json_t **ids = &((struct sched *)self)->stalls[stall];

    *ids = *ids ? *ids : json_array();
    json_array_append_new(*ids, json_integer(id));
}

static void answer_syncs(struct sched *sched)
{
    for (size_t i = 0; i < sched->nsyncs; i++) {
        module_respond(sched->module, sched->syncs[i], NULL);
        msg_unref(sched->syncs[i]);
    }
    free(STEAL(sched->syncs));
    sched->nsyncs = 0;
}

/* Ends each handler that changes anything.  Returns 0. */
static int schedule(struct sched *sched)
{
    for (enum stall stall = 0; stall < STALL_KINDS; stall++)
        if (sched->stalls[stall])
            module_send(sched->module,
                        msg_notice(0, "job-sched.stall",
                                   xpack("{s:o s:b s:b}", "ids",
                                         STEAL(sched->stalls[stall]), "drained",
                                         stall == STALL_DRAINED, "down",
                                         stall == STALL_DOWN)));
    if (ev_is_active(&sched->next_stride))
        return 0;
    if (sched->pauses == 0 &&
        scheduler_run(sched->scheduler, clock_wall(), STRIDE))
        ev_timer_start(module_loop(sched->module), &sched->next_stride);
    else if (sched->brief_pauses == 0)
        answer_syncs(sched);
    return 0;
}

static void on_next_stride(struct ev_loop *loop, ev_timer *timer, int events)
{
    schedule(timer->data);
}

static int unpack_order(struct msg *msg, struct order *order, struct error *err)
{
    json_t *demand;

    *order = (struct order){.queue = ""};
    if (msg_unpack(msg, err, "{s:o s?o s?s s?i}", "demand", &demand,
                   "constraint", &order->constraint, "queue", &order->queue,
                   "urgency", &order->urgency) < 0)
        return -1;
    return demand_decode(&order->demand, demand, err);
}

static int on_enqueue(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    struct order order;
    size_t index;
    json_t *id;

    if (unpack_order(msg, &order, err) < 0)
        return -1;
    json_array_foreach (json_object_get(msg_json(msg), "ids"), index, id)
        scheduler_add(sched->scheduler, json_integer_value(id), &order);
    return schedule(sched);
}

static int on_update(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    struct order order;
    size_t index;
    json_t *item;

    if (unpack_order(msg, &order, err) < 0)
        return -1;
    json_array_foreach (json_object_get(msg_json(msg), "ids"), index, item) {
        json_int_t id = json_integer_value(item);
        if (!scheduler_is_waiting(sched->scheduler, id))
            continue;
        scheduler_release(sched->scheduler, id);
        note_stall(sched, id, STALL_NONE);
        scheduler_add(sched->scheduler, id, &order);
    }
    return schedule(sched);
}

static int on_adopt(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    AUTO(rset) struct rset taken = {0};
    struct order order;
    json_int_t id;
    json_t *R;

    if (unpack_order(msg, &order, err) < 0 ||
        msg_unpack(msg, err, "{s:I s:o}", "id", &id, "R", &R) < 0 ||
        rset_decode(&taken, R, err) < 0)
        return -1;
    if (taken.count == 0 ||
        taken.nodes[taken.count - 1].rank >= pool_size(sched->pool))
        return 0; /* they were simulated */
    scheduler_adopt(sched->scheduler, id, &order, taken);
    taken = (struct rset){0};
    return 0;
}

static int on_reserve(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    json_int_t id, parent = 0;
    struct order order;

    if (unpack_order(request, &order, err) < 0 ||
        msg_unpack(request, err, "{s:I s?I}", "id", &id, "parent", &parent) < 0)
        return -1;
    const struct rset *taken = scheduler_reserve(sched->scheduler, id, parent,
                                                 &order.demand, clock_wall());
    if (!taken)
        return fail_code(err, ENOSPC, "too few cores are free");
    return module_respond(sched->module, request,
                          xpack("{s:o}", "R", rset_encode(taken)));
}

static int on_release(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    json_int_t id;

    if (msg_unpack(msg, err, "{s:I}", "id", &id) < 0)
        return -1;
    scheduler_release(sched->scheduler, id);
    return schedule(sched);
}

static int on_limit(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    double duration;
    json_int_t id;

    if (msg_unpack(request, err, "{s:I s:F}", "id", &id, "duration",
                   &duration) < 0 ||
        scheduler_set_duration(sched->scheduler, id, duration, err) < 0)
        return -1;
    module_respond(sched->module, request, NULL);
    return schedule(sched);
}

static int on_preview(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    AUTO(rset) struct rset taken = {0};
    struct order order;

    if (unpack_order(request, &order, err) < 0 ||
        constraint_check(order.constraint, err) < 0)
        return -1;
    struct want want = {order.demand, order.constraint};
    want.demand.graphs = true;
    pool_resolve(sched->pool, &want);
    int result = search_preview(sched->pool, &want, &taken, err);
    idset_clear(&want.allowed);
    return result < 0
               ? -1
               : module_respond(sched->module, request,
                                xpack("{s:o}", "R", rset_encode(&taken)));
}

static int on_check(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    struct order order;

    if (unpack_order(request, &order, err) < 0)
        return -1;
    struct want want = {order.demand, order.constraint};
    pool_resolve(sched->pool, &want);
    int result = pool_check(sched->pool, &want, err);
    idset_clear(&want.allowed);
    return result < 0 ? -1 : module_respond(sched->module, request, NULL);
}

static int on_explain(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    json_int_t id;

    if (msg_unpack(request, err, "{s:I}", "id", &id) < 0)
        return -1;
    json_t *facts = scheduler_explain(sched->scheduler, id);
    if (!facts)
        return fail_code(err, ENOENT, "%s is not in a queue", JOBID(id));
    return module_respond(sched->module, request, facts);
}

static int on_overview(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    const char *queue = NULL;
    json_t *constraint = NULL;
    json_int_t passed;
    int first, count;

    if (msg_unpack(request, err, "{s?s s?o s:i s:i}", "queue", &queue,
                   "constraint", &constraint, "first", &first, "count",
                   &count) < 0)
        return -1;
    json_t *jobs =
        scheduler_list(sched->scheduler, queue, first, count, &passed);
    return module_respond(sched->module, request,
                          xpack("{s:o s:I s:o}", "jobs", jobs, "passed", passed,
                                "resources",
                                pool_count(sched->pool, constraint)));
}

static int count_pause(struct sched *sched, struct msg *msg, int change)
{
    sched->pauses += change;
    if (json_is_true(json_object_get(msg_json(msg), "brief")))
        sched->brief_pauses += change;
    return schedule(sched);
}

static int on_pause(void *self, struct msg *msg, struct error *err)
{
    return count_pause(self, msg, 1);
}

static int on_resume(void *self, struct msg *msg, struct error *err)
{
    return count_pause(self, msg, -1);
}

static int on_sync(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;

    sched->syncs = xgrow(sched->syncs, sched->nsyncs, sizeof(struct msg *));
    sched->syncs[sched->nsyncs++] = msg_ref(request);
    return schedule(sched);
}

static int on_started(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    json_t *queues, *started;
    const char *name;
    int others;

    if (msg_unpack(msg, err, "{s:o s:b}", "queues", &queues, "others",
                   &others) < 0)
        return -1;
    scheduler_set_started(sched->scheduler, NULL, others);
    json_object_foreach (queues, name, started)
        scheduler_set_started(sched->scheduler, name, json_is_true(started));
    return schedule(sched);
}

static int on_expect(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    int size;

    if (msg_unpack(msg, err, "{s:i}", "size", &size) < 0)
        return -1;
    scheduler_drop_plans(sched->scheduler);
    pool_grow(sched->pool, size);
    return 0;
}

static int on_add_node(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    AUTO(rset) struct rset offer = {0};
    const char *host, *cores, *gpus;
    json_t *graph, *properties, *name;
    json_int_t memory;
    size_t index;
    int rank;

    if (msg_unpack(msg, err, "{s:i s:s s:o s:s s:s s:I s:o}", "rank", &rank,
                   "host", &host, "graph", &graph, "cores", &cores, "gpus",
                   &gpus, "memory", &memory, "properties", &properties) < 0)
        return -1;
    struct rset_node *node = rset_add(&offer, rank, host);
    node->memory = memory;
    node->others_gpus =
        json_is_true(json_object_get(msg_json(msg), "others-gpus"));
    if (idset_decode(&node->cores, cores, err) < 0 ||
        idset_decode(&node->gpus, gpus, err) < 0 ||
        pool_add_node(sched->pool, node, graph, err) < 0)
        return -1;
    json_array_foreach (properties, index, name)
        pool_add_property(sched->pool, json_string_value(name), rank);
    return 0;
}

static int change_nodes(struct sched *sched, struct msg *msg,
                        void (*set)(struct pool *, const struct idset *),
                        struct error *err)
{
    AUTO(idset) struct idset ranks = {0};

    if (msg_unpack_idset(msg, "ranks", &ranks, err) < 0)
        return -1;
    scheduler_drop_plans(sched->scheduler);
    set(sched->pool, &ranks);
    scheduler_reconsider(sched->scheduler);
    module_send(sched->module, msg_notice(0, "job-sched.nodes", NULL));
    return schedule(sched);
}

static int on_up(void *self, struct msg *msg, struct error *err)
{
    AUTO(idset) struct idset absent = {0};

    if (msg_unpack_idset(msg, "absent", &absent, err) < 0)
        return -1;
    pool_set_absent(((struct sched *)self)->pool, &absent);
    return change_nodes(self, msg, pool_set_up, err);
}

static int on_drained(void *self, struct msg *msg, struct error *err)
{
    return change_nodes(self, msg, pool_set_drained, err);
}

static int on_status(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    AUTO(rset) struct rset all = {0}, down = {0}, allocated = {0};

    pool_describe(sched->pool, &all, &down, &allocated);
    return module_respond(sched->module, request,
                          xpack("{s:o s:o s:o}", "all", rset_encode(&all),
                                "down", rset_encode(&down), "allocated",
                                rset_encode(&allocated)));
}

static int configure(void *self, struct error *err)
{
    struct sched *sched = self;
    json_t *table = json_object_get(module_config(sched->module), "sched");
    json_t *policy = json_object_get(table, "queue-policy");
    json_t *depth = json_object_get(table, "queue-depth");
    const char *name = policy ? json_string_value(policy) : "easy";
    json_int_t count = depth ? json_integer_value(depth) : SCHEDULER_DEPTH;

    if (module_config_keys(sched->module, err, "sched", table,
                           NAMES("queue-policy", "queue-depth")) < 0)
        return -1;
    if (!name || (!streq(name, "easy") && !streq(name, "fcfs")))
        return module_config_fail(sched->module, err, "sched.queue-policy",
                                  "must be \"easy\" (backfill) or \"fcfs\" "
                                  "(first come, first served)");
    if (count < 1 || count > DEPTH_MAX)
        return module_config_fail(sched->module, err, "sched.queue-depth",
                                  "must be a number from 1 to %d", DEPTH_MAX);
    scheduler_set_depth(sched->scheduler, streq(name, "easy") ? (int)count : 0);
    /* No job may start before the others have accepted the change too. */
    module_send(sched->module, msg_notice(0, "sched.sync", NULL));
    return 0;
}

static void *load(struct module *module, struct error *err)
{
    struct sched *sched = xcalloc(1, sizeof(*sched));

    sched->module = module;
    ev_timer_init(&sched->next_stride, on_next_stride, 0, 0);
    sched->next_stride.data = sched;
    sched->pool = pool_create((int)module_size(module));
    sched->scheduler = scheduler_create(
        sched->pool,
        (struct scheduler_hooks){send_start, send_denial, note_stall,
                                 send_estimate, sched});
    return sched;
}

static void unload(void *self)
{
    struct sched *sched = self;

    ev_timer_stop(module_loop(sched->module), &sched->next_stride);
    answer_syncs(sched);
    scheduler_destroy(sched->scheduler);
    pool_destroy(sched->pool);
    free(sched);
}

const struct module_type sched_module = {
    .name = "sched",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .configure = configure,
    .handlers =
        (const struct handler[]){
            {"sched.add-node", on_add_node, HANDLER_INTERNAL},
            {"sched.expect", on_expect, HANDLER_INTERNAL},
            {"sched.up", on_up, HANDLER_INTERNAL},
            {"sched.drained", on_drained, HANDLER_INTERNAL},
            {"sched.started", on_started, HANDLER_INTERNAL},
            {"sched.check", on_check, HANDLER_INTERNAL},
            {"sched.enqueue", on_enqueue, HANDLER_INTERNAL},
            {"sched.update", on_update, HANDLER_INTERNAL},
            {"sched.adopt", on_adopt, HANDLER_INTERNAL},
            {"sched.reserve", on_reserve, HANDLER_INTERNAL},
            {"sched.limit", on_limit, HANDLER_INTERNAL},
            {"sched.release", on_release, HANDLER_INTERNAL},
            {"sched.pause", on_pause, HANDLER_INTERNAL},
            {"sched.resume", on_resume, HANDLER_INTERNAL},
            {"sched.sync", on_sync, HANDLER_INTERNAL},
            {"sched.overview", on_overview, HANDLER_INTERNAL},
            {"sched.preview", on_preview},
            {"sched.explain", on_explain},
            {"resource.sched-status", on_status},
            {0},
        },
};
