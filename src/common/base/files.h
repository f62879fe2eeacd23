/* files.h - files and folders. */
#pragma once

#include <stdbool.h>
#include <time.h>

#include "common/base/error.h"

/* Removes path and all below it, without following links or leaving its file
 * system.  What cannot be removed stays. */
void files_remove_tree(const char *path);

/* The same for each path that matches a glob. */
void files_remove_matches(const char *pattern);

/* Makes a private folder under $TMPDIR or /tmp, and returns its absolute
 * path, which the caller frees. */
char *files_make_temp_dir(struct error *err);

/* Makes a private folder unless it exists, and returns its absolute path,
 * which the caller frees. */
char *files_ensure_dir(const char *path, struct error *err);

/* The same, with any folders above it, and so that they outlast a power cut. */
char *files_ensure_lasting_dir(const char *path, struct error *err);

/* Opens a file to read and write, and makes it a private one if it is missing.
 * Returns what open(2) does. */
int files_open_private(const char *path);

/* Puts a file's bytes, or a folder's names, on the disk. */
int files_sync(const char *path, struct error *err);

/* A file's times move in ticks, on some file systems of whole seconds.  Until
 * the tick of its last change is over, another change might not show. */
bool files_time_is_settled(struct timespec changed);
