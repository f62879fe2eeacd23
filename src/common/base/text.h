/* text.h - strings that come from users.  Results are the caller's to free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/base/blob.h"
#include "common/base/error.h"

static inline bool streq(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Returns what follows the prefix in text, or NULL if it starts otherwise. */
static inline const char *text_after(const char *text, const char *prefix)
{
    size_t size = strlen(prefix);
    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

/* Text after the byte order mark of UTF-8, if it starts with one. */
static inline char *text_skip_bom(const char *text)
{
    return (char *)(text_after(text, "\xef\xbb\xbf") ?: text);
}

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

/* Reads all of text as a decimal number from least to most. */
int text_to_int(const char *text, int64_t least, int64_t most, int64_t *value,
                struct error *err);

/* Reads a number of bytes with an optional suffix: k, K, M, G or T. */
int text_to_size(const char *text, int64_t *bytes, struct error *err);

/* Reads a signal's number, or its name with or without SIG. */
int text_to_signal(const char *text, int *signum, struct error *err);

char *text_replace(const char *text, const char *from, const char *to);

/* Spells out \d, which is all that glibc lacks of the patterns that people
 * write for Python. */
char *text_to_posix_regex(const char *text);

/* As UTF-8 in lower case: a JSON key for a name that may be in any. */
char *text_to_key(const char *text);

/* The one of names, which end with NULL, that word is most likely a typo of.
 * Borrowed; NULL if none is close. */
const char *text_closest(const char *word, const char *const *names);

/* Whether the bytes are UTF-8 with no NUL, which is what JSON can hold. */
bool text_is_utf8(const char *data, size_t size);

/* Text with U+FFFD for each byte that is not UTF-8. */
char *text_to_utf8(const char *text);

/* The same, with '?' for control characters: one line, safe on a terminal. */
char *text_printable(const char *text);

char *text_to_base64(const void *data, size_t size);

/* NULL if the first `size` bytes of text are not base64. */
struct blob *text_from_base64(const char *text, size_t size);
