/* archive.h - what the subcommands of `flux archive` share.
 *
 * This is a stored format.  The key archive.NAME has a line of JSON for each
 * `create`, {"part": PART, "chunks": N}, and the keys archive.NAME_blobs.PART.0
 * to N - 1 hold that part's pax archive.  The line is written last, so a reader
 * finds all of a part or none.  A dot in NAME is written %2E.
 *
 * The helper flux-archiver makes and reads the pax archives, through a pipe. */
#pragma once

#include "cmd/support/keystore.h"
#include "common/base/strv.h"

extern const struct command archive_create_command, archive_remove_command,
    archive_list_command, archive_extract_command, archive_stage_command;

enum {
    ARCHIVE_OWN_NAMESPACE = FLAG_LONG_ONLY,
    ARCHIVE_OVERWRITE,
    ARCHIVE_OTHER_FLAGS, /* the first key that a subcommand may use */
};

/* --name and --no-force-primary; and --directory, --verbose and --overwrite. */
extern const struct flag archive_name_flags[], archive_file_flags[];

struct archive {
    struct keystore store;
    const char *name, *directory;
    bool verbose, overwrite;
};

/* The archive "main", in the primary namespace. */
struct archive archive_default(struct cli *cli);

/* Like cli_next, but it deals with the options above itself. */
int archive_next(struct archive *archive);

/* archive.NAME, followed by this.  The caller frees it. */
char *archive_key(const struct archive *archive, const char *format, ...)
    PRINTF(2);

/* The lines of archive.NAME, as a list.  NULL if there is no such archive and
 * the lookup's flags do not wait for it; any other failure dies. */
json_t *archive_parts(const struct archive *archive, int flags);

/* The helper, running. */
struct archiver {
    pid_t pid;
    int fd; /* its output if the mode is "-c", and otherwise its input */
};

/* Starts it in archive's directory, or dies.  operands may be NULL. */
struct archiver archiver_start(const struct archive *archive, const char *mode,
                               char *const *operands);

/* Waits for its end, and returns whether that was good.  If it was not, the
 * user has been told why. */
bool archiver_finish(struct archiver *archiver);

/* Ends it before it can complain of the pipe. */
void archiver_abort(struct archiver *archiver);
