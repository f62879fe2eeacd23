/* duration.h - lengths of time, written like "1.5h" (RFC 23). */
#pragma once

#include "common/base/error.h"

/* A number with no unit is in seconds.  "inf" gives INFINITY. */
int duration_decode(const char *text, double *seconds, struct error *err);

/* A job's time limit, where a number with no unit is in minutes, and 0 is no
 * limit.  It also takes Slurm's M:S, H:M:S, D-H, D-H:M and D-H:M:S. */
int duration_decode_limit(const char *text, double *seconds, struct error *err);

/* For people: four digits or so, in the largest unit that fits.  The caller
 * frees it. */
char *duration_encode(double seconds);

/* As H:MM:SS, rounded, and never negative.  The caller frees it. */
char *duration_encode_clock(double seconds);
