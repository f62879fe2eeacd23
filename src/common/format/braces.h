/* braces.h - the substitutions of ensembles, like "{cc}" and "{0./%:>8}".
 *
 * A field is {NAME} or {NAME:LAYOUT}, where LAYOUT is [[FILL]ALIGN][0][WIDTH]
 * and perhaps d or s, as in Python.  Other braces belong to the user's shell or
 * awk, or to a {{template}}, and stay as they are. */
#pragma once

#include <stddef.h>

/* Each returns text that the caller frees. */

/* "{cc}" becomes the number. */
char *braces_expand_cc(const char *text, int cc);

/* One combination of the inputs of bulksubmit. */
struct braces_inputs {
    const char *const *items;
    size_t count;
    int sequence; /* from 0 */
};

/* "{N}" becomes an input, "{}" the next one, and "{seq}" and "{seq1}" the
 * sequence number.  After an input, ".%" drops its extension, "./" its folder,
 * "./%" both, and ".//" all but its folder. */
char *braces_expand_inputs(const char *text,
                           const struct braces_inputs *inputs);
