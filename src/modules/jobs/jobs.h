/* jobs.h - the parts of the jobs module, for each other.
 *
 * Active jobs are in memory.  A job that becomes inactive leaves for the store,
 * and is loaded for as long as one request needs it. */
#pragma once

#include <uthash.h>

#include "broker/module.h"
#include "common/format/rset.h"
#include "common/message/exec.h"
#include "modules/jobs/history.h"
#include "modules/jobs/list.h"
#include "modules/jobs/queues.h"
#include "modules/jobs/record.h"
#include "modules/jobs/spec.h"
#include "modules/jobs/streams.h"

struct job {
    json_int_t id;
    int cc; /* its number in an ensemble, or JOBSPEC_NO_CC */
    struct spec *spec;
    struct history history;
    json_t *R;
    struct run *run; /* from alloc to free */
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
    size_t running;     /* those with a run */
    struct environment *environments;
    struct output *outputs;
    struct errand *errands;
    struct queues *queues;
    struct tally *tally;

    json_int_t last_id;
    double id_epoch; /* when, on the steady clock, the id clock was zero */
    json_int_t last_sequence;
    int store_failures;
    bool durable;  /* there is a statedir */
    bool restored; /* its active jobs have been loaded */
    bool closing;
};

typedef int handler_fn(void *self, struct msg *msg, struct error *err);

/* jobs.c */

struct job *job_create(json_int_t id, struct spec *spec, int cc);
void job_destroy(struct job *job); /* accepts NULL */
DEFINE_AUTO(job, struct job *, job_destroy)

struct job *jobs_find(struct jobs *jobs, json_int_t id);
struct exec_key job_key(const struct job *job);
int job_urgency(const struct job *job);

/* Logs an event that the state allows, and tells the watchers.
 * Takes context. */
void job_post(struct jobs *jobs, struct job *job, enum job_event event,
              json_t *context);

/* errand.c: work that waits for another module's answer. */

struct errand {
    struct jobs *jobs;
    void (*resume)(struct errand *errand, struct msg *response);
    void (*clear)(struct errand *errand); /* optional */
    struct call *call;
    struct errand *prev, *next;
};

/* Takes request, and errand, which is the start of an allocated struct.  After
 * resume it is freed, unless resume has sent it on another. */
void errand_send(struct jobs *jobs, struct errand *errand, struct msg *request);
void errand_destroy(struct errand *errand);

/* Takes args, which may be NULL. */
struct msg *store_query(const char *statement, json_t *args);

/* restore.c: loads what an earlier instance left in the statedir. */

void jobs_restore(struct jobs *jobs);

/* submit.c */

handler_fn on_submit, on_submit_ensemble;

json_int_t jobs_next_id(struct jobs *jobs);

/* Adds a job that has passed its checks, and is ready for the scheduler. */
struct job *jobs_add(struct jobs *jobs, json_int_t id, struct spec *spec,
                     uint32_t userid, int urgency);

/* Hands jobs that have the same spec and urgency to the scheduler. */
void jobs_enqueue(struct jobs *jobs, const struct job *first, json_t *ids);

/* run.c: from the allocation to the end. */

struct run {
    struct jobs *jobs;
    struct job *job;
    struct idset ranks;
    bool launched;         /* exec has been told to start it */
    struct step *steps;    /* those that have not ended */
    int code;              /* the worst of those that have */
    struct family *family; /* NULL unless it has spawned, or was spawned */
    ev_timer time_limit;
    ev_timer doom;        /* a task has failed */
    struct msg *sentence; /* the exception that follows */
    struct input *input;
};

void run_destroy(struct run *run); /* accepts NULL */

/* Makes the job's run, and starts it.  Destroys the job if R is malformed. */
void run_begin(struct jobs *jobs, struct job *job, json_t *R);

struct exception {
    const char *type, *note;
    int severity;
    int code; /* the job's exit code, or 0 to leave that to its tasks */
};

/* A fatal one stops the job, and destroys it at once if it has no shells. */
void job_raise(struct jobs *jobs, struct job *job, struct exception exception);

handler_fn on_alloc, on_deny, on_started, on_exited, on_shell_exception;

/* step.c: tasks that start together, with their shells. */

struct step {
    struct run *run;
    struct exec_key key;
    char name[EXEC_NAME_SIZE]; /* once it is launched */
    struct rset rset;
    bool failed_to_start; /* that is its spawner's error, and not the job's */
    int first_source;     /* of the job's output; -1 until it has had some */
    struct msg *mourner;  /* a job-exec.await-end */
    struct step *prev, *next;
};

/* Takes rset. */
struct step *step_create(struct run *run, json_int_t number, struct rset rset);
void step_destroy(struct step *step);
void step_launch(struct step *step, json_t *R, struct spec *spec, int cc);

/* Sends an order to all of its shells.  Takes json and bulk. */
void step_order(struct step *step, const char *topic, json_t *json,
                struct blob *bulk);

/* An exec.signal or exec.stop, to all the steps. */
void steps_signal(struct run *run, const char *topic, int signum);

/* Sets *step to the launched one that msg is about, or to NULL. */
int steps_find(struct jobs *jobs, struct msg *msg, struct step **step,
               struct error *err);

handler_fn on_await_end;

/* spawn.c: tasks that a job's tasks ask for. */

void family_destroy(struct family *family); /* accepts NULL */

/* Answers the spawner of the step, if one waits.  A failure returns whether it
 * went to that spawner. */
void spawn_succeed(struct step *step);
bool spawn_fail(struct step *step, const char *why);

/* The step has ended, and its cores are unused again. */
void spawn_reclaim(struct step *step);

/* Fails the job's parent and children too, after the delay. */
void family_share_fate(struct run *run, const struct exception *exception,
                       double delay);

handler_fn on_spawn;

/* survey.c */

handler_fn on_survey;

/* control.c */

extern const struct handler control_handlers[];
