/* added_file.h - files that travel in a jobspec (RFC 37), for --add-file. */
#pragma once

#include "common/base/json.h"

/* Adds one to attributes.system.files.  text is [NAME[:PERMS]=]PATH, or has
 * lines of content in place of the PATH. */
int added_file_put(json_t *files, const char *text, struct error *err);

/* One entry for it, which holds any bytes. */
json_t *added_file_encode(const struct blob *bytes, int permissions);
