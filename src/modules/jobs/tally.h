/* tally.h - how many jobs each queue has in each state.
 * Active jobs are counted here, and inactive ones by the store. */
#pragma once

#include "broker/module.h"

struct job;
struct jobs;
struct tally;

struct tally *tally_create(void);
void tally_destroy(struct tally *tally); /* accepts NULL */

/* After any change to an active job's state or queue. */
void tally_note(struct jobs *jobs, struct job *job);

/* queue may be NULL. */
void tally_note_purged(struct tally *tally, const char *queue);

/* Of the active jobs that are in any of the states. */
size_t tally_count(const struct tally *tally, int states);
