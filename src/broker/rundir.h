/* rundir.h - the private folder for a broker's sockets and scratch files.
 * Brokers of one host may share one, so each name in it has the rank. */
#pragma once

#include "broker/broker.h"

/* Uses the attribute "rundir", or makes a folder and sets that. */
struct rundir *rundir_create(struct broker *broker, struct error *err);

/* Removes the folder if "rundir-cleanup" says so.  Accepts NULL. */
void rundir_destroy(struct rundir *rundir);

/* For a broker that could not start: others that share the folder may still be
 * starting, so it stays.  Accepts NULL. */
void rundir_leave_to_others(struct rundir *rundir);

/* "SCHEME://FOLDER/NAME-RANK", where the path always fits a socket address.
 * The caller frees it. */
char *rundir_uri(const struct rundir *rundir, const char *scheme,
                 const char *name, uint32_t rank);
