/* jobrow.h - the fields that `flux jobs` makes of a job's attributes (RFC 43).
 * A row of its table is just those attributes. */
#pragma once

#include "cmd/support/table.h"

/* Each needs the attributes that it names, between blanks. */
extern const struct column job_columns[];

/* A new array of the attributes that a table of those columns needs. */
json_t *job_attrs_for(const struct table *table);

/* Whether its rows must first go through instance_describe. */
bool job_table_needs_instance(const struct table *table);

/* For table_add, from the attribute "result". */
const char *job_colour(json_t *attrs);

/* What --json prints, as a new object. */
json_t *job_row_for_json(json_t *attrs);
