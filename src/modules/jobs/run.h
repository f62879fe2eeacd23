/* run.h - a job from its allocation to its end. */
#pragma once

#include "broker/module.h"
#include "common/format/rset.h"
#include "common/message/exec.h"
#include "modules/jobs/orders.h"

struct job;
struct jobs;
struct spec;

/* run.c: one attempt. */

struct run {
    struct jobs *jobs;
    struct job *job;
    struct idset ranks;
    json_int_t ticket;  /* of its first step */
    bool adopted;       /* from an earlier instance */
    bool launched;      /* exec has been told to start it, or may have been */
    bool last;          /* no attempt is to follow, even if some are left */
    struct step *steps; /* those that have not ended */
    struct exec_result result; /* of those that have */
    struct family *family;     /* NULL unless it has spawned, or was spawned */
    ev_timer time_limit;
    ev_timer doom;           /* a task has failed */
    struct msg *sentence;    /* the exception that follows */
    struct perilog *perilog; /* while its prolog or its epilog runs */
    int cause;               /* the wait status of what brought it down, or 0 */
    struct run *prev, *next;
};

/* Takes rset, and gives the job a run with one step. */
struct run *run_create(struct jobs *jobs, struct job *job, struct rset rset);
void run_destroy(struct run *run); /* accepts NULL */

/* Its prolog and then its tasks; and its epilog and then its end. */
void run_launch(struct run *run);
void run_wind_up(struct run *run);

void run_set_time_limit(struct run *run, double expiration);

/* Makes the job's run, and starts it.  Destroys the job if R is malformed. */
void run_begin(struct jobs *jobs, struct job *job, json_t *R);

/* Follows a change of the job's R. */
void run_set_expiration(struct run *run, double expiration);

/* Its last step has ended. */
void run_conclude(struct run *run);

struct exception {
    const char *type, *note;
    int severity;
    int code; /* the job's exit code, or 0 to leave that to its tasks */
    const uint32_t *userid; /* of whoever raised it; NULL if we did */
};

/* A fatal one stops the job, and destroys it at once if it has no shells. */
void job_raise(struct jobs *jobs, struct job *job, struct exception exception);

/* The same, except that the job gets another attempt if it has one left.  Every
 * shell tends to meet the same trouble, so only the first failure counts. */
void run_fail(struct run *run, struct exception exception);

/* perilog.c: a site's commands before and after each attempt. */

enum perilog_kind { PROLOG, EPILOG };

bool perilog_applies(const struct run *run, enum perilog_kind kind);

/* False if there is none.  `failure` is NULL unless it failed. */
typedef void perilog_fn(struct run *run, const char *failure);
bool perilog_start(struct run *run, enum perilog_kind kind,
                   perilog_fn *callback);

/* The job has had a fatal exception. */
void perilog_interrupt(struct perilog *perilog);
void perilog_destroy(struct perilog *perilog); /* accepts NULL */

/* "prolog" or "epilog" while that runs, and otherwise NULL. */
const char *job_perilog(const struct job *job);

/* step.c: tasks that start together, with their shells. */

struct step {
    struct run *run;
    struct exec_key key;
    char name[EXEC_NAME_SIZE]; /* once it is launched */
    struct rset rset;
    bool failed_to_start; /* that is its spawner's error, and not the job's */
    int first_source;     /* of the job's output; -1 until it has had some */
    struct msg *mourner;  /* a job-exec.await-end */
    struct mock *mock;    /* NULL unless it only pretends to run */
    struct msg *start;    /* once it is launched, unless it is a mock */
    json_int_t round;     /* of its latest start; 0 until that is repeated */
    struct orders orders;
    struct step *prev, *next;
};

/* Takes rset. */
struct step *step_create(struct run *run, json_int_t number, struct rset rset);
void step_destroy(struct step *step);
void step_launch(struct step *step, json_t *R, struct spec *spec, int cc);

/* Has its shells and rank 0 tell each other what they may have missed. */
void step_repeat(struct step *step);

/* Sends an order to all of its shells.  Takes json and bulk. */
void step_order(struct step *step, const char *topic, json_t *json,
                struct blob *bulk);

/* An exec.signal, to all the steps. */
void steps_signal(struct run *run, int signum);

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
