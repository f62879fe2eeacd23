/* relay.h - carries the bytes between PMIx clients and the server.
 *
 * The tasks are given our address, not the server's, so that the server need
 * not start until one of them connects. */
#pragma once

#include "shell/plugins/pmi/world.h"

struct relay;

/* Takes a client's socket, and adds it to the list.  Once the client has sent
 * its greeting, the server is started and the two are connected. */
void relay_add(struct relay **list, struct world *world, int client);

/* The task has exited: passes on what it sent, and lets the server see it go.
 * Returns false if some process is still connected in its name. */
bool relay_drain(struct relay **list, int rank);

void relay_destroy_all(struct relay **list);

/* A socket that listens on loopback, and its port; or -1. */
int relay_listen(int *port, struct error *err);
