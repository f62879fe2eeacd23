/* binder.c - keeps account of CPUs, and binds tasks to them.
 *
 * A task takes one CPU, or pe of them, even if it is bound to a whole package.
 * So an object never has more tasks than CPUs, unless it may be overloaded. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/topology/placer.h"
#include "common/topology/rankfile.h"

static const struct idset_range nowhere = {0, -1};

static struct idset_range overlap(struct idset_range a, struct idset_range b)
{
    return (struct idset_range){MAX(a.first, b.first), MIN(a.last, b.last)};
}

/* The threads of the level's object that has this one; else just this one. */
static struct idset_range around(const struct site *site, enum level level,
                                 int thread)
{
    const struct objects *objects = &site->hardware->levels[level];
    int index = objects->of_thread[thread];

    return index < 0 ? (struct idset_range){thread, thread}
                     : objects->threads[index];
}

/* The first free thread from `first` to the range's last; beyond it if none. */
static int find_free(const struct site *site, int first, int last)
{
    const char *found = first <= last ? memchr(site->threads + first,
                                               THREAD_FREE, last - first + 1)
                                      : NULL;

    return found ? (int)(found - site->threads) : last + 1;
}

static bool has_room(const struct placer *placer, const struct site *site,
                     struct idset_range range, int need)
{
    for (int thread = range.first;
         (thread = find_free(site, thread, range.last)) <= range.last;
         thread = around(site, placer->cpu, thread).last + 1)
        if (--need == 0)
            return true;
    return false;
}

bool binder_has_room(const struct placer *placer, int host,
                     struct idset_range range, int ntasks)
{
    int64_t need = (int64_t)ntasks * MAX(placer->policy.pe, 1);

    return has_room(placer, &placer->sites[host], range,
                    (int)MIN(need, INT32_MAX));
}

int binder_count_cpus(const struct placer *placer, int host,
                      struct idset_range range)
{
    const struct site *site = &placer->sites[host];
    int count = 0;

    for (int thread = range.first; thread <= range.last;
         thread = around(site, placer->cpu, thread).last + 1)
        count += site->threads[thread] != THREAD_ABSENT;
    return count;
}

/* The part of the range in the level's first object that has room there. */
static struct idset_range find_room_in(const struct placer *placer,
                                       const struct site *site,
                                       enum level level,
                                       struct idset_range range, int need)
{
    for (int thread = range.first;
         (thread = find_free(site, thread, range.last)) <= range.last;) {
        struct idset_range part = overlap(around(site, level, thread), range);
        if (has_room(placer, site, part, need))
            return part;
        thread = part.last + 1;
    }
    return nowhere;
}

/* A task's CPUs lie in one package, unless none could ever hold them, or the
 * scheduler has already chosen the job's cores for tasks of that size. */
static bool may_straddle(const struct placer *placer, int host)
{
    const struct objects *packages =
        &placer->sites[host].hardware->levels[LEVEL_PACKAGE];

    for (int i = 0; i < packages->count && !placer->policy.pe_implied; i++)
        if (binder_count_cpus(placer, host, packages->threads[i]) >=
            placer->policy.pe)
            return false;
    return true;
}

static struct idset_range find_room(const struct placer *placer, int host,
                                    struct idset_range range, int need)
{
    const struct site *site = &placer->sites[host];
    struct idset_range room = nowhere;

    if (!has_room(placer, site, range, need))
        return nowhere;
    if (need == 1 ||
        (placer->policy.map_level != LEVEL_NODE && !placer->policy.pe_implied))
        return range;
    if (placer->policy.bind_level > LEVEL_CORE)
        room =
            find_room_in(placer, site, placer->policy.bind_level, range, need);
    if (room.last < 0)
        room = find_room_in(placer, site, LEVEL_PACKAGE, range, need);
    return room.last < 0 && may_straddle(placer, host) ? range : room;
}

/* Adds to the task's binding, which is the last in the placement. */
static void widen(struct placer *placer, struct placed_task *task,
                  struct idset_range range)
{
    struct placement *placement = placer->placement;
    const char *threads = placer->sites[task->host].threads;

    for (int thread = range.first; thread <= range.last; thread++) {
        struct idset_range *last =
            task->count ? &placement->ranges[placement->nranges - 1] : NULL;
        if (threads[thread] == THREAD_ABSENT || (last && thread <= last->last))
            continue;
        if (last && thread == last->last + 1) {
            last->last = thread;
            continue;
        }
        placement->ranges =
            xgrow(placement->ranges, placement->nranges, sizeof(range));
        placement->ranges[placement->nranges++] =
            (struct idset_range){thread, thread};
        task->count++;
    }
}

static void release(struct site *site, struct idset_range range)
{
    for (int thread = range.first; thread <= range.last; thread++)
        if (site->threads[thread] == THREAD_TAKEN)
            site->threads[thread] = THREAD_FREE;
}

bool binder_take(struct placer *placer, struct placed_task *task,
                 struct idset_range range)
{
    struct site *site = &placer->sites[task->host];
    int need = MAX(placer->policy.pe, 1);
    struct idset_range room = find_room(placer, task->host, range, need);

    if (room.last < 0 && placer->policy.overload) {
        release(site, range);
        room = find_room(placer, task->host, range, need);
    }
    if (room.last < 0)
        return false;
    task->first = (int)placer->placement->nranges;
    for (int thread = room.first; need > 0; need--) {
        thread = find_free(site, thread, room.last);
        struct idset_range cpu = around(site, placer->cpu, thread);
        memset(site->threads + cpu.first, THREAD_TAKEN,
               cpu.last - cpu.first + 1);
        widen(placer, task, around(site, placer->policy.bind_level, thread));
    }
    return true;
}

bool binder_take_exactly(struct placer *placer, struct placed_task *task,
                         const struct idset *threads)
{
    char *states = placer->sites[task->host].threads;

    IDSET_FOREACH (thread, threads)
        if (states[thread] == THREAD_TAKEN && !placer->policy.overload)
            return false;
    task->first = (int)placer->placement->nranges;
    IDSET_FOREACH (thread, threads) {
        states[thread] = THREAD_TAKEN;
        widen(placer, task, (struct idset_range){thread, thread});
    }
    return true;
}

static int find_package(const struct placer *placer, int host, int wanted,
                        struct idset_range *range, struct error *err)
{
    const struct objects *packages =
        &placer->sites[host].hardware->levels[LEVEL_PACKAGE];
    int count = 0;

    for (int i = 0; i < packages->count; i++) {
        *range = packages->threads[i];
        if (binder_count_cpus(placer, host, *range) > 0 && count++ == wanted)
            return 0;
    }
    return fail(err, "it names package %d, but %s offers %d package%s", wanted,
                placer->placement->hosts[host].name, count, plural(count));
}

int binder_resolve(const struct placer *placer, int host, const char *slots,
                   struct idset *threads, struct error *err)
{
    const struct site *site = &placer->sites[host];

    while (*slots) {
        struct idset_range range = placer_whole(placer, host);
        AUTO(idset) struct idset cpus = {0};
        int package, count = 0;

        if (rankfile_next_slot(&slots, &package, &cpus, err) < 0 ||
            (package != SLOT_NO_PACKAGE &&
             find_package(placer, host, package, &range, err) < 0))
            return -1;
        /* Within a package, PRRTE counts cores even with hwtcpus. */
        enum level unit = package == SLOT_NO_PACKAGE ? placer->cpu : LEVEL_CORE;
        const char *noun =
            unit == LEVEL_CORE ? "core" : placer_cpu_name(placer);
        for (int thread = range.first; thread <= range.last; thread++) {
            struct idset_range cpu = around(site, unit, thread);
            thread = cpu.last;
            if (site->threads[thread] == THREAD_ABSENT)
                continue;
            if (idset_empty(&cpus) || idset_has(&cpus, count))
                idset_add_range(threads, cpu.first, cpu.last);
            count++;
        }
        if (idset_next(&cpus, count - 1) != IDSET_NONE)
            return fail(err, "it names %s %d, but %s%s offers %d %s%s", noun,
                        idset_next(&cpus, count - 1),
                        package == SLOT_NO_PACKAGE ? "" : "that package of ",
                        placer->placement->hosts[host].name, count, noun,
                        plural(count));
    }
    return 0;
}
