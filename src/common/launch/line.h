/* line.h - JSON objects between a broker and whoever started it.
 *
 * Each is on a line of its own, behind a marker, since a login shell may print
 * things too.  What has no marker is skipped. */
#pragma once

#include <ev.h>

#include "common/base/buffer.h"
#include "common/base/json.h"

/* The message is borrowed.  It is NULL at the end, which is the last call. */
typedef void launch_line_fn(void *arg, json_t *message);

/* A zeroed one is closed. */
struct launch_line {
    struct ev_loop *loop; /* NULL once closed */
    ev_io reader, writer;
    struct buffer in, out;
    launch_line_fn *callback;
    void *arg;
};

/* Takes the descriptors, which may be the same.  SIGPIPE must be blocked. */
void launch_line_open(struct launch_line *line, struct ev_loop *loop, int in,
                      int out, launch_line_fn *callback, void *arg);

/* Each does nothing to a closed line.  The first takes the message. */
void launch_line_send(struct launch_line *line, json_t *message);
void launch_line_send_text(struct launch_line *line, const char *text);

/* Delivers all that has arrived. */
void launch_line_drain(struct launch_line *line);

/* Sends end of file, on a socket, and goes on listening. */
void launch_line_hang_up(struct launch_line *line);

/* Closes it without a call.  The callback may do this. */
void launch_line_close(struct launch_line *line);
