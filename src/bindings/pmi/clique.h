/* clique.h - the ranks that share a node. */
#pragma once

/* Returns how many of a job's `size` ranks are on the node of `rank`, and
 * stores the first `room` of them.  Returns -1 if map says nothing.
 *
 * map is a PMI_process_mapping, or a task map in JSON (RFC 34).  If it has
 * fewer ranks than the job, it repeats, as hydra's do. */
int clique_find(const char *map, int rank, int size, int *ranks, int room);
