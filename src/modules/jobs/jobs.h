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
#include "modules/jobs/orders.h"
#include "modules/jobs/overview.h"
#include "modules/jobs/queues.h"
#include "modules/jobs/record.h"
#include "modules/jobs/reunion.h"
#include "modules/jobs/spec.h"
#include "modules/jobs/streams.h"
#include "modules/jobs/tally.h"

struct job {
    json_int_t id;
    int cc;            /* its number in an ensemble, or JOBSPEC_NO_CC */
    bool stalled;      /* in SCHED: it needs a node that is drained */
    bool queued;       /* the scheduler knows of it */
    bool marked;       /* its output has a mark in the store */
    bool recorded;     /* the store has it, or is keeping it */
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
    struct counted counted;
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
    struct environment *environments;
    struct output *outputs;
    struct errand *errands;
    struct queues *queues;
    struct waiters *waiters;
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

typedef int handler_fn(void *self, struct msg *msg, struct error *err);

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

/* Logs an event that the state allows, and tells the watchers.
 * Takes context. */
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

/* Has a shutdown destroy one that waits for something else; and undoes that,
 * until it is enlisted again. */
void errand_enlist(struct jobs *jobs, struct errand *errand);
void errand_delist(struct errand *errand);

/* preview.c */
int on_job_preview(void *self, struct msg *request, struct error *err);

/* Takes args, which may be NULL. */
struct msg *store_query(const char *statement, json_t *args);

/* Has the store keep a write that its disk does not take, and answer when it
 * does.  Returns query. */
struct msg *store_keep(struct msg *query);

/* Takes a request, and wants no answer. */
void store_tell(struct jobs *jobs, struct msg *request);

/* trouble.c */

handler_fn on_store_trouble;

/* restore.c: loads what an earlier instance left in the statedir. */

void jobs_restore(struct jobs *jobs);

/* submit.c */

json_int_t jobs_next_id(struct jobs *jobs);

/* Adds a job that has passed its checks, and is ready for the scheduler. */
struct job *jobs_add(struct jobs *jobs, json_int_t id, struct spec *spec,
                     uint32_t userid, int urgency);

/* Hands the scheduler those of the jobs that are ready for it, and new to it.
 */
void jobs_enqueue(struct jobs *jobs, json_t *ids);

/* Tells it that a job in its queue has changed. */
void jobs_requeue(struct jobs *jobs, const struct job *job);

/* depend.c: what a job waits for before it may be queued (RFC 26). */

/* What the jobspec asks, as a new object: by description, the context that the
 * events about it share. */
json_t *depend_decode(const struct jobspec *jobspec, struct error *err);

/* Has the store say what became of the inactive jobs that `unmet` names, and
 * calls back, now or later.  `fates` is borrowed, or NULL with why set if a
 * dependency can never be met.  If the broker stops first, both are NULL. */
typedef void fates_fn(void *arg, struct jobs *jobs, json_t *fates,
                      const struct error *why);
void depend_check(struct jobs *jobs, json_t *unmet, fates_fn *callback,
                  void *arg);

/* For a job in the state DEPEND.  It may move on to SCHED, but is not queued.
 * `unmet` is shared, and `fates` may be NULL. */
void depend_begin(struct jobs *jobs, struct job *job, json_t *unmet,
                  json_t *fates);
void depend_resume(struct jobs *jobs, struct job *job);

/* The job has started or ended. */
void depend_notify(struct jobs *jobs, struct job *job);

/* What it still waits for, as an array that the caller owns. */
json_t *job_dependencies(const struct job *job);

void waiting_destroy(struct waiting *waiting); /* accepts NULL */

/* wait.c */

struct waiters *waiters_create(void);
void waiters_destroy(struct waiters *waiters);

/* Each is for every job, as it becomes active and inactive. */
void waiters_expect(struct waiters *waiters, const struct job *job);
void waiters_notify(struct jobs *jobs, const struct job *job);

/* run.c: from the allocation to the end, of one attempt. */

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

/* lifetime.c: the instance's own end. */

/* Fails if a job of this duration, started now, would be cut short. */
int lifetime_check(struct jobs *jobs, double duration, struct error *err);

/* When such a job must end; 0 for never.  A duration of 0 is no limit. */
double lifetime_expiration(struct jobs *jobs, double start, double duration);

/* For a job with a run: whether its expiration is the instance's rather than
 * its own; and a way to change it. */
bool lifetime_cut_short(const struct job *job);
void lifetime_move(struct jobs *jobs, struct job *job, double expiration);

/* survey.c */

handler_fn on_survey;

extern const struct handler submit_handlers[], depend_handlers[],
    report_handlers[], control_handlers[], update_handlers[], wait_handlers[],
    lifetime_handlers[];
