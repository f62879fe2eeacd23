/* program.h - the initial program, which rank 0 runs once the tree is up.
 *
 * It stays in the broker's process group, so that a terminal treats it like any
 * command.  An interactive shell makes its own, and takes the terminal. */
#pragma once

#include <signal.h>

#include "broker/broker.h"

/* A zeroed one is not running. */
struct program {
    pid_t pid;
    bool interactive;
    bool had_terminal; /* we were its foreground group */
    sigset_t missed;   /* those that we had, and had not read, as it started */
    void (*ended)(void *arg, int exit_code);
    void *arg;
};

/* Whether this broker runs one. */
bool program_is_wanted(const struct broker *broker);

/* Whether the command can be started at all, before the work of booting. */
int program_check(const struct broker *broker, struct error *err);

int program_start(struct program *program, struct broker *broker,
                  struct error *err);
void program_signal(const struct program *program, int signum);

/* Whether a signal that went to our process group has done for the program all
 * that program_signal would. */
bool program_has_had(struct program *program, int signum);
