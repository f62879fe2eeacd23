/* strategy.c - the ways to map.  Slot and node are the two ways to go through
 * objects, filling and spanning, where a host's one object is all of it. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/topology/placer.h"

static bool has_slot(const struct placer *placer, int host, bool beyond_slots)
{
    const struct host *limits = &placer->placement->hosts[host];
    int ntasks = placer->sites[host].ntasks;

    return placer->left > 0 && (ntasks < limits->slots ||
                                (beyond_slots && (!limits->max_slots ||
                                                  ntasks < limits->max_slots)));
}

static void keep(struct placer *placer, struct placed_task task)
{
    placer->placement->tasks[placer->placement->ntasks++] = task;
    placer->sites[task.host].ntasks++;
    placer->left--;
}

static bool is_offered(const struct placer *placer, int host,
                       struct idset_range range)
{
    for (int thread = range.first; thread <= range.last; thread++)
        if (placer->sites[host].threads[thread] != THREAD_ABSENT)
            return true;
    return false;
}

/* Returns whether the next task went there. */
static bool offer(struct placer *placer, int host, int object)
{
    struct idset_range range = placer_objects(placer, host)->threads[object];
    struct placed_task task = {host, object};

    /* A configuration may give a job only cores that its node lacks. */
    if (placer->policy.map_level != LEVEL_NODE &&
        !is_offered(placer, host, range))
        return false;
    if (placer->policy.bind_to == BIND_LEVEL && !placer->sites[host].unbound &&
        !binder_take(placer, &task, range) &&
        !(placer->binds_if_it_can && placer->policy.map_by == BY_NODE)) {
        placer->short_of_cpus = true;
        return false;
    }
    keep(placer, task);
    return true;
}

/* Deals up to `most` tasks to the host's objects in turn. */
static void deal(struct placer *placer, int host, int most, bool beyond_slots)
{
    struct site *site = &placer->sites[host];
    int count = placer_objects(placer, host)->count;

    for (int misses = 0;
         most > 0 && misses < count && has_slot(placer, host, beyond_slots);) {
        bool taken = offer(placer, host, site->turn);
        site->turn = site->turn + 1 < count ? site->turn + 1 : 0;
        misses = taken ? 0 : misses + 1;
        most -= taken;
    }
}

/* Returns the hosts that can have tasks, and sets *count. */
static int *list_hosts(const struct placer *placer, int *count)
{
    int *hosts = xcalloc(placer->placement->nhosts, sizeof(*hosts));

    *count = 0;
    FOREACH_SITE (host, placer)
        hosts[(*count)++] = host;
    return hosts;
}

/* Shares what the slots could not hold evenly. */
static void share_excess(struct placer *placer)
{
    int nopen;
    AUTO(free) int *open = list_hosts(placer, &nopen);

    while (placer->left > 0 && nopen > 0) {
        int count = nopen, excess = placer->left;
        nopen = 0;
        for (int i = 0; i < count; i++) {
            int share = excess / count + (i < excess % count);
            int before = placer->left;
            deal(placer, open[i], share, true);
            if (before - placer->left == share)
                open[nopen++] = open[i];
        }
    }
}

/* Offers each of the host's objects a task.  Returns whether all took one. */
static bool go_round(struct placer *placer, int host, bool beyond_slots)
{
    const struct objects *objects = placer_objects(placer, host);
    bool all = true;

    for (int object = 0; object < objects->count; object++) {
        if (!has_slot(placer, host, beyond_slots))
            return false;
        if (!offer(placer, host, object) &&
            is_offered(placer, host, objects->threads[object]))
            all = false;
        placer->sites[host].turn = (object + 1) % objects->count;
    }
    return all;
}

/* Visits the hosts in turn while any takes a task.  A visit is one round of its
 * objects, or when filling, as many as it takes for one of them to be full. */
static void visit_hosts(struct placer *placer, bool fill, bool beyond_slots)
{
    int nopen;
    AUTO(free) int *open = list_hosts(placer, &nopen);

    while (placer->left > 0 && nopen > 0) {
        int count = nopen;
        nopen = 0;
        for (int i = 0; i < count; i++) {
            int before = placer->left, last;
            do
                last = placer->left;
            while (go_round(placer, open[i], beyond_slots) && fill &&
                   placer->left < last);
            if (placer->left < before)
                open[nopen++] = open[i];
        }
    }
}

/* Whether the object has the CPUs for so many more tasks. */
static bool can_hold(struct placer *placer, int host, int object, int count)
{
    const struct map_policy *policy = &placer->policy;
    struct idset_range range = placer_objects(placer, host)->threads[object];

    if (!is_offered(placer, host, range))
        return false;
    if (policy->bind_to != BIND_LEVEL || policy->overload ||
        binder_has_room(placer, host, range, count))
        return true;
    placer->short_of_cpus = true;
    return false;
}

/* An object that is too small for its count is passed over. */
static void map_per_object(struct placer *placer)
{
    FOREACH_SITE (host, placer)
        for (int object = 0;
             placer->left > 0 && object < placer_objects(placer, host)->count;
             object++) {
            int count = MIN(placer->policy.per_object, placer->left);
            if (can_hold(placer, host, object, count))
                while (count > 0 &&
                       has_slot(placer, host, placer->policy.oversubscribe) &&
                       offer(placer, host, object))
                    count--;
        }
}

static void map_by_rule(struct placer *placer)
{
    const struct map_policy *policy = &placer->policy;

    if (policy->map_by == BY_PPR)
        map_per_object(placer);
    else if (policy->map_by == BY_NODE ||
             (policy->map_by == BY_LEVEL && policy->span))
        visit_hosts(placer, false, policy->oversubscribe);
    else
        visit_hosts(placer, true, placer->ignores_slots);
}

/* Of several that share a name, the first. */
static int find_host(struct placer *placer, const char *name, struct error *err)
{
    const struct placement *placement = placer->placement;
    AUTO(free) char *key = text_to_key(name);
    const char *relative = text_after(key, "+n");
    int64_t host = -1;

    if (!placer->by_name) {
        placer->by_name = json_object();
        for (int i = placement->nhosts; i-- > 0;) {
            AUTO(free) char *own = text_to_key(placement->hosts[i].name);
            json_object_set_new(placer->by_name, own, json_integer(i));
        }
    }
    if (relative)
        text_to_int(relative, 0, placement->nhosts - 1, &host, NULL);
    else if (json_object_get(placer->by_name, key))
        host = json_integer_value(json_object_get(placer->by_name, key));
    if (host < 0 || !placer->sites[host].hardware)
        return fail(err, "%s is not among the job's %d host%s", name,
                    placement->nhosts, plural(placement->nhosts));
    return (int)host;
}

static int map_exactly(struct placer *placer, int host, const char *slots,
                       struct error *err)
{
    AUTO(idset) struct idset threads = {0};
    struct placed_task task = {host};

    if (binder_resolve(placer, host, slots, &threads, err) < 0)
        return -1;
    if (placer->policy.bind_to != BIND_NONE &&
        !binder_take_exactly(placer, &task, &threads))
        return fail(err,
                    "an earlier task has some of its %ss (slot=%s on %s); "
                    "--bind-to :overload-allowed would allow it",
                    placer_cpu_name(placer), slots,
                    placer->placement->hosts[host].name);
    keep(placer, task);
    return 0;
}

static int map_place(struct placer *placer, json_t *place, struct error *err)
{
    const char *slots = json_string_value(json_object_get(place, "cpus"));
    int host = find_host(
        placer, json_string_value(json_object_get(place, "host")), err);

    if (host < 0)
        return -1;
    const char *name = placer->placement->hosts[host].name;
    int ntasks = placer->sites[host].ntasks;
    if (!has_slot(placer, host, placer->policy.oversubscribe))
        return fail(err, "with it %s needs %d slots, but has %d; %s", name,
                    ntasks + 1, ntasks,
                    has_slot(placer, host, true)
                        ? "--map-by with :oversubscribe would allow it"
                        : "that is its max_slots");
    if (slots)
        return map_exactly(placer, host, slots, err);
    if (placer->policy.map_by == BY_RANKFILE) {
        keep(placer, (struct placed_task){host});
        return 0;
    }
    if (offer(placer, host, 0))
        return 0;
    return fail(err,
                "with it %s needs %lld %ss, but has %d; --bind-to "
                ":overload-allowed would allow it",
                name, (ntasks + 1LL) * MAX(placer->policy.pe, 1),
                placer_cpu_name(placer),
                binder_count_cpus(placer, host, placer_whole(placer, host)));
}

static int map_places(struct placer *placer, struct error *err)
{
    while (placer->left > 0) {
        int rank = placer->placement->ntasks;
        json_t *place = json_array_get(placer->policy.places, rank);
        if (!place)
            return 0;
        if (map_place(placer, place, err) < 0)
            return fail(err, "cannot place task %d: %s", rank, err->text);
    }
    return 0;
}

int strategy_map(struct placer *placer, struct error *err)
{
    struct map_policy *policy = &placer->policy;
    bool is_later = placer->placement->ntasks > 0;

    if (policy->map_by >= BY_SEQ)
        return map_places(placer, err);
    /* These two use up the free CPUs of all hosts before they overload any. */
    if (policy->overload &&
        (policy->map_by == BY_SLOT ? policy->pe > 0 : is_later)) {
        policy->overload = false;
        map_by_rule(placer);
        policy->overload = true;
    }
    map_by_rule(placer);
    if (policy->oversubscribe && policy->map_by != BY_PPR)
        share_excess(placer);
    return 0;
}

int64_t strategy_count_tasks(const struct placer *placer)
{
    const struct map_policy *policy = &placer->policy;
    int64_t count = 0;

    if (policy->map_by >= BY_SEQ)
        return (int64_t)json_array_size(policy->places);
    FOREACH_SITE (host, placer) {
        const struct objects *objects = placer_objects(placer, host);
        int slots = placer->placement->hosts[host].slots;
        if (policy->map_by == BY_PPR)
            for (int i = 0; i < objects->count; i++)
                count += is_offered(placer, host, objects->threads[i])
                             ? policy->per_object
                             : 0;
        else if (policy->pe)
            count += MIN(slots, binder_count_cpus(placer, host,
                                                  placer_whole(placer, host)) /
                                    policy->pe);
        else
            count += slots;
    }
    return count;
}
