/* signals.h - signals as events on a loop.
 *
 * They are blocked and read from a descriptor, so there are no handlers, and
 * nothing for a child to inherit but a mask, which process_spawn clears. */
#pragma once

#include <ev.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/base/error.h"

/* from_terminal: the kernel sent it to the whole foreground process group. */
typedef void signal_fn(void *arg, int signum, bool from_terminal);

struct signals {
    ev_io reader;
    signal_fn *callback;
    void *arg;
    pid_t sender; /* during the callback; 0 for the kernel */
};

/* Each list of signals ends with 0.  This one has those that a process passes
 * on to the program that it runs. */
extern const int signals_passed_on[];

void signals_block(const int *signums);

/* Blocks the signals, and returns a descriptor that is readable while one is
 * pending; or -1. */
int signals_open(const int *signums, struct error *err);

int signals_start(struct signals *signals, struct ev_loop *loop,
                  const int *signums, signal_fn *callback, void *arg,
                  struct error *err);

/* They stay blocked.  Accepts a zeroed one. */
void signals_stop(struct signals *signals, struct ev_loop *loop);

/* Unblocks every signal and gives it its default action. */
void signals_reset(void);
