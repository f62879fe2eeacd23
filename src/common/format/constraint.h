/* constraint.h - which nodes a job may have: as JSON (RFC 31), and as people
 * write it, like "ssd and not host:n[0-3]" (RFC 35).
 *
 * Wherever a constraint is taken, NULL is one that every node meets. */
#pragma once

#include "common/format/rset.h"

/* Returns JSON that constraint_check accepts.  A bare word is a property. */
json_t *constraint_parse(const char *text, struct error *err);

/* Fails if one has more than this many values and ranges of ranks, or more
 * hosts than a hostlist may, in all.  It takes any operators, and any JSON. */
enum { CONSTRAINT_MAX_TERMS = 1 << 16 };
int constraint_check_size(const json_t *constraint, struct error *err);

/* That, and all else. */
int constraint_check(const json_t *constraint, struct error *err);

/* The rest take constraints that have been checked. */

/* Fills an empty set with the ranks of those nodes that meet it. */
void constraint_select(const json_t *constraint, const struct rset *nodes,
                       struct idset *ranks);

/* As people write it.  The caller frees it. */
char *constraint_describe(const json_t *constraint);

/* A new one that requires both, or NULL if both are. */
json_t *constraint_join(json_t *a, json_t *b);

/* The reverse: a new one, or NULL, that is `joined` without b if that was the
 * last to join it, and otherwise equals it. */
json_t *constraint_unjoin(json_t *joined, json_t *b);
