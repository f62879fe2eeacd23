/* locality.h - which of a node's cores and GPUs a job gets.
 *
 * A slot goes in the smallest domain (cache, NUMA domain, package) that has
 * room for it, and of equal ones in the fullest, so that others stay whole.
 * Its GPUs come with the cores nearest to them.  None of this ever refuses what
 * the node has room for. */
#pragma once

#include "common/format/jobspec.h"
#include "common/format/rset.h"
#include "common/topology/graph.h"

struct locality;

/* Takes graph.  A node may offer cores and GPUs that are not in it, and those
 * are no nearer to one thing than to another. */
struct locality *locality_create(struct graph *graph);
void locality_destroy(struct locality *locality); /* accepts NULL */

/* Moves the cores and GPUs of that many slots, which must fit, from one to
 * the other. */
void locality_choose(const struct locality *locality,
                     const struct demand *demand, int slots,
                     struct rset_node *from, struct rset_node *to);

/* The size, in cores, of the domain that the next slot would go in; INT_MAX if
 * none has room. */
int locality_span(const struct locality *locality, const struct demand *demand,
                  const struct rset_node *from);
