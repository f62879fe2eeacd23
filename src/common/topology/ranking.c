/* ranking.c - the second pass.  Each order is a few stable counting sorts, the
 * least significant key first. */
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/topology/placer.h"

/* keys has one for each task, none negative. */
static void sort(struct placed_task *tasks, int ntasks, const int *keys)
{
    bool sorted = true;
    int most = 0;

    for (int i = 0; i < ntasks; i++) {
        sorted = sorted && keys[i] >= most;
        most = MAX(most, keys[i]);
    }
    if (sorted)
        return;
    AUTO(free) int *starts = xcalloc(most + 2, sizeof(*starts));
    AUTO(free) struct placed_task *old = xrealloc(NULL, ntasks, sizeof(*old));
    memcpy(old, tasks, ntasks * sizeof(*old));
    for (int i = 0; i < ntasks; i++)
        starts[keys[i] + 1]++;
    for (int key = 0; key < most; key++)
        starts[key + 1] += starts[key];
    for (int i = 0; i < ntasks; i++)
        tasks[starts[keys[i]]++] = old[i];
}

/* Whether they go round the hosts already, as mapping by node leaves them.
 * Sorting those would scatter a large job over memory twice, for nothing. */
static bool go_round_hosts(const struct placed_task *tasks, int ntasks)
{
    int last = 0, round = 0;

    for (int i = 0; i < ntasks; i++)
        last = MAX(last, tasks[i].host);
    AUTO(free) int *seen = xcalloc(last + 1, sizeof(*seen));
    for (int i = 0; i < ntasks; i++) {
        round += i > 0 && tasks[i].host <= tasks[i - 1].host;
        if (seen[tasks[i].host]++ != round)
            return false;
    }
    return true;
}

void ranking_apply(struct placed_task *tasks, int ntasks, enum rank_by rank_by)
{
    if (rank_by == RANK_NODE && go_round_hosts(tasks, ntasks))
        return;
    AUTO(free) int *keys = xrealloc(NULL, ntasks, sizeof(*keys));
    bool by_object = rank_by == RANK_FILL || rank_by == RANK_SPAN;

    for (int i = 0; i < ntasks; i++)
        keys[i] = tasks[i].host;
    sort(tasks, ntasks, keys);

    for (int first = 0, end = 0; by_object && first < ntasks; first = end) {
        for (; end < ntasks && tasks[end].host == tasks[first].host; end++)
            keys[end - first] = tasks[end].object;
        sort(tasks + first, end - first, keys);
    }
    if (rank_by == RANK_SLOT || rank_by == RANK_FILL)
        return;

    /* The first of each host or object, then the second of each, and so on. */
    for (int i = 0; i < ntasks; i++)
        keys[i] = i > 0 && tasks[i].host == tasks[i - 1].host &&
                          (!by_object || tasks[i].object == tasks[i - 1].object)
                      ? keys[i - 1] + 1
                      : 0;
    sort(tasks, ntasks, keys);
}
