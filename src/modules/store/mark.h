/* mark.h - a small file beside the store that says how far that has come.
 *
 * SQLite takes a log that is damaged, cut short or missing for one that simply
 * ends there, and drops the commits that follow without a word.  So the store
 * has a number, its progress, and such a loss shows as progress below the mark.
 * A commit raises it by the rows that it adds to the inbox, which takes no
 * further page, or else by one.
 *
 * The mark is written after the commit and never synced: it may be behind, or
 * unreadable, but it is never ahead. */
#pragma once

#include <stdint.h>

#define MARK_SUFFIX "-mark"

/* 0 if there is none. */
int64_t mark_read(const char *store_path);

/* Returns a descriptor for mark_write, which accepts the -1 of a failure. */
int mark_open(const char *store_path);
void mark_write(int fd, int64_t progress);
