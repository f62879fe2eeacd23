/* lines.h - reads a pipe, and hands on its bytes in chunks cut at line ends.
 *
 * A partial line is held back, so that lines from different pipes do not tear.
 * It goes when it is longer than LINES_MAX_WHOLE, at end of file, or when
 * nothing has followed it for the idle time (a prompt, say). */
#pragma once

#include <ev.h>
#include <stdbool.h>

#include "common/base/buffer.h"

enum { LINES_MAX_WHOLE = 64 << 10 };

/* Long enough for a writer that lost its CPU in mid-line to get it back. */
#define LINES_IDLE_SHARED 0.5
/* For output that nothing else can tear. */
#define LINES_IDLE_ALONE 0.02

/* size is 0 at end of file: the last call, which alone may free the reader. */
typedef void lines_fn(void *arg, const char *data, size_t size);

/* A zeroed one is closed. */
struct lines {
    struct ev_loop *loop; /* NULL once closed */
    ev_io reader;
    ev_timer idle;
    bool widened, wide; /* that the pipe has been tried, and that it worked */
    double last_time;   /* of a read */
    size_t last_size, unbroken;
    struct buffer held;
    lines_fn *callback;
    void *arg;
};

/* Makes a pipe and returns its write end, which the caller closes; or -1 with
 * errno set. */
int lines_open(struct lines *lines, struct ev_loop *loop, double idle_seconds,
               lines_fn *callback, void *arg);

/* The same for an open, non-blocking descriptor, which it takes. */
void lines_start(struct lines *lines, struct ev_loop *loop, int fd,
                 double idle_seconds, lines_fn *callback, void *arg);

/* While it is paused the pipe fills, and the writer blocks. */
void lines_pause(struct lines *lines, bool paused);

/* Hands on what is in the pipe now, paused or not, and then end of file. */
void lines_finish(struct lines *lines);

/* Closes it without a call. */
void lines_close(struct lines *lines);
