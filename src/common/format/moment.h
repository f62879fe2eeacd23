/* moment.h - a point in time, as people write one that lies ahead. */
#pragma once

#include "common/base/error.h"

/* Reads "+1.5h", "in 5 minutes", or a day and a time in the local zone, like
 * "2030-06-21 8am", "tomorrow morning", "friday" or "17:30".  The day defaults
 * to today and the time to midnight.  Times are in seconds since the epoch. */
int moment_decode(const char *text, double now, double *moment,
                  struct error *err);
