/* output.h - a job's output as a sequence of records, in messages and on disk.
 *
 * A record is a header and then raw bytes.  The header is big-endian:
 *
 *     size     4 bytes  of the data that follows
 *     source   4        the task's rank; for the log, the shell's
 *     stream   1        1: stdout, 2: stderr, 3: the shell's log, 4: a redirect
 *     level    1        for the log, a syslog level; for stdout, 1 if it is
 *                       from a terminal that is shown but not captured
 *     time     8        microseconds since the epoch
 *
 * A redirect says that a stream goes to a file.  Its level is that stream, its
 * source the number of tasks, and its data the path.
 *
 * Shells write the records and clients read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buffer.h"
#include "common/base/json.h"

enum output_stream {
    OUTPUT_STDOUT = 1,
    OUTPUT_STDERR,
    OUTPUT_LOG,
    OUTPUT_REDIRECT
};
enum { OUTPUT_UNCAPTURED = 1 };

struct output_record {
    enum output_stream stream;
    int source, level;
    double timestamp;
    const char *data;
    size_t size;
};

struct blob *output_record_encode(const struct output_record *record);

/* Reads the record that starts at data, borrowing its bytes.  Returns its
 * whole size, or 0 if it is not all there yet. */
size_t output_record_decode(struct output_record *record, const char *data,
                            size_t size);

/* "stdout" or "stderr". */
const char *output_stream_name(enum output_stream stream);

/* The line, with its newline, that tells a person of a log or redirect record.
 * The caller frees it. */
char *output_record_describe(const struct output_record *record);

/* The tasks of a redirect: "0", or "[0-3]".  The caller frees it. */
char *output_redirect_tasks(const struct output_record *record);

/* Appends the bytes with "LABEL: " at the start of each line, except that of
 * the first if it continues one. */
void output_label(struct buffer *text, const char *label, bool continues,
                  const char *data, size_t size);

/* Reads the shell option output.limit: a number of bytes, or a size as text. */
int output_limit_decode(const json_t *option, int64_t *bytes,
                        struct error *err);
