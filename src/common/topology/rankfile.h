/* rankfile.h - Open MPI's file that gives each task its host and its cores.
 *
 *     rank 0=node7 slot=2-3,6     cores of the host
 *     rank 1=+n0 slot=1:0-1;0:*   cores of package 1, and all of package 0, on
 *                                 the first host
 *
 * Blank lines, "#" comments, CRLF and a byte order mark change nothing. */
#pragma once

#include "common/format/idset.h"

enum { SLOT_NO_PACKAGE = -1 };

/* Returns the places of map_policy.h, in the order of their ranks. */
json_t *rankfile_read(const char *path, struct error *err);

/* Reads one part of a slot list, and moves *text past it.  A semicolon parts
 * them, or a comma before a package.  It fills the empty cpus, unless the part
 * means all of them. */
int rankfile_next_slot(const char **text, int *package, struct idset *cpus,
                       struct error *err);
