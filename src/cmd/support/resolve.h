/* resolve.h - finds the address of an instance, as flux-uri(1) describes.
 * Each result is the caller's to free, and each function dies if it fails. */
#pragma once

#include "cmd/command.h"

/* With wait, a job that has not yet become an instance is waited for. */
char *resolve_target(const char *target, bool wait);

/* A URI that the client's broker has reported, in a form that works from here.
 * `via` is how the client was connected. */
char *resolve_reported(struct client *client, const char *via, const char *uri);

/* What a listed job has posted as its URI, in the form that the user's
 * environment asks for; NULL if it has posted none. */
char *resolve_posted(const json_t *job);

/* resolve_process.c */

char *resolve_pid(const char *pid);
char *resolve_slurm(const char *job);

/* For a Slurm job that has a broker on this host. */
char *resolve_slurm_here(const char *job);
