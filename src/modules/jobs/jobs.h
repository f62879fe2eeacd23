/* jobs.h - the parts of the jobs module, for each other.
 *
 * Active jobs are in memory.  A job that becomes inactive leaves for the store,
 * and is loaded for as long as one request needs it. */
#pragma once

#include <uthash.h>

#include "broker/module.h"
#include "modules/jobs/depend.h"
#include "modules/jobs/errand.h"
#include "modules/jobs/history.h"
#include "modules/jobs/list.h"
#include "modules/jobs/overview.h"
#include "modules/jobs/queues.h"
#include "modules/jobs/record.h"
#include "modules/jobs/reunion.h"
#include "modules/jobs/run.h"
#include "modules/jobs/shortlist.h"
#include "modules/jobs/spec.h"
#include "modules/jobs/streams.h"
#include "modules/jobs/tally.h"

struct job {
    json_int_t id;
    int cc; /* its number in an ensemble, or JOBSPEC_NO_CC */
    bool needs_drained, needs_down; /* in SCHED: a node that is so */
    bool queued;                    /* the scheduler knows of it */
    bool marked;                    /* its output has a mark in the store */
    bool recorded;                  /* the store has it, or is keeping it */
    bool refused;      /* its submission failed, so it leaves no record */
    double t_estimate; /* in SCHED: its latest start, or 0 */
    struct spec *spec;
    struct history history;
    json_t *R;               /* of its latest attempt */
    struct waiting *waiting; /* in the state DEPEND */
    json_t *dependants;      /* the ids of jobs that wait for it; may be NULL */
    struct run *run;         /* from alloc to free */
    struct input *input;     /* NULL until it has had some */
    struct quarantine *quarantine; /* may be NULL */
    size_t *count; /* of the tally, that includes it; may be NULL */
    struct watcher *watchers;
    struct claim *claim; /* on its output, until that exists; may be NULL */
    /* Its output, once it is inactive: one or the other. */
    struct blob *short_output;
    json_int_t spooled;
    UT_hash_handle hh;
};

struct jobs {
    struct module *module;
    struct job *active; /* by id, and in order of submission */
    struct run *runs;
    struct quarantine *quarantines;
    struct reunion reunion;
    struct shortlist shortlist;
    struct environment *environments;
    struct {
        struct environment *environment;
        struct blob *text; /* if it came as that */
        struct spec *spec; /* see spec_share */
    } latest;
    struct output *outputs;
    struct errand *errands;
    struct queues *queues;
    struct waiters *waiters;
    struct idler *idlers;
    struct subscriber *subscribers;
    struct tally *tally;
    struct overview overview;
    struct key_line *key_lines;

    json_int_t last_id;
    double id_epoch; /* when, on the steady clock, the id clock was zero */
    json_int_t last_sequence;
    int purges;
    bool troubled; /* the store is waiting for its disk */
    bool durable;  /* there is a statedir */
    bool restored; /* its active jobs have been loaded */
    bool closing;
};

/* jobs.c */

struct job *job_create(json_int_t id, struct spec *spec, int cc);
void job_destroy(struct job *job); /* accepts NULL */
DEFINE_AUTO(job, struct job *, job_destroy)

struct job *jobs_find(struct jobs *jobs, json_int_t id);
struct exec_key job_key(const struct job *job);
int job_retries(const struct job *job); /* how many it may have in all */
int job_urgency(const struct job *job);
json_int_t job_priority(const struct job *job);
json_int_t urgency_to_priority(int urgency);

/* Its memos, merged; the caller owns it.  NULL if it has had none. */
json_t *job_memo(const struct job *job);

/* Logs an event that the state allows, and tells watchers.  Takes context. */
void job_post(struct jobs *jobs, struct job *job, enum job_event event,
              json_t *context);

/* The same, for what happened earlier, though not before the job's last event.
 * A time of 0 is now. */
void job_post_at(struct jobs *jobs, struct job *job, enum job_event event,
                 double time, json_t *context);

/* Answers a request that has changed the job, once that change will last.
 * job is NULL if that has been sent to the store already.  Takes json.
 * Returns 0, for a handler to return. */
int job_acknowledge(struct jobs *jobs, struct job *job, struct msg *request,
                    json_t *json);

/* Fails, in words for a user, if the job is inactive. */
int job_check_active(const struct job *job, struct error *err);

/* Carries on with the active jobs that an earlier instance left. */
void jobs_resume_all(struct jobs *jobs);

/* restore.c: loads what an earlier instance left in the statedir. */

void jobs_restore(struct jobs *jobs);

/* submit.c */

json_int_t jobs_next_id(struct jobs *jobs);

/* Adds a job that has passed its checks, and is ready for the scheduler. */
struct job *jobs_add(struct jobs *jobs, json_int_t id, struct spec *spec,
                     uint32_t userid, int urgency);

/* Hands the scheduler those of the jobs that are ready, and new to it. */
void jobs_enqueue(struct jobs *jobs, json_t *ids);

/* Tells it that a job in its queue has changed. */
void jobs_requeue(struct jobs *jobs, const struct job *job);

/* idle.c: a job has gone, or has ceased to run. */
void idlers_notify(struct jobs *jobs);

/* wait.c */

struct waiters *waiters_create(void);
void waiters_destroy(struct waiters *waiters);

/* Each is for every job, as it becomes active and inactive. */
void waiters_expect(struct waiters *waiters, const struct job *job);
void waiters_notify(struct jobs *jobs, const struct job *job);

/* lifetime.c: the instance's own end. */

/* Fails if a job of this duration, started now, would be cut short. */
int lifetime_check(struct jobs *jobs, double duration, struct error *err);

/* When such a job must end; 0 for never.  A duration of 0 is no limit. */
double lifetime_expiration(struct jobs *jobs, double start, double duration);

/* For a job with a run: whether its expiration is the instance's rather than
 * its own; and a way to change it. */
bool lifetime_cut_short(const struct job *job);
void lifetime_move(struct jobs *jobs, struct job *job, double expiration);

/* preview.c, trouble.c and survey.c */
handler_fn on_job_preview, on_store_trouble, on_survey;
