/* limit_rules.h - the shell option rlimit, as --rlimit shapes it. */
#pragma once

#include "common/base/json.h"

/* Those of our soft limits that a job gets unless a rule says otherwise. */
json_t *limit_rules_default(void);

/* Each rule, between commas, is -PATTERN, NAME=VALUE or PATTERN. */
int limit_rules_apply(json_t *limits, const char *rules, struct error *err);
