/* setting.h - the KEY[=VALUE] of --setopt and --setattr.
 *
 * A VALUE that is JSON is taken as that, and any other as a string; the default
 * is 1.  ^KEY=FILE takes the JSON in a file. */
#pragma once

#include "common/base/json.h"

int setting_put_option(json_t *jobspec, const char *text, struct error *err);
int setting_put_attribute(json_t *jobspec, const char *text, struct error *err);
