/* tables.h - which tables a configuration may have.  What is in a table is for
 * the module that reads it to check. */
#pragma once

#include "common/format/config.h"

/* Adds a warning for what will have no effect, unless `before`, the earlier
 * values, had it too.  That may be NULL. */
int tables_check(const struct config *config, json_t *before, json_t *warnings,
                 struct error *err);

/* See module_config_keys. */
int tables_check_keys(const struct config *config, const char *key,
                      json_t *table, const char *const *known,
                      struct error *err);
