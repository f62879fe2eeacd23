/* state.h - the scheduler's insides, for its own files. */
#pragma once

#include <uthash.h>

#include "modules/sched/line.h"
#include "modules/sched/scheduler.h"
#include "modules/sched/search.h"

/* A queue's first job, if that did not fit in the last run with backfill. */
struct head {
    struct place place; /* a copy, with no links; the job may have left since */
    double start;       /* by its plan */
    json_int_t yields;  /* see scheduler_explain */
    bool present, contested; /* the second: yields is set */
};

struct queue {
    char *name;
    bool started;
    struct line ready, stalled;
    struct head head, told; /* the second as the estimate hook has heard it */
    struct plan *plan;
    struct request *planned; /* a reference to what that is aimed at, or NULL */
    /* In this run. */
    struct place *turn; /* the next to try */
    int passed;
    struct queue *next;
};

/* What a run of equal orders shares. */
struct request {
    size_t references;
    struct want want;
    struct queue *queue;
    enum stall stall, former_stall; /* the second: before it was assessed */
    uint64_t refused; /* the last run in which one of its jobs did not fit */
    struct request *prev, *next;
};

struct holding {
    struct tenure tenure;
    /* If it started while there were heads before it, the highest id so far. */
    json_int_t overtook;
};

struct entry {
    struct place place; /* first, so that a place is its entry */
    struct request *request;
    struct holding *holding; /* NULL while it waits */
    UT_hash_handle hh;
};

struct scheduler {
    struct pool *pool;
    struct scheduler_hooks hooks;
    int depth;
    struct entry *entries; /* by id */
    json_int_t highest_id;
    struct request *requests;
    struct queue *queues;
    bool others_started;
    struct place *running; /* the first to start comes first */
    struct timeline timeline;
    uint64_t runs;
    struct plan **plans; /* scratch, with room for one a queue */
};

/* NULL if it is unknown. */
struct entry *scheduler_find(const struct scheduler *scheduler, json_int_t id);

/* Returns whether the job has got what it wants, and has left its line. */
bool scheduler_allocate(struct scheduler *scheduler, struct entry *entry,
                        const struct want *want, struct terms terms,
                        double now);

/* Aims the queue's plan at the request, which may be NULL. */
void scheduler_aim(struct scheduler *scheduler, struct queue *queue,
                   struct request *request);

/* 0 if it has none. */
double head_estimate(const struct head *head);
