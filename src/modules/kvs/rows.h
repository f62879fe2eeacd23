/* rows.h - a tree of items as rows of the store's state table.
 *
 * This is a stored format.  Each directory, each link, and each piece of a
 * value is the row "kvs.key.KEY..OFFSET", where OFFSET is the piece's, or 0, in
 * eight hexadecimal digits.  It holds an RFC 11 dir (always empty), symlink or
 * val.  So an append writes only its own bytes.  A large piece is the value
 * "bytes" instead, with those beside it, since JSON and base64 are slow. */
#pragma once

#include "modules/kvs/keys.h"

#define ROWS_PREFIX "kvs.key."

/* Takes value, which is NULL to delete the row.  bytes may be NULL. */
typedef void row_writer(void *arg, const char *row, json_t *value,
                        struct blob *bytes);

/* Writes what turns the rows of one root into those of the other.  `changed`
 * is from the drafts that led there. */
void rows_update(const struct item *from, const struct item *to,
                 json_t *changed, row_writer *write_row, void *arg);

/* Whether the row with this value needs its bytes in order to be loaded. */
bool rows_has_bytes(const json_t *value);

/* Adds one row to a draft.  Rows must come in the order of their names. */
int rows_load(struct draft *draft, const char *row, json_t *value,
              struct blob *bytes, struct error *err);
