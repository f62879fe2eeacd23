#include "cmd/job/timeline/model.h"

#include <math.h>

#include "cmd/job/timeline/words.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"
#include "common/format/jobstate.h"

#define APPEND(array, count)                                                   \
    ((array) = xgrow(array, count, sizeof(*(array))), &(array)[(count)++])

static struct timeline_node *node_at(struct timeline *timeline, int rank)
{
    while (timeline->nranks <= (size_t)rank)
        *APPEND(timeline->nodes, timeline->nranks) =
            (struct timeline_node){.row = -1};
    return &timeline->nodes[rank];
}

static bool share_a_host(const struct rset *nodes)
{
    AUTO(strv) struct strv hosts = {0};

    for (size_t i = 0; i < nodes->count; i++)
        strv_add(&hosts, nodes->nodes[i].host);
    strv_sort(&hosts);
    for (size_t i = 1; i < hosts.count; i++)
        if (streq(hosts.items[i - 1], hosts.items[i]))
            return true;
    return false;
}

void timeline_init(struct timeline *timeline, const struct rset *nodes)
{
    bool with_ranks = share_a_host(nodes);

    for (size_t i = 0; i < nodes->count; i++) {
        int rank = nodes->nodes[i].rank;
        struct timeline_node *node = node_at(timeline, rank);
        AUTO(free) char *host = text_printable(nodes->nodes[i].host);
        node->host =
            with_ranks
                ? xasprintf("%s:%d", word_host(host, SIZE_MAX).text, rank)
                : STEAL(host);
        node->ngpus = idset_count(&nodes->nodes[i].gpus);
        idset_assign(&node->cores, &nodes->nodes[i].cores);
    }
}

void timeline_clear(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->njobs; i++)
        free(timeline->jobs[i].name);
    for (size_t i = 0; i < timeline->nruns; i++) {
        for (size_t j = 0; j < timeline->runs[i].nshares; j++) {
            idset_clear(&timeline->runs[i].shares[j].ranks);
            idset_clear(&timeline->runs[i].shares[j].cores);
        }
        free(timeline->runs[i].shares);
    }
    for (size_t i = 0; i < timeline->nranks; i++) {
        free(timeline->nodes[i].host);
        idset_clear(&timeline->nodes[i].cores);
    }
    free(timeline->jobs);
    free(timeline->waits);
    free(timeline->runs);
    free(timeline->nodes);
    free(timeline->bars);
    free(timeline->hosts);
}

/* Reading jobs.  Until timeline_finish, what has not ended ends at infinity. */

json_t *timeline_attrs(void)
{
    return xpack("[sssss]", "name", "result", "t_submit", "t_inactive", "runs");
}

/* A job may have had nodes or cores that the instance no longer has. */
static void use_node(struct timeline *timeline, int rank,
                     const struct idset *cores, int ngpus)
{
    struct timeline_node *node = node_at(timeline, rank);

    node->row = 0;
    if (!node->host)
        node->host = xasprintf("rank%d", rank);
    if (idset_count_common(&node->cores, cores) < idset_count(cores))
        idset_unite(&node->cores, cores);
    if (node->ngpus < ngpus)
        node->ngpus = ngpus;
}

static int add_share(struct timeline *timeline, struct run *run, json_t *entry,
                     struct error *err)
{
    struct share *share = &run->shares[run->nshares++];
    const char *rank, *core = "", *gpu = "";
    AUTO(idset) struct idset gpus = {0};

    if (json_take_apart(entry, "R_lite", err, "{s:s s:{s?s s?s}}", "rank",
                        &rank, "children", "core", &core, "gpu", &gpu) < 0 ||
        idset_decode(&share->ranks, rank, err) < 0 ||
        idset_decode(&share->cores, core, err) < 0 ||
        idset_decode(&gpus, gpu, err) < 0)
        return -1;
    if (idset_next(&share->ranks, HOSTLIST_MAX) != IDSET_NONE)
        return fail(err, "a job has ranks that no instance can have: %s", rank);
    IDSET_FOREACH (each, &share->ranks)
        use_node(timeline, each, &share->cores, idset_count(&gpus));
    run->ncores += idset_count(&share->ranks) * idset_count(&share->cores);
    run->ngpus += idset_count(&share->ranks) * idset_count(&gpus);
    return 0;
}

/* Ends the wait with this run, and begins the next where the run ends. */
static int add_run(struct timeline *timeline, json_t *json, int attempt,
                   struct period *wait, struct error *err)
{
    struct run *run = APPEND(timeline->runs, timeline->nruns);
    json_t *entries = NULL, *entry;
    int retried = false;
    size_t index;

    *run = (struct run){{wait->job, 0, INFINITY}, attempt};
    if (json_take_apart(json, "runs", err, "{s:F s?F s?b s?o}", "start",
                        &run->period.start, "end", &run->period.end, "retried",
                        &retried, "R_lite", &entries) < 0)
        return -1;
    run->period.outcome = retried                            ? OUTCOME_RETRIED
                          : wait->outcome == OUTCOME_PENDING ? OUTCOME_RUNNING
                                                             : wait->outcome;
    run->waited = fmax(run->period.start - wait->start, 0);
    run->shares = xcalloc(json_array_size(entries) + 1, sizeof(*run->shares));
    json_array_foreach (entries, index, entry)
        if (add_share(timeline, run, entry, err) < 0)
            return -1;
    *APPEND(timeline->waits, timeline->nwaits) = (struct period){
        wait->job, wait->start, run->period.start, OUTCOME_RUNNING};
    wait->start = run->period.end;
    return 0;
}

static enum outcome outcome_of(int result)
{
    return result == JOB_COMPLETED  ? OUTCOME_COMPLETED
           : result == JOB_CANCELED ? OUTCOME_CANCELED
           : result == JOB_TIMEOUT  ? OUTCOME_TIMEOUT
           : result                 ? OUTCOME_FAILED
                                    : OUTCOME_PENDING;
}

static int tint_of(const char *name)
{
    unsigned hash = 0;

    for (size_t i = strcspn(name, "-_.0123456789"); i > 0; i--)
        hash = hash * 31 + (unsigned char)name[i - 1];
    return (int)(hash % 251 % TINTS);
}

int timeline_add(struct timeline *timeline, json_t *attrs, struct error *err)
{
    struct period wait = {timeline->njobs, 0, INFINITY};
    enum outcome last = OUTCOME_RETRIED;
    json_t *runs = NULL, *run;
    const char *name = "";
    json_int_t id;
    int result = 0;
    size_t index;

    if (json_take_apart(attrs, "job", err, "{s:I s?s s?i s:F s?F s?o}", "id",
                        &id, "name", &name, "result", &result, "t_submit",
                        &wait.start, "t_inactive", &wait.end, "runs",
                        &runs) < 0)
        return -1;
    wait.outcome = outcome_of(result);
    json_array_foreach (runs, index, run) {
        if (add_run(timeline, run, (int)index, &wait, err) < 0)
            return -1;
        last = timeline->runs[timeline->nruns - 1].period.outcome;
        timeline->counts[OUTCOME_RETRIED] += last == OUTCOME_RETRIED;
    }
    if (last == OUTCOME_RETRIED) { /* or it has never run */
        *APPEND(timeline->waits, timeline->nwaits) = wait;
        last = wait.outcome;
    }
    *APPEND(timeline->jobs, timeline->njobs) =
        (struct timeline_job){id, text_printable(name), tint_of(name)};
    timeline->counts[last]++;
    return 0;
}

/* Laying them out */

static struct period *period_at(struct timeline *timeline, size_t i)
{
    return i < timeline->nwaits ? &timeline->waits[i]
                                : &timeline->runs[i - timeline->nwaits].period;
}

static void bound_time(struct timeline *timeline, double since, double now)
{
    size_t count = timeline->nwaits + timeline->nruns;
    double start = INFINITY, end = 0;

    for (size_t i = 0; i < count; i++) {
        struct period *period = period_at(timeline, i);
        /* The broker's clock may be ahead of ours, or have been set back. */
        period->end =
            fmax(period->start, isinf(period->end) ? now : period->end);
        period->length = period->end - period->start;
        start = fmin(start, period->start);
        end = fmax(end, period->end);
    }
    timeline->start = fmax(start, since);
    timeline->end = fmax(end, timeline->start + 1e-3);
    for (size_t i = 0; i < count; i++) {
        struct period *period = period_at(timeline, i);
        period->start = fmax(period->start, timeline->start);
        period->end = fmax(period->end, timeline->start);
    }
}

static void assign_rows(struct timeline *timeline)
{
    timeline->hosts = xcalloc(timeline->nranks + 1, sizeof(char *));
    for (size_t i = 0; i < timeline->nranks; i++) {
        struct timeline_node *node = &timeline->nodes[i];
        timeline->nnodes += node->host != NULL;
        if (node->row < 0)
            continue;
        node->row = timeline->nrows++;
        timeline->hosts[node->row] = node->host;
        timeline->ncores += idset_count(&node->cores);
        timeline->ngpus += node->ngpus;
    }
}

static void add_bar(struct timeline *timeline, size_t first, struct bar bar)
{
    if (timeline->nbars > first &&
        timeline->bars[timeline->nbars - 1].bottom == bar.top)
        timeline->bars[timeline->nbars - 1].bottom = bar.bottom;
    else
        *APPEND(timeline->bars, timeline->nbars) = bar;
}

static void add_bars_on(struct timeline *timeline, size_t first,
                        const struct run *run, const struct timeline_node *node,
                        const struct idset *cores)
{
    double all = idset_count(&node->cores);

    for (size_t i = 0; i < cores->size; i++) {
        int top = idset_index(&node->cores, cores->ranges[i].first);
        int bottom = idset_index(&node->cores, cores->ranges[i].last) + 1;
        add_bar(
            timeline, first,
            (struct bar){run, node->row + top / all, node->row + bottom / all});
    }
}

static int compare_bars(const void *left, const void *right)
{
    const struct bar *a = left, *b = right;
    return (a->top > b->top) - (a->top < b->top);
}

static void add_bars(struct timeline *timeline, const struct run *run)
{
    size_t first = timeline->nbars;

    for (size_t i = 0; i < run->nshares; i++)
        IDSET_FOREACH (rank, &run->shares[i].ranks)
            add_bars_on(timeline, first, run, &timeline->nodes[rank],
                        &run->shares[i].cores);

    /* Those of different shares may touch too. */
    size_t end = timeline->nbars;
    if (run->nshares < 2 || end == first)
        return;
    qsort(&timeline->bars[first], end - first, sizeof(struct bar),
          compare_bars);
    size_t last = first;
    for (size_t i = first + 1; i < end; i++) {
        if (timeline->bars[last].bottom == timeline->bars[i].top)
            timeline->bars[last].bottom = timeline->bars[i].bottom;
        else
            timeline->bars[++last] = timeline->bars[i];
    }
    timeline->nbars = last + 1;
}

void timeline_finish(struct timeline *timeline, double since, double now)
{
    bound_time(timeline, since, now);
    assign_rows(timeline);
    for (size_t i = 0; i < timeline->nruns; i++) {
        const struct run *run = &timeline->runs[i];
        if (run->period.end > timeline->start)
            add_bars(timeline, run);
    }
}
