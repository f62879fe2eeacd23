/* tether.h - the warm shell's connection to its broker, and to the next one.
 *
 * With a statedir the shell listens for a successor.  It outlives the broker of
 * rank 0, and any other that says shell.stay as it goes, for the grace period.
 * A successor says where it lives, with
 *
 *     shell.move  cleanup; the bulk is its URI and its rundir, each with a NUL
 *
 * Running jobs keep the folder that they have, and their URI leads on to the
 * new one. */
#pragma once

#include "shell/shell.h"

struct tether;

struct tether_ops {
    void (*order)(void *arg, struct msg *order);
    void (*moved)(void *arg); /* to a new broker; the node has changed */
    void (*ended)(void *arg); /* the shell is to end its jobs, and exit */
};

/* Takes fd.  cleanup is the broker's rundir-cleanup. */
struct tether *tether_create(struct ev_loop *loop, struct node *node, int fd,
                             bool cleanup, const struct tether_ops *ops,
                             void *arg);

/* Dropped if there is no broker. */
void tether_send(struct tether *tether, struct msg *msg);

/* Whether the broker and what launched it are both stopped, as by Ctrl-Z. */
bool tether_is_suspended(const struct tether *tether);

/* Removes the folders that brokers have left to us. */
void tether_clean_up(struct tether *tether);

/* The node's URI and rundir may go with it. */
void tether_destroy(struct tether *tether);
