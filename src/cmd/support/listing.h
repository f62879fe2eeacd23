/* listing.h - a table whose format the user may choose, or name. */
#pragma once

#include "cmd/command.h"
#include "cmd/support/table.h"

/* -o and -n */
extern const struct flag listing_flags[];

struct named_format {
    const char *name, *description, *format;
};

struct listing {
    const struct column *columns;
    const struct named_format *formats; /* "default" first; ends zeroed */
    const char *variable;               /* that may name another default */
    const char *file;    /* the user's own are in flux-FILE.toml, */
    const char *section; /* under this table, or at the top if it is NULL */
    const char *format;  /* the user's, or NULL */
    bool no_header;
};

/* Takes the option that cli_next has returned, if it is of listing_flags. */
bool listing_take_flag(struct listing *listing, const struct cli *cli, int key);

/* Returns a table that the caller owns, or dies.  For the formats "help" and
 * "get-config=NAME", it prints the answer and returns NULL. */
struct table *listing_open(const struct listing *listing);
