/* sched.c - the queue: the most urgent first, and first come first served.
 *
 *     sched.add-node  rank, host, graph, cores, gpus
 *     sched.check     demand; an error if it can never be met
 *     sched.enqueue   ids, urgency, demand
 *     sched.reserve   id, demand  ->  R: at once and ahead of the queue, on one
 *                     node if it fits; or an error
 *     sched.release   id: it leaves the queue, or gives back what it has
 *     sched.pause     start nothing until as many sched.resume have come
 *
 * Each queued job gets one of two notices:
 *
 *     job-sched.alloc  id, R
 *     job-sched.deny   id, note */
#include <uthash.h>
#include <utlist.h>

#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/format/jobstate.h"
#include "modules/sched/pool.h"

struct entry {
    json_int_t id;
    int urgency;
    struct demand demand;
    struct rset *taken; /* NULL while it waits */
    struct entry *prev, *next;
    UT_hash_handle hh;
};

struct sched {
    struct module *module;
    struct pool *pool;
    struct entry *entries; /* by id */
    struct entry *queues[URGENCY_MAX + 1];
    int pauses;
};

static void forget(struct sched *sched, struct entry *entry)
{
    if (entry->taken) {
        pool_give_back(sched->pool, entry->taken);
        rset_clear(entry->taken);
        free(entry->taken);
    } else {
        DL_DELETE(sched->queues[entry->urgency], entry);
    }
    HASH_DEL(sched->entries, entry);
    free(entry);
}

static struct entry *first_in_line(struct sched *sched)
{
    for (int urgency = URGENCY_MAX; urgency > URGENCY_HOLD; urgency--)
        if (sched->queues[urgency])
            return sched->queues[urgency];
    return NULL;
}

/* Takes taken, and returns it as R. */
static json_t *allocate(struct entry *entry, struct rset taken)
{
    taken.starttime = clock_wall();
    if (entry->demand.duration > 0)
        taken.expiration = taken.starttime + entry->demand.duration;
    entry->taken = xmalloc(sizeof(taken));
    *entry->taken = taken;
    return rset_encode(&taken);
}

static void grant(struct sched *sched, struct entry *entry, struct rset taken)
{
    DL_DELETE(sched->queues[entry->urgency], entry);
    module_send(sched->module, msg_notice(0, "job-sched.alloc",
                                          xpack("{s:I s:o}", "id", entry->id,
                                                "R", allocate(entry, taken))));
}

static void schedule(struct sched *sched)
{
    for (struct entry *entry;
         sched->pauses == 0 && (entry = first_in_line(sched));) {
        struct rset taken = {0};
        struct error why;

        if (pool_take(sched->pool, &entry->demand, &taken)) {
            grant(sched, entry, taken);
            continue;
        }
        /* One that was queued when there were more nodes must not block the
         * rest. */
        if (pool_check(sched->pool, &entry->demand, &why) == 0)
            return;
        module_send(
            sched->module,
            msg_notice(0, "job-sched.deny",
                       xpack("{s:I s:s}", "id", entry->id, "note", why.text)));
        forget(sched, entry);
    }
}

static int on_enqueue(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    struct entry model = {0};
    json_t *ids, *demand, *id;
    size_t index;

    if (msg_unpack(msg, err, "{s:o s:i s:o}", "ids", &ids, "urgency",
                   &model.urgency, "demand", &demand) < 0 ||
        demand_decode(&model.demand, demand, err) < 0)
        return -1;
    json_array_foreach (ids, index, id) {
        struct entry *entry = xmalloc(sizeof(*entry));
        *entry = model;
        entry->id = json_integer_value(id);
        HASH_ADD(hh, sched->entries, id, sizeof(entry->id), entry);
        DL_APPEND(sched->queues[entry->urgency], entry);
    }
    schedule(sched);
    return 0;
}

static int on_reserve(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    AUTO(free) struct entry *entry = xcalloc(1, sizeof(*entry));
    struct rset taken = {0};
    json_t *demand;

    if (msg_unpack(request, err, "{s:I s:o}", "id", &entry->id, "demand",
                   &demand) < 0 ||
        demand_decode(&entry->demand, demand, err) < 0)
        return -1;
    struct demand together = entry->demand;
    together.nodes = together.nodes ? together.nodes : 1;
    if (!pool_take(sched->pool, &together, &taken) &&
        !pool_take(sched->pool, &entry->demand, &taken))
        return fail_code(err, ENOSPC, "too few cores are free");
    HASH_ADD(hh, sched->entries, id, sizeof(entry->id), entry);
    return module_respond(sched->module, request,
                          xpack("{s:o}", "R", allocate(STEAL(entry), taken)));
}

static int on_release(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    struct entry *entry;
    json_int_t id;

    if (msg_unpack(msg, err, "{s:I}", "id", &id) < 0)
        return -1;
    HASH_FIND(hh, sched->entries, &id, sizeof(id), entry);
    if (entry)
        forget(sched, entry);
    schedule(sched);
    return 0;
}

static int on_check(void *self, struct msg *request, struct error *err)
{
    struct sched *sched = self;
    struct demand demand;
    json_t *json;

    if (msg_unpack(request, err, "{s:o}", "demand", &json) < 0 ||
        demand_decode(&demand, json, err) < 0 ||
        pool_check(sched->pool, &demand, err) < 0)
        return -1;
    return module_respond(sched->module, request, NULL);
}

static int on_pause(void *self, struct msg *msg, struct error *err)
{
    ((struct sched *)self)->pauses++;
    return 0;
}

static int on_resume(void *self, struct msg *msg, struct error *err)
{
    ((struct sched *)self)->pauses--;
    schedule(self);
    return 0;
}

static int on_add_node(void *self, struct msg *msg, struct error *err)
{
    struct sched *sched = self;
    AUTO(rset) struct rset offer = {0};
    const char *host, *cores, *gpus;
    json_t *graph;
    int rank;

    if (msg_unpack(msg, err, "{s:i s:s s:o s:s s:s}", "rank", &rank, "host",
                   &host, "graph", &graph, "cores", &cores, "gpus", &gpus) < 0)
        return -1;
    struct rset_node *node = rset_add(&offer, rank, host);
    if (idset_decode(&node->cores, cores, err) < 0 ||
        idset_decode(&node->gpus, gpus, err) < 0)
        return -1;
    return pool_add_node(sched->pool, node, graph, err);
}

static int on_online(void *self, struct msg *event, struct error *err)
{
    struct sched *sched = self;
    AUTO(idset) struct idset ranks = {0};

    if (msg_unpack_idset(event, "ranks", &ranks, err) < 0)
        return -1;
    pool_set_up(sched->pool, &ranks);
    schedule(sched);
    return 0;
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

static void *load(struct module *module, struct error *err)
{
    struct sched *sched = xcalloc(1, sizeof(*sched));

    sched->module = module;
    sched->pool = pool_create((int)module_size(module));
    return sched;
}

static void unload(void *self)
{
    struct sched *sched = self;

    while (sched->entries)
        forget(sched, sched->entries);
    pool_destroy(sched->pool);
    free(sched);
}

const struct module_type sched_module = {
    .name = "sched",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .handlers =
        (const struct handler[]){
            {"sched.add-node", on_add_node, HANDLER_INTERNAL},
            {"sched.check", on_check, HANDLER_INTERNAL},
            {"sched.enqueue", on_enqueue, HANDLER_INTERNAL},
            {"sched.reserve", on_reserve, HANDLER_INTERNAL},
            {"sched.release", on_release, HANDLER_INTERNAL},
            {"sched.pause", on_pause, HANDLER_INTERNAL},
            {"sched.resume", on_resume, HANDLER_INTERNAL},
            {"resource.sched-status", on_status},
            {EVENT_ONLINE, on_online, HANDLER_EVENT | HANDLER_INTERNAL},
            {0},
        },
};
