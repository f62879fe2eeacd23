/* drawing.h - a placement, for people and for programs. */
#pragma once

#include "common/topology/placement.h"

/* A heading and a line a task, which the caller frees:
 *
 *     RANK  HOST  CORES  PACKAGES
 *        0  n0    0-1    [##..|....][----|----]
 *
 * Brackets are packages, and bars part their NUMA domains.  A core is # if the
 * task has it, + if it has only some of its hardware threads, and - if the host
 * does not offer it. */
char *drawing_text(const struct placement *placement);

/* One line, which the caller frees: {"tasks": [{"rank", "host", "cores"}, ...]}
 * where cores is null for an unbound task.  One that has part of a core also
 * has "hwthreads". */
char *drawing_json(const struct placement *placement);
