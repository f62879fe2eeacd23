/* caller.h - who is at the other end of a loopback connection.
 *
 * Any user of the host can reach the port, and over TCP libpmix takes a
 * client's word for its uid.  A client can spawn, so we ask the kernel. */
#pragma once

#include <stdbool.h>

/* Whether a live socket of another user, or nothing any more, is behind this
 * client of the listener.  False if the kernel tells nobody (no tcp_diag). */
bool caller_is_stranger(int listener, int client);
