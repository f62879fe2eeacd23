/* haven.h - where a warm shell that may outlive its broker is found.
 *
 * It is an abstract socket, named for the user, the instance and the rank.  So
 * it needs no folder on the node, and goes when the shell does.  Anyone can
 * reach such a socket or take its name, so each end checks the other's uid. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

/* Each returns a descriptor, or -1. */
int haven_listen(const char *instance, int rank, struct error *err);
int haven_accept(int listener);
int haven_connect(const char *instance, int rank);

/* The process at the other end; 0 unless it is our own user's. */
pid_t haven_peer(int fd);
