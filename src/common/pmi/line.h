/* line.h - a PMI message as a list of KEY=VALUE words, in its three forms:
 *
 *     cmd=put key=a value=b c\n                PMI-1 (RFC 13)
 *     mcmd=spawn\nnprocs=2\n...endcmd\n        its spawn request
 *         29cmd=kvs-put;key=a;value=b;;c;      PMI-2: a length, and ;; for ;
 *
 * Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "common/base/error.h"

/* The limits that our server advertises.  Clients differ on whether they count
 * a NUL, so it takes the longer reading, and sends only the shorter. */
enum {
    PMI_KVSNAME_MAX = 64,
    PMI_KEY_MAX = 64,
    PMI_VALUE_MAX = 1024,
};

/* The longest PMI_process_mapping that every MPI survives.  MPICH 4.0 takes a
 * kvsname, a key and 30 more bytes out of the value limit. */
enum { PMI_MAPPING_MAX = PMI_VALUE_MAX - PMI_KVSNAME_MAX - PMI_KEY_MAX - 31 };

/* A longer message is a protocol error, rather than a value to refuse. */
enum { PMI_LINE_MAX = 1 << 20 };

enum { PMI2_HEADER_SIZE = 6, PMI2_BODY_MAX = 999999 };

/* KEY NUL VALUE NUL, over and over, in the text that was parsed. */
struct pmi_line {
    const char *start, *end;
};

struct pmi_word {
    const char *key, *value;
};

/* Each parses text in place.  If a word is not KEY=VALUE, it keeps those before
 * and returns false.
 *
 * PMI-1 has no quoting, so in the first, which takes no newline, "value" and
 * "message" run to the end, and "service", "port" and "msg" to the next key
 * that a name's request or response can have. */
bool pmi_line_parse(struct pmi_line *line, char *text);
bool pmi_line_parse_spawn(struct pmi_line *line, char *text);
bool pmi_line_parse_pmi2(struct pmi_line *line, char *body);

/* The size of the body that follows a PMI-2 header; -1 if it is not one. */
ssize_t pmi_line_pmi2_size(const char header[PMI2_HEADER_SIZE]);

/* Removes the first word.  Returns false if there is none. */
bool pmi_line_shift(struct pmi_line *line, struct pmi_word *word);

/* NULL if the key is not there. */
const char *pmi_line_get(const struct pmi_line *line, const char *key);

/* Fails, naming it, if one of a NULL-terminated list of keys is not there. */
int pmi_line_require(const struct pmi_line *line, const char *const keys[],
                     struct error *err);
