/* feeder.h - reads our standard input, one piece each time it is asked.
 *
 * A terminal is read only while we are in its foreground, so that a command run
 * with "&" is neither stopped nor steals the shell's input. */
#pragma once

#include <ev.h>
#include <stdbool.h>
#include <stddef.h>

/* size is 0 at end of file. */
typedef void feeder_fn(void *arg, const char *data, size_t size);

struct feeder {
    struct ev_loop *loop;
    ev_io reader;
    ev_timer recheck;
    feeder_fn *callback;
    void *arg;
    bool failed; /* some of the input did not get through */
};

void feeder_init(struct feeder *feeder, struct ev_loop *loop,
                 feeder_fn *callback, void *arg);
void feeder_ask(struct feeder *feeder);
void feeder_stop(struct feeder *feeder);

enum { FEEDER_PIECE_BYTES = 128 << 10 };
