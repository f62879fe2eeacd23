/* line.h - the PMI-1 wire protocol (RFC 13): a line of KEY=VALUE words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The limits that our server advertises.  Clients differ on whether they count
 * a NUL, so it takes the longer reading, and sends only the shorter. */
enum {
    PMI_KVSNAME_MAX = 64,
    PMI_KEY_MAX = 64,
    PMI_VALUE_MAX = 1024,
};

/* A longer line is a protocol error, rather than a value to refuse. */
enum { PMI_LINE_MAX = 1 << 20 };

struct pmi_line {
    struct {
        const char *key, *value;
    } words[16];
    size_t count;
};

/* Splits text, which has no newline, in place.  "value" and "message" run to
 * the end of the line, since they may hold spaces.  Returns false if a word is
 * not KEY=VALUE. */
bool pmi_line_parse(struct pmi_line *line, char *text);

/* NULL if the key is not there. */
const char *pmi_line_get(const struct pmi_line *line, const char *key);
