/* reunion.h - keeps rank 0 and the shells agreed on what runs, across lost
 * links and restarts.  common/message/exec.h has the protocol. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;
struct run;

/* reunion.c: what follows when ranks join. */

struct reunion {
    char *instance; /* its name to the warm shells; NULL with no statedir */
    bool held;      /* there has been one, so the tree is up */
};

/* Takes in what the last instance with this statedir noted, or NULL, and notes
 * the same for the next. */
void reunion_inherit(struct jobs *jobs, json_t *noted);

/* How long a node that is cut off may go on running its tasks. */
double reunion_lease_s(struct jobs *jobs);

#define REUNION_STATE_KEY "jobs.instance"

/* quarantine.c: a job is not queued again while tasks of its last attempt may
 * live on, on nodes that were lost. */

/* For these seconds, or until all the ranks have been pruned. */
void quarantine_impose(struct jobs *jobs, struct job *job,
                       const struct idset *ranks, double seconds);

/* For a job that an earlier instance left in the queue. */
void quarantine_resume(struct jobs *jobs, struct job *job);

void quarantine_note_pruned(struct jobs *jobs, int rank, json_int_t sequence);

/* {ranks, seconds}, which the caller owns; NULL if the job is in none. */
json_t *quarantine_describe(const struct job *job);

void quarantine_end(struct job *job); /* if it is in one */

/* adoption.c: jobs that an earlier instance left with an allocation. */

/* Gives the job its run and its cores.  May destroy it. */
void adoption_begin(struct jobs *jobs, struct job *job);

/* The tree is up.  May destroy the job. */
void adoption_finish(struct run *run);
