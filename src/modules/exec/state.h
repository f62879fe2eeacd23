/* state.h - the parts of the exec module, for each other. */
#pragma once

#include <uthash.h>

#include "broker/module.h"
#include "common/message/exec.h"
#include "modules/exec/gathering.h"
#include "modules/exec/questions.h"

/* The part of a job that is at or below this broker. */
struct run {
    struct exec_key key;
    struct idset ranks;
    bool whole;                     /* it is all of the job */
    json_int_t sequence, round;     /* of its latest start */
    struct idset starting, running; /* the ranks that have yet to report each */
    double started;                 /* when the last did, in a later round */
    struct exec_result result;
    struct gatherings barriers;
    json_int_t doomed; /* the first barrier that a task has left unfinished */
    UT_hash_handle hh;
};

struct exec {
    struct module *module;
    int rank;
    struct warm *warm;
    bool has_graph;
    bool synced; /* our shell gets no start until then: each will come again */
    bool drowsy; /* a sync may be as old as the starts behind it */
    json_int_t last_start; /* its sequence */
    struct idset online, dead;
    ev_timer pulse; /* on rank 0, while there are runs */
    struct run *runs;
    struct questions *questions;
};

/* exec.c */

/* To our own shell if it is among the ranks, and towards the others. */
void exec_send_down(struct exec *exec, struct msg *msg,
                    const struct idset *ranks);

/* runs.c */

struct run *runs_find(struct exec *exec, struct exec_key key); /* or NULL */
struct run *runs_add(struct exec *exec, struct exec_key key,
                     const struct idset *ranks, int nnodes);
void runs_remove(struct exec *exec, struct run *run);

/* Each reports for ranks that never will: those that are lost, or this one.
 * Either may remove the run. */
void runs_give_up_on_lost(struct exec *exec, struct run *run);
void runs_fail_here(struct exec *exec, struct run *run, const char *why);

extern const struct handler runs_handlers[];
