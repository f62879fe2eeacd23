/* shortlist.h - lets short jobs share one sync of the disk.
 *
 * A job must never start twice, so before it starts the disk must know that it
 * may have.  While jobs start in quick succession, the commit of one start also
 * names the few that are next in line.  Each of those then starts as soon as
 * its allocation is on the store's slate (store/slate.h).
 *
 * If the broker is killed, the slate tells which of them began.  After a reboot
 * nothing can, so those that still seem to wait are failed, like the jobs that
 * were running.  A list is short and soon withdrawn to keep that loss small.
 *
 * Only an instance of one broker has a list.  Another node's job would outlive
 * the power cut that took its record, and could not be adopted.  And with many
 * cores, each commit is shared anyway. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;

enum { SHORTLIST_SIZE = 16 };

struct shortlist {
    bool issued;                    /* the store has one */
    json_int_t ids[SHORTLIST_SIZE]; /* on it and yet to start, or 0 */
    int starts;                     /* since the timer was set */
    ev_timer lapse;
};

/* The job's allocation is about to be stored.  Returns whether the slate is
 * enough for it.  If not, a new list may join that commit. */
bool shortlist_note_start(struct jobs *jobs, const struct job *job);

/* Whether the slate is enough for the record of an attempt that is over. */
bool shortlist_covers_end(const struct jobs *jobs, const struct job *job);

/* Removes any list from the store, and so commits what is on the slate. */
void shortlist_withdraw(struct jobs *jobs);

/* Fails the jobs that may have begun, given the row that an earlier instance
 * left, or NULL.  For once the active jobs have been resumed. */
void shortlist_inherit(struct jobs *jobs, const json_t *row);
