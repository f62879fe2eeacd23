/* footprint.h - how much memory this process's descendants use, by /proc.
 *
 * That is their anonymous and shared memory, resident or swapped out, with a
 * page that several have counted once.  The cache of files is left out, since
 * the kernel can take it back. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* Fails if /proc does not tell. */
int footprint_check(struct error *err);

/* In bytes.  Being exact takes long, so one that is no more than `limit` may be
 * overstated, as far as that. */
int64_t footprint_measure(int64_t limit);
