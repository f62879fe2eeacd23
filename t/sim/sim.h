/* sim.h - a whole instance in one process, with a fake clock, network and disk.
 *
 * The brokers, the warm shell's ledger and its tether are the product's own
 * objects.  The files here come first in the link, and replace what would touch
 * the system.  So any function of theirs whose name does not start with "sim_"
 * stands in for the product's, or a library's.
 *
 * Each process is a loop, all that happens is a timer on one, and every choice
 * is drawn from the seed. */
#pragma once

#include <ev.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/message/exec.h"

enum { SIM_MOST_NODES = 7, SIM_CORES = 2, SIM_MOST_JOBS = 40 };

#define SIM_TIMEOUT_S 10.0
#define SIM_GRACE_S 40.0

/* What one seed has drawn, and how far it has got. */
extern struct sim_world {
    int size, fanout, quorum;
    bool durable;
    bool burst; /* one quick node has many short jobs, and so a shortlist */
    double latency_s;
    double busy_s;      /* jobs are submitted, and faults begin, until then */
    double duplication; /* the chance that an exec message comes again */

    double now;
    struct ev_loop *loop; /* of users and faults; it never stops */
    bool calm;            /* all faults are over */
    bool done, tracing;
    unsigned harmed; /* a bit for each rank whose jobs may fail */
    unsigned short random[3];
} sim;

/* main.c */

int sim_pick(int least, int most);
double sim_between(double least, double most);
double sim_scale(double least, double most); /* any magnitude is as likely */
bool sim_chance(double chance);

void sim_trace(const char *format, ...) PRINTF(1);
_Noreturn void sim_fail(const char *format, ...) PRINTF(1);

/* loop.c: libev, and the clocks. */

/* ended is called once the loop has been broken, and must destroy it. */
struct ev_loop *sim_loop_create(const char *kind, int rank,
                                void (*ended)(void *arg), void *arg);
void sim_loop_destroy(struct ev_loop *loop);
const char *sim_loop_name(const struct ev_loop *loop);
void sim_loop_stop_until(struct ev_loop *loop, double time);
bool sim_loop_is_stopped(const struct ev_loop *loop);

/* The one descriptor that the loop watches, or NULL. */
ev_io *sim_loop_reader(const struct ev_loop *loop);

/* Sets a timer, whether or not it is running. */
typedef void sim_timer_fn(struct ev_loop *loop, ev_timer *timer, int events);
void sim_after(struct ev_loop *loop, ev_timer *timer, double seconds,
               sim_timer_fn *callback, void *data);

/* Goes to the next timer, and gives its process a turn. */
void sim_step(void);
void *sim_running(void); /* that loop's arg */

/* pipe.c: connections, which keep their order and lose only by breaking. */

struct sim_end; /* each lasts until sim_pipes_clear */

/* Borrows msg, which is NULL at the end of the stream. */
typedef void sim_hear_fn(void *arg, struct msg *msg);

/* Returns the end on the node `near`. */
struct sim_end *sim_pipe_create(int near, int far);
struct sim_end *sim_end_peer(struct sim_end *end);

/* With no callback the loop owns it, and does not read. */
void sim_end_attach(struct sim_end *end, struct ev_loop *loop,
                    sim_hear_fn *hear, void *arg);
bool sim_end_send(struct sim_end *end, struct msg *msg); /* false if closed */
void sim_end_drain(struct sim_end *end);

/* If lossy, the last that it sent may never arrive.  Accepts NULL. */
void sim_end_close(struct sim_end *end, bool lossy);

void sim_pipes_sever(struct ev_loop *owner);
void sim_pipes_reset(int a, int b); /* all between the two nodes break */
void sim_pipes_cut(int a, int b, double until);
bool sim_pipes_are_cut(int a, int b);
void sim_pipes_clear(void);

/* network.c, disk.c */

bool sim_network_can_call(int from, int to);
void sim_disk_lose_power(void); /* once rank 0 is dead */
void sim_disk_clear(void);
bool sim_disk_has_used_slate(void); /* under any seed so far */

/* node.c: brokers, which start again whenever they have ended. */

void sim_nodes_boot(void);
void sim_nodes_clear(void);

/* These do nothing if there is no broker. */
void sim_broker_kill(int rank, double down_s);
void sim_broker_stop(int rank, double seconds);

/* To rank 0; NULL if that is not there. */
struct sim_end *sim_broker_connect(void);

void sim_broker_reap(int rank, pid_t pid);

/* shell.c: warm shells. */

void sim_shells_kill(int rank);
void sim_shells_clear(void);

/* task.c: a job's shell on one node, and its task. */

struct entry;
struct sim_task;

struct sim_task *sim_task_start(struct ev_loop *loop, int rank,
                                struct entry *entry, struct exec_key key,
                                struct msg *start);
void sim_task_order(struct sim_task *task, struct msg *order);
void sim_task_kill(struct sim_task *task);
void sim_tasks_kill_one(int rank);
void sim_tasks_vanish(struct ev_loop *loop); /* with their warm shell */
bool sim_tasks_live(void);

/* user.c: submits jobs, cancels some, and at last looks at each. */

enum { SIM_MOST_ATTEMPTS = 3 };

struct sim_job {
    int number, nnodes, ncores, retries;
    int lines, line_bytes; /* that each task writes */
    bool barriers;         /* after each line */
    int bad_attempts;      /* the first so many fail by themselves */
    double pause_s;        /* between lines, at most */

    json_int_t id; /* once it has been acknowledged, or started */
    bool cancelled;
    struct sim_attempt {
        unsigned ranks, started, succeeded; /* a bit for each rank */
    } attempts[SIM_MOST_ATTEMPTS];
};

void sim_user_begin(void);
struct sim_job *sim_user_job(int number);
void sim_user_explain(void); /* what it still waits for, as a failure */

/* audit.c: each fails the run if a promise is broken. */

void sim_audit_id(struct sim_job *job, json_int_t id);
void sim_audit_start(struct sim_job *job, struct exec_key key, int rank);
void sim_audit_record(const struct sim_job *job, const char *eventlog,
                      const char *output);

/* How a line of output starts: its attempt, its rank and its number. */
#define SIM_LINE_FORMAT "<%d.%d.%d>"

/* faults.c */

void sim_faults_begin(void);
void sim_faults_note_message(void);
