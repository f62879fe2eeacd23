/* model.h - what a timeline shows: who waited when, and who held which cores.
 *
 * Times are in seconds since the epoch.  Heights are in nodes: the Nth node
 * that is drawn reaches from N to N + 1, and its cores share that equally. */
#pragma once

#include "common/format/rset.h"

/* In the order of the legend. */
enum outcome {
    OUTCOME_COMPLETED,
    OUTCOME_RUNNING,
    OUTCOME_FAILED,
    OUTCOME_TIMEOUT,
    OUTCOME_CANCELED,
    OUTCOME_RETRIED, /* of a run alone: it failed, and its job went on */
    OUTCOME_PENDING, /* of a job alone */
    OUTCOME_COUNT
};

static inline bool outcome_is_bad(enum outcome outcome)
{
    return outcome >= OUTCOME_FAILED && outcome <= OUTCOME_RETRIED;
}

enum { TINTS = 4 };

struct timeline_job {
    json_int_t id;
    char *name; /* printable */
    int tint;   /* below TINTS; the same for names that begin with one word */
};

struct period {
    size_t job; /* an index */
    double start, end;
    enum outcome outcome; /* of a wait: OUTCOME_RUNNING if a run followed */
    double length;        /* in all, even if the timeline begins later */
};

/* One attempt of a job, from its allocation until that was freed. */
struct run {
    struct period period;
    int attempt, ncores, ngpus;
    double waited;
    struct share {
        struct idset ranks, cores; /* these cores on each of these nodes */
    } * shares;
    size_t nshares;
};

/* Adjacent cores of a run.  Those of one run follow each other, top first. */
struct bar {
    const struct run *run;
    double top, bottom;
};

struct timeline_node {
    char *host; /* with its rank, if any brokers share a host */
    struct idset cores;
    int ngpus;
    int row; /* -1 unless a run has used it */
};

struct timeline {
    struct timeline_job *jobs;
    struct period *waits;
    struct run *runs;
    struct timeline_node *nodes; /* by rank; host is NULL in a gap */
    size_t njobs, nwaits, nruns, nranks;

    /* The rest is set by timeline_finish. */
    double start, end; /* start < end, and every period is within them */
    struct bar *bars;
    size_t nbars;
    const char **hosts;           /* by row */
    int nrows, nnodes;            /* those that are drawn, and all */
    double ncores, ngpus;         /* of those that are drawn */
    size_t counts[OUTCOME_COUNT]; /* of jobs, but OUTCOME_RETRIED of runs */
};

/* Starts a zeroed timeline with the instance's nodes. */
void timeline_init(struct timeline *timeline, const struct rset *nodes);
void timeline_clear(struct timeline *timeline);
#define auto_timeline timeline_clear

/* A new array of the attributes that timeline_add reads. */
json_t *timeline_attrs(void);
int timeline_add(struct timeline *timeline, json_t *attrs, struct error *err);

/* For one with jobs.  It starts no earlier than since, and what has not ended
 * is drawn until now. */
void timeline_finish(struct timeline *timeline, double since, double now);

/* Where the time is on an axis of this length. */
static inline double timeline_scale(const struct timeline *timeline,
                                    double time, double length)
{
    return (time - timeline->start) / (timeline->end - timeline->start) *
           length;
}
