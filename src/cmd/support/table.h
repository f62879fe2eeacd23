/* table.h - rows printed by a format string, in the manner of Python's.
 *
 * A format is [sort:KEY,... ] and then text with fields, [?][+][:]{FIELD}.
 * Each row is an object.  Control characters in it are not printed. */
#pragma once

#include "cmd/support/field.h"

struct table;

/* Borrows columns, which ends with a zeroed one. */
struct table *table_create(const char *format, const struct column *columns,
                           struct error *err);
void table_destroy(struct table *table); /* accepts NULL */
DEFINE_AUTO(table, struct table *, table_destroy)

bool table_shows(const struct table *table, const char *name);

/* The Nth of the columns that it shows or sorts by; NULL after the last. */
const struct column *table_column(const struct table *table, size_t n);

/* keys is like "state,-t_submit", and replaces those of the format. */
int table_set_order(struct table *table, const char *keys, struct error *err);
bool table_has_order(const struct table *table);

/* Returns the rows in that order, in a new array.  Equal ones keep theirs. */
json_t *table_sort(const struct table *table, const json_t *rows);

/* Longer lines are cut, and end in '+'. */
void table_set_width(struct table *table, int width);

/* Keeps only the text of a row, for table_flush.  colour is NULL, or the
 * parameters of an SGR sequence, like "1;31". */
void table_add(struct table *table, json_t *row, const char *colour);
void table_flush(struct table *table, bool header, FILE *out);

/* Sorts, adds and flushes. */
void table_print(struct table *table, const json_t *rows, bool header,
                 FILE *out);
