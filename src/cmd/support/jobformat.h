/* jobformat.h - the named formats of `flux jobs` and `flux pgrep`: ours, and
 * those in the user's flux-jobs.toml. */
#pragma once

#include "cmd/support/table.h"

enum job_lister { LISTER_JOBS, LISTER_PGREP };

/* The table for a --format, which may be NULL; or dies.  For "help" and
 * "get-config=NAME" it prints the answer and returns NULL. */
struct table *job_table_create(enum job_lister lister, const char *choice);
