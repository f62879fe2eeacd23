/* idset.h - a set of small whole numbers, written like "1-3,5" (RFC 22).
 * It is kept as sorted ranges, so its size follows its text, not its count. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/json.h"

enum { IDSET_MAX = INT32_MAX - 1, IDSET_NONE = -1 };

struct idset_range {
    int first, last;
};

/* A zeroed one is empty and valid. */
struct idset {
    struct idset_range *ranges; /* ascending, and never touching */
    size_t size;
};

void idset_clear(struct idset *set);
#define auto_idset idset_clear

/* Replaces the contents of set.  On failure it is left empty. */
int idset_decode(struct idset *set, const char *text, struct error *err);
char *idset_encode(const struct idset *set);
json_t *idset_to_json(const struct idset *set);

void idset_add(struct idset *set, int id);
void idset_add_range(struct idset *set, int first, int last);
void idset_remove(struct idset *set, int id);

/* Each changes set, which must not be other. */
void idset_assign(struct idset *set, const struct idset *other);
void idset_unite(struct idset *set, const struct idset *other);
void idset_subtract(struct idset *set, const struct idset *other);
void idset_intersect(struct idset *set, const struct idset *other);

bool idset_has(const struct idset *set, int id);
bool idset_equal(const struct idset *a, const struct idset *b);
int idset_count(const struct idset *set);

static inline bool idset_empty(const struct idset *set)
{
    return set->size == 0;
}

/* How many members are below id. */
int idset_index(const struct idset *set, int id);

/* The least member above id, or IDSET_NONE; from IDSET_NONE, the first. */
int idset_next(const struct idset *set, int id);

/* The same, and idset_count, for the members that two sets share. */
int idset_next_common(const struct idset *a, const struct idset *b, int id);
int idset_count_common(const struct idset *a, const struct idset *b);

/* The end of the range, or of the gap between two, that id is in. */
int idset_last_alike(const struct idset *set, int id);

/* The body may change the set. */
#define IDSET_FOREACH(id, set)                                                 \
    for (int id = IDSET_NONE; (id = idset_next(set, id)) != IDSET_NONE;)
