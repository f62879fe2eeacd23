/* script.h - a batch script, as the kernel of a node can run it. */
#pragma once

#include "common/base/blob.h"

/* Reads the file, or standard input for "-", or dies.  What a Windows editor
 * adds is taken off: a byte order mark, and each line's CR if the first line
 * has one.  All other bytes stay. */
struct blob *script_read(const char *path);

/* Dies unless it starts with "#!". */
void script_check(const struct blob *script, const char *path);

/* The commands as a script for /bin/sh. */
struct blob *script_wrap(const struct blob *commands);
