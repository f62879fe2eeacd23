/* hostfile.h - hosts in order, as Open MPI's and hydra's users write them.
 *
 *     node0                      a name, an address, or user@either
 *     node[1-4],node7            a hostlist
 *     node5 slots=4 max_slots=8  Open MPI's form; keys are in any case
 *     node6:4                    hydra's; an IPv6 address is then [::1]:4
 *
 * A mention with slots=0 is left out.
 * Blank lines, "#" comments, CRLF and a byte order mark change nothing. */
#pragma once

#include "common/base/error.h"
#include "common/base/strv.h"

enum { HOSTFILE_MAX_SLOTS = 1 << 20 };

struct hostfile_entry {
    char *name;    /* what ssh is given, so with any "user@" */
    int slots;     /* 0 if not given */
    int max_slots; /* 0 if not given */
};

/* One entry a mention.  A zeroed one is empty and valid. */
struct hostfile {
    struct hostfile_entry *entries;
    size_t count;
};

void hostfile_clear(struct hostfile *hosts);
#define auto_hostfile hostfile_clear

/* Each adds entries: those of a file, or of a list like "a:5,b:5,n[0-3]".
 * Naming no host is an error.  On failure some may have been added. */
int hostfile_read(struct hostfile *hosts, const char *path, struct error *err);
int hostfile_read_list(struct hostfile *hosts, const char *list,
                       struct error *err);

/* Leaves each host once, at its first place, whatever its letter case.  One
 * that was there more than once has the sum of its slots, where a mention
 * without any counts 1.  So only a lone, bare mention is left with 0. */
void hostfile_merge(struct hostfile *hosts);

/* Adds the file's names to a list, each as often as it has slots. */
int hostfile_load(struct strv *names, const char *path, struct error *err);
