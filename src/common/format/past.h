/* past.h - a point in time, as people write one that lies behind. */
#pragma once

#include "common/base/error.h"

/* Reads "-6h", "2 days ago", "yesterday noon", "last monday", seconds since
 * the epoch, or a day and time as moment_decode does.  Refuses the future. */
int past_decode(const char *text, double now, double *moment,
                struct error *err);
