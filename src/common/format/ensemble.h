/* ensemble.h - one jobspec that stands for many numbered copies.
 *
 * A copy has its number for "{cc}" in the arguments, and in FLUX_JOB_CC.  The
 * optional attributes.system.ensemble, which no copy has, says more:
 *
 *     "vary": [[KEY, ...], ...]   paths, from attributes, to strings with {cc}
 *     "blind": true               FLUX_JOB_CC is not set */
#pragma once

#include "common/format/jobspec.h"

void ensemble_make_blind(json_t *jobspec);

/* Finds how a copy's attributes differ from the model's, which has "{cc}" in
 * them, and notes that in the model.  If the model cannot stand for the copy,
 * returns false and leaves it as it was. */
bool ensemble_note_variation(json_t *model, json_t *copy, int cc);

/* Whether a copy needs more than jobspec_apply_cc. */
bool ensemble_has_notes(const struct jobspec *jobspec);

/* Makes a copy's attributes its own, where the caller has a deep copy. */
void ensemble_expand(json_t *attributes, int cc);

bool ensemble_is_blind(const struct jobspec *jobspec);

/* A copy's string at "a.b" in attributes.system, or NULL if it has none.  The
 * caller frees it. */
char *ensemble_string(const struct jobspec *jobspec, const char *path, int cc);
