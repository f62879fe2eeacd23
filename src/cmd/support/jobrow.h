/* jobrow.h - a job's attributes (RFC 43) as the fields that `flux
 * jobs` shows. */
#pragma once

#include "cmd/support/table.h"

extern const struct column job_columns[];

/* Each returns a new object: a row for a table, or what --json prints. */
json_t *job_row(json_t *attrs);
json_t *job_row_for_json(json_t *attrs);
