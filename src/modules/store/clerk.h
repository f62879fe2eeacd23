/* clerk.h - does the store's work, a batch at a time, and copes with a disk
 * that is full or failing.  One thread at a time may use it.
 *
 * A batch is one transaction, and the spools are synced ahead of its commit.
 * If that fails, its ordinary writes are refused together.  Those that say
 * `keep` stay here, unanswered, and are done again in a transaction that is
 * left open in memory.  So every read sees them, as if nothing were wrong,
 * until a later commit succeeds.
 *
 * A batch with nothing but writes for the slate, and flushes, is not committed.
 * Those writes go ahead of the next batch that is. */
#pragma once

#include "modules/store/work.h"

struct clerk;

/* A durable store is opened at once, and a scratch one when it is first
 * needed. */
struct clerk *clerk_create(const char *dir, bool durable, struct error *err);
void clerk_destroy(struct clerk *clerk); /* accepts NULL */

/* Takes a list, which may be empty, and returns the work that is finished. */
struct work *clerk_do(struct clerk *clerk, struct work *batch);

/* Why work is being kept, or NULL if none is.  Borrowed until the next call. */
const struct error *clerk_trouble(const struct clerk *clerk);

/* While there is trouble: when, on the steady clock, to bring an empty batch
 * so that it tries again. */
double clerk_due(const struct clerk *clerk);

/* Tries once more, and returns all that was kept, written or failed. */
struct work *clerk_finish(struct clerk *clerk);
