/* manual.h - which manual pages there are, and the examples in them.
 *
 * Both are taken from doc/man when `flux` is built, so they are known even
 * where the pages are not installed.  A page is named as its file is:
 * "flux-run.1". Pages are borrowed from static storage. */
#pragma once

#include "cmd/command.h"
#include "common/base/strv.h"

/* The pages that are not about a command, like "shell-io".  The caller clears
 * the result. */
struct strv manual_topics(void);

/* The page with this name, whose section may be left off; or NULL. */
const char *manual_find(const char *name);

/* The command's own page, or else that of the command that it is part of. */
const char *manual_page_of(const struct cli *cli);

/* Prints the first few examples in that page that use the command. */
void manual_print_examples(const struct cli *cli);
