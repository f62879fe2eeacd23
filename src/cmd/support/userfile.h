/* userfile.h - reads the files that options name. */
#pragma once

#include "common/base/json.h"
#include "common/base/strv.h"

/* "-" is standard input, and "~/" the home folder.  A pipe gives the same
 * bytes each time, since every job of an ensemble may ask for it. */
struct blob *userfile_read(const char *path, struct error *err);

/* The same without a byte order mark, and only if it has no NUL.  The caller
 * frees it. */
char *userfile_read_text(const char *path, struct error *err);

/* Adds every line, empty ones too, without its LF or CR LF. */
int userfile_read_lines(const char *path, struct strv *lines,
                        struct error *err);

/* For messages. */
const char *userfile_name(const char *path);
