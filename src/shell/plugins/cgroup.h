/* cgroup.h - a cgroup (version 2) of a job's own, to limit its memory.
 *
 * Only a cgroup that is delegated to the instance is touched: one that is
 * marked as systemd marks that of a unit with Delegate=yes, and whose command
 * is flux.  One that has processes cannot limit its children, so the first job
 * moves those to a child named "flux". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

struct cgroup;

/* Makes one beside this process's.  NULL, saying why, if there can be none. */
struct cgroup *cgroup_create(const char *name, struct error *err);

/* Leaves it, and removes it if it is empty.  Accepts NULL. */
void cgroup_destroy(struct cgroup *cgroup);

const char *cgroup_path(const struct cgroup *cgroup);

/* This process is inside between these two, and what it starts meanwhile stays
 * there.  The limit comes only then, so that it never falls on this process. */
int cgroup_enter(struct cgroup *cgroup, struct error *err);
int cgroup_seal(struct cgroup *cgroup, int64_t bytes, struct error *err);

/* Whether the kernel has killed its processes for going over the limit. */
bool cgroup_ran_out(const struct cgroup *cgroup);
