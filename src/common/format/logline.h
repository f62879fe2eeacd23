/* logline.h - an entry of a broker's log, as an RFC 5424 syslog line. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

struct logline {
    int level;
    char time[32], rank[16], source[48];
    const char *text; /* borrowed */
};

/* By its syslog name, in any case; -1 if there is none. */
int logline_find_level(const char *name);

/* Fills in all but the level and the text. */
void logline_stamp(struct logline *entry, double timestamp, uint32_t rank,
                   const char *source);

int logline_decode(struct logline *entry, const char *line, struct error *err);

/* The caller frees each.  The second is for people, and safe on a terminal. */
char *logline_encode(const struct logline *entry);
char *logline_describe(const struct logline *entry);
