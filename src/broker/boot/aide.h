/* aide.h - a program that helps a broker to start.  What it prints is kept, to
 * be read as its answer or given as the reason for a failure. */
#pragma once

#include "common/base/process.h"

/* A zeroed one is not running, and has said nothing. */
struct aide {
    pid_t pid;  /* whoever else reaps it must clear this */
    int exited; /* a descriptor that is readable once it has */
    int output;
};

/* It gets SIGTERM if we die.  input is a descriptor, or -1 for none. */
int aide_start(struct aide *aide, char *const *argv, const struct env *env,
               int input, struct error *err);

/* Waits until it has exited, or cancel_fd is readable. */
void aide_await(const struct aide *aide, int cancel_fd);

/* Adds the first few lines that it has printed. */
void aide_read(const struct aide *aide, struct strv *lines);

/* Ends it, if it is running, and leaves a zeroed one. */
void aide_clear(struct aide *aide);
