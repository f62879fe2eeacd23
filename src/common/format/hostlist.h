/* hostlist.h - a list of host names, written like "node[0-3,7]" (RFC 29).
 * Order and repeats are kept. */
#pragma once

#include "common/base/error.h"
#include "common/base/strv.h"

enum { HOSTLIST_MAX = 1 << 20, HOSTLIST_NAME_MAX = 255 };

/* Adds the names to hosts.  On failure some may have been added.  The code is
 * E2BIG if hosts would pass HOSTLIST_MAX. */
int hostlist_decode(struct strv *hosts, const char *text, struct error *err);

/* The caller frees it. */
char *hostlist_encode(char *const *hosts, size_t count);

/* By name, and then by the number that ends it: n2 comes before n10. */
void hostlist_sort(struct strv *hosts);
