/* warm.h - the broker's end of its node's warm shell.
 *
 * What the shell sends goes to the router as if from this module, and what it
 * prints goes to the log.  If it dies, the next job gets a new one. */
#pragma once

#include "broker/module.h"

struct warm;

/* died is called when the shell has gone without being asked to. */
struct warm *warm_create(struct module *module,
                         void (*died)(void *arg, const char *how), void *arg);
void warm_destroy(struct warm *warm); /* accepts NULL */

/* Does nothing if it is running. */
int warm_start(struct warm *warm, struct error *err);

/* Gives it, and every later one, the node's graph.  No job may go before. */
void warm_set_graph(struct warm *warm, json_t *graph);

/* Passes an exec.sync on.  If that names an instance of which a shell has been
 * left on this node, that one is first taken over in place of ours. */
void warm_sync(struct warm *warm, struct msg *sync);

/* Dropped if it is not running. */
void warm_send(struct warm *warm, struct msg *msg);

/* Has it kill its jobs and exit, unless it may wait for another broker.
 * Returns true once it has. */
bool warm_stop(struct warm *warm);
