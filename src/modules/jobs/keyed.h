/* keyed.h - submissions that may be repeated.
 *
 * A jobspec with attributes.system.submit-key names its job by that key, and
 * each copy of an ensemble by the key and its number.  The store has the keys
 * for as long as it has their jobs.  Requests with one key take turns, so each
 * finds what the one before it has made. */
#pragma once

#include "common/format/idset.h"
#include "common/format/jobspec.h"

struct job;
struct jobs;
struct keyed;

/* Sets *keyed to NULL if the jobspec has no key.  Borrows nothing. */
int keyed_create(struct jobs *jobs, json_t *jobspec, const struct idset *copies,
                 struct keyed **keyed, struct error *err);

/* Gives the next request its turn.  Accepts NULL. */
void keyed_destroy(struct keyed *keyed);

/* Calls back, later, once it has its turn and knows which copies have jobs.
 * why is set if the store failed, or if one of those does other work. */
typedef void keyed_fn(void *arg, const struct error *why);
void keyed_look_up(struct keyed *keyed, keyed_fn *callback, void *arg);

/* Whether every copy has a job. */
bool keyed_is_complete(const struct keyed *keyed);

/* The id of a copy's job, borrowed; NULL if it has none.  Accepts NULL. */
json_t *keyed_find(const struct keyed *keyed, int cc);

/* Stores a new job's key.  With a statedir, it shares the fate of the job's
 * first record, which must follow at once.  Accepts NULL. */
void keyed_add(struct keyed *keyed, const struct job *job);
