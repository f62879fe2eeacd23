/* hosts.h - which hosts a line names for each program, and with what slots.
 *
 * A hostfile holds for its program and those after it, and so does --host while
 * there is no hostfile.  Where there is one, --host narrows it. */
#pragma once

#include "cmd/mpirun/line.h"
#include "common/format/hostfile.h"

/* Consecutive programs that share their hosts. */
struct group {
    size_t first, count; /* of the line's segments */
    /* As they were listed.  If there is none, it has all that there are. */
    struct hostfile mentions;
    /* The same, once each.  One with no slots has as many as cores. */
    struct hostfile hosts;
    bool own_slots; /* which the tasks of earlier groups have not used up */
};

/* A zeroed one is empty and valid. */
struct groups {
    struct group *items;
    size_t count;
};

void groups_clear(struct groups *groups);

/* Reads the line's hostfiles, or dies.  Where it names no host, a program gets
 * the fallback, or else the hosts in the policy's places. */
void groups_read(struct groups *groups, const struct line *line,
                 const struct hostfile *fallback, json_t *policy);

/* Adds each host that any group has to a list, once. */
void groups_list_hosts(const struct groups *groups, struct strv *names);

/* Equal for two spellings of a host, in any case and for any user; and for all
 * the names of this host.  The caller frees it. */
char *host_key(const char *name);

/* The name after any "user@". */
const char *host_without_user(const char *name);
