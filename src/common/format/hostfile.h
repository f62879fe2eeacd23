/* hostfile.h - a file of host names or hostlists, in order.
 * Blank lines, "#" comments, CRLF and a byte order mark change nothing. */
#pragma once

#include "common/base/error.h"
#include "common/base/strv.h"

/* Adds the names to hosts.  On failure some may have been added. */
int hostfile_load(struct strv *hosts, const char *path, struct error *err);
