/* children.h - reaps this process's children, on a loop.  One to a process.
 *
 * The process becomes a subreaper, so its orphaned descendants become its
 * children too.  Any child that nobody watches is a stray. */
#pragma once

#include <ev.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "common/base/error.h"

struct children;

struct children *children_create(struct ev_loop *loop, struct error *err);
void children_destroy(struct children *children); /* accepts NULL */

/* Calls back once, when pid has been reaped. */
typedef void child_fn(void *arg, int wait_status);
void children_watch(struct children *children, pid_t pid, child_fn *callback,
                    void *arg);
void children_unwatch(struct children *children, pid_t pid);

/* Blocks for up to that long, and reaps whatever ends first.  The loop does not
 * turn meanwhile. */
void children_await(struct children *children, int milliseconds);

/* Calls back whenever strays have been reaped. */
void children_watch_strays(struct children *children,
                           void (*callback)(void *arg), void *arg);

/* Calls back first for any child that is reaped, with what it used, together
 * with the descendants that it waited for. */
typedef void usage_fn(void *arg, const struct rusage *usage);
void children_watch_usage(struct children *children, usage_fn *callback,
                          void *arg);

/* Returns for how many of the strays visit returned true. */
size_t children_visit_strays(struct children *children,
                             bool (*visit)(void *arg, pid_t pid), void *arg);

/* Signals every stray, and returns how many there are.  Their own children
 * become strays as they die, so repeat until it returns 0. */
size_t children_signal_strays(struct children *children, int signum);

/* For a process about to exit: gives the strays a moment to finish, as a `tee`
 * behind a redirection must, then ends them.  Blocks for 3 seconds at most. */
void children_end_strays(struct children *children);
