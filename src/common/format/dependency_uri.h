/* dependency_uri.h - a dependency as SCHEME:VALUE[?KEY=VALUE&...] (RFC 26). */
#pragma once

#include "common/base/json.h"

/* Appends its objects to the list: one, or one for each job of Slurm's
 * "afterok:A:B" and "afterok:A,afterany:B". */
int dependency_uri_decode(json_t *list, const char *text, struct error *err);
