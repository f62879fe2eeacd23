/* handover.h - gives a PMI connection to another process of the same user, on
 * the same host.
 *
 * They meet at a name in the abstract namespace, which needs no shared folder.
 * Anyone may use such a name, so each checks the other's userid. */
#pragma once

#include "common/base/error.h"

/* Each returns a socket, or -1.  err->code is ECONNREFUSED if nobody listens
 * yet, and EPERM if the peer is somebody else. */
int handover_listen(const char *name, struct error *err);
int handover_accept(int listener, struct error *err);
int handover_connect(const char *name, struct error *err);

int handover_send(int socket, int fd, struct error *err);

/* Returns the descriptor, or -1. */
int handover_receive(int socket, struct error *err);
