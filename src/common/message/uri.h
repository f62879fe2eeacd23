/* uri.h - the address of a broker, in one of two forms:
 *
 *     local://PATH
 *     ssh://[USER@]HOST[:PORT]PATH
 *
 * The path is all the rest, as it stands: nothing in it is escaped. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

/* A zeroed one is empty and valid. */
struct uri {
    char *authority;          /* [USER@]HOST[:PORT]; NULL for local:// */
    char *user, *host, *port; /* each may be NULL */
    char *path;
};

void uri_clear(struct uri *uri);
#define auto_uri uri_clear

/* Fills an empty one.  On failure it must still be cleared. */
int uri_decode(struct uri *uri, const char *text, struct error *err);

/* Whether it has either scheme, however bad the rest is. */
bool uri_is_native(const char *text);

/* Whether the socket is on this host, and needs no other login. */
bool uri_is_here(const struct uri *uri);

/* Each returns the URI in that form, or as it is if it is malformed.  The
 * caller frees it.  authority says where a local one is; NULL for this host. */
char *uri_to_local(const char *text);
char *uri_to_remote(const char *text, const char *authority);

/* The local form if FLUX_URI_RESOLVE_LOCAL is set, and otherwise a copy. */
char *uri_to_preferred(const char *text);
