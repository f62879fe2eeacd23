/* database.h - the SQLite file, on which the statements of schema.h run.
 * One thread at a time may use it. */
#pragma once

#include <stdbool.h>

#include "common/base/json.h"

struct database;

/* Creates the file if it is missing, and locks it.  Commits to a durable one
 * are synced.  An older format is migrated, all or nothing.
 *
 * One that is too new, is no store, or is damaged is refused, and its files are
 * not changed.  Only a small one is read whole.  In a large one, damage to a
 * page that opening does not need fails whatever meets it later. */
struct database *database_open(const char *path, bool durable,
                               struct error *err);
struct database *database_open_in_memory(void);
void database_close(struct database *db); /* accepts NULL */

/* Runs a named statement, inside a transaction that the first one begins.
 *
 * args are its parameters, where an object or array stands for its text, and
 * bulk is the parameter ":bulk".  Returns the rows as objects, without their
 * NULL columns; a BLOB column goes to *bulk_out instead, if that is given. */
json_t *database_run(struct database *db, const char *name, const json_t *args,
                     const struct blob *bulk, struct blob **bulk_out,
                     struct error *err);

/* How far its commits have come, which is also the parameter ":progress"; and
 * how far the mark of a durable one said they had, as it was opened. */
int64_t database_progress(const struct database *db);
int64_t database_first_mark(const struct database *db);

/* Whether the named statement changes anything. */
bool database_writes(struct database *db, const char *name);

/* Ends the transaction.  If it or any statement in it failed, all
 * are undone. */
int database_commit(struct database *db, struct error *err);

/* Ends it with no effect.  From then until a commit succeeds, a transaction
 * stays in memory however large it is, so only its commit needs the disk. */
void database_undo(struct database *db);
