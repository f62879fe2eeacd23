/* delta.h - an object as its difference from the one before it: the keys whose
 * values are new, and null for those that are gone.  The objects themselves
 * have no null at their top. */
#pragma once

#include "common/base/json.h"

/* Returns a new object.  before may be NULL. */
json_t *delta_encode(json_t *before, json_t *after);

/* Makes *object, which may be NULL, the next one.  If others have references to
 * it, they keep what it was. */
void delta_apply(json_t **object, json_t *delta);
