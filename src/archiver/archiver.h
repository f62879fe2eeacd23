/* archiver.h - turns files into a stream of pax archives, and back.
 *
 * It is a program of its own so that only `flux archive` pays for loading
 * libarchive.  Names are bytes, in no particular encoding. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <stdbool.h>

#include "common/base/error.h"

DEFINE_AUTO(archive, struct archive *, archive_free)
DEFINE_AUTO(entry, struct archive_entry *, archive_entry_free)

struct request {
    bool verbose, long_form, overwrite;
    char **operands; /* ends with NULL */
};

/* Writes the operands, with all below them, to standard output. */
int pack(const struct request *request, struct error *err);

/* Both read standard input, and take a pattern or nothing as their operand. */
int list(const struct request *request, struct error *err);
int unpack(const struct request *request, struct error *err);

/* Returns -1, with the archive's last error as the reason for failing to do
 * something to path. */
int fail_archive(struct error *err, const char *verb, const char *path,
                 struct archive *archive);

/* One line, safe on a terminal. */
void print_path(FILE *out, const char *path);
