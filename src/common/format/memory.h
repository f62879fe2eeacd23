/* memory.h - amounts of memory, as people write them. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

/* More than any node has, and little enough for sums not to overflow. */
#define MEMORY_MAX (1LL << 56)

/* Takes 512M, 1.5g, 4GB or 4GiB, all in powers of 1024.  As in Slurm, a number
 * with no unit is in MiB. */
int memory_decode(const char *text, int64_t *bytes, struct error *err);

/* Four digits or so, in the largest unit that fits.  The caller frees it. */
char *memory_encode(int64_t bytes);
