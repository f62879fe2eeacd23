/* dial.h - a stream to a broker's socket, on this host or through ssh.
 *
 * For another host, ssh (or $FLUX_SSH) runs `flux relay` there.  That is
 * $FLUX_SSH_RCMD, or else the flux at this one's path, or the one on PATH. */
#pragma once

#include <sys/types.h>

#include "common/message/uri.h"

/* A zeroed one is no process. */
struct carrier {
    pid_t pid; /* of ssh */
    int fd;
};

/* Returns a socket on which the broker has admitted us.  With `many`, which is
 * only for another host, it carries a tunnel (tunnel.h) and not messages. */
int dial(const struct uri *uri, bool many, struct carrier *carrier,
         struct error *err);

/* Connects without waiting, so that the broker can admit us while we prepare
 * a request.  The next dial uses that socket, or else reports what is wrong. */
void dial_ahead(const char *uri);

/* Once that socket is closed: lets ssh deliver what it has, and ends it. */
void carrier_end(struct carrier *carrier);

/* Only connects: the broker's verdict is the first byte to be read. */
int dial_socket(const char *path, struct error *err);
