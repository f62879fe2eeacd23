/* schema.h - the store's tables, and the statements that others may run. */
#pragma once

#include <stddef.h>

/* The type of a column that is read as JSON.  The parameter ":json" is written
 * as JSON, whatever its type. */
#define JSON_COLUMN "JSON TEXT"

/* Step N takes a file from format N to N + 1.  A released step never changes.
 */
extern const char *const schema_migrations[];
extern const size_t schema_format;

/* The first formats that count their commits, and that have an inbox. */
enum { SCHEMA_FIRST_COUNTED = 3, SCHEMA_FIRST_INBOX = 4 };

struct statement {
    const char *name, *sql;
    enum { INBOX_NEEDS_EMPTY, INBOX_IGNORES, INBOX_ADDS } inbox;
};

extern const struct statement schema_statements[];
extern const size_t schema_statement_count;
