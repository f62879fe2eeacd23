/* slate.h - a file beside the store, with the writes that await a commit.
 * One thread at a time may use it.
 *
 * It is never synced, so a write to it takes microseconds, and outlasts the
 * broker but perhaps not the machine.  SQLite's own log is no place for those:
 * after a failed sync it could have a hole, behind which later commits are
 * lost.
 *
 * Its first line is the store's format.  Each of the others is one batch:
 *
 *     [PROGRESS, [[STATEMENT, ARGS, BULK IN BASE64 or null], ...]]
 *
 * PROGRESS is the store's at the time (mark.h).  So once the store has moved on
 * the line is known to be committed, even if it has not been wiped. */
#pragma once

#include "modules/store/work.h"

#define SLATE_SUFFIX "-slate"

struct slate;

/* Makes the file if it is missing.  If it cannot, every write will fail. */
struct slate *slate_open(const char *store_path);
void slate_close(struct slate *slate); /* accepts NULL */

/* Appends to *list the writes that an earlier broker left uncommitted, as work
 * that is kept and wants no answer.  Returns false if there may have been more,
 * because the file is new or damaged.  A power cut need leave no such sign. */
bool slate_recover(struct slate *slate, int64_t progress, struct work **list);

/* Adds a batch's queries, all or none.  It fails until the slate is first
 * wiped, and from any failure until the next wipe. */
int slate_write(struct slate *slate, int64_t progress,
                const struct work *batch);

/* Makes writes fail until the next wipe. */
void slate_suspend(struct slate *slate);

/* All that it has is committed. */
void slate_wipe(struct slate *slate);
