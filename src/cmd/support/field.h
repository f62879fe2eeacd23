/* field.h - one field of a table's format, and the text that it makes of a
 * value.  flux-jobs(1) says what each part of a field means:
 *
 *     NAME[!CONVERSION][:[[FILL]ALIGN][+][#][0][WIDTH][,][.PRECISION][TYPE][+]]
 *
 * Every part but the name may be left out. */
#pragma once

#include <stdbool.h>

#include "common/base/buffer.h"
#include "common/base/json.h"

struct column {
    /* One that ends in a dot stands for all the names that start so, and its
     * heading comes before the rest of the name. */
    const char *name;
    const char *heading; /* NULL for one of flux-core's that we leave out */
    /* Returns a new reference, or NULL.  Without this, the value is the row's
     * under the column's name. */
    json_t *(*get)(json_t *row, const char *name);
    const char *needs; /* for the caller: what get reads of the row */
};

struct field {
    char *name, *heading;
    const struct column *column;
    char conversion, fill, align, type;
    char *time_format; /* for the conversion d */
    int width, precision;
    bool signs, shows_base, groups, marks_cut;
};

/* text stands between the braces.  On failure field must still be cleared. */
int field_decode(struct field *field, const char *text,
                 const struct column *columns, struct error *err);
void field_clear(struct field *field);

/* A new reference, or NULL. */
json_t *field_value(const struct field *field, json_t *row);

/* Appends the value, converted but not yet cut or padded, with no control
 * characters.  Returns whether it is still a number. */
bool field_show(const struct field *field, const json_t *value,
                struct buffer *out);
