/* tunnel.h - many connections to a broker through one stream, for flux proxy.
 *
 * Each is a connection of its own at the far end, and has its own credit, so a
 * client that does not read holds up no other.  Both ends send the notices
 *
 *     open    n: the far end connects
 *     data    n; the bytes are the bulk
 *     credit  n, bytes: so many more have been passed on
 *     close   n */
#pragma once

#include <ev.h>
#include <stdbool.h>

/* path is the broker's socket at the far end, and NULL at the near one.  It is
 * borrowed.  `lost` is called when the stream has closed. */
struct tunnel *tunnel_create(struct ev_loop *loop, const char *path,
                             void (*lost)(void *arg), void *arg);

/* Sends what is unsent.  Accepts NULL. */
void tunnel_destroy(struct tunnel *tunnel);

/* Takes the stream, at first and perhaps after each loss. */
void tunnel_attach(struct tunnel *tunnel, int fd);

/* Takes a new client's socket. */
void tunnel_add(struct tunnel *tunnel, int fd);

bool tunnel_is_idle(const struct tunnel *tunnel);
