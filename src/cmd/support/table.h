/* table.h - rows printed by a format string, in the manner of Python's.
 *
 * A field is [?][+][:]{NAME[!CONVERSION][:[[FILL]ALIGN][0][WIDTH][.PRECISION]
 * [TYPE][+]]}; flux-jobs(1) says what each part means. */
#pragma once

#include <stdbool.h>

#include "common/base/json.h"

struct column {
    const char *name, *heading;
};

struct table;

/* Borrows columns, which ends with a zeroed one. */
struct table *table_create(const char *format, const struct column *columns,
                           struct error *err);
void table_destroy(struct table *table); /* accepts NULL */
DEFINE_AUTO(table, struct table *, table_destroy)

bool table_shows(const struct table *table, const char *name);

/* Each row is an object, by column name.  Control characters are
 * not printed. */
void table_print(struct table *table, const json_t *rows, bool header,
                 FILE *out);
