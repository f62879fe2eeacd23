/* mustache.h - text with {{tags}} that stand for facts of a running job. */
#pragma once

#include "common/format/rset.h"

/* Within what a template's result is the same, from the widest. */
enum mustache_scope { MUSTACHE_JOB, MUSTACHE_NODE, MUSTACHE_TASK };

struct mustache_facts {
    enum mustache_scope scope; /* tags of a narrower one are not known */
    uint64_t id;
    const char *name;
    int nnodes, ntasks;

    int node_id;
    const struct rset_node *node;
    const struct idset *node_tasks;
    const char *tmpdir;

    int task_id, task_index;
};

/* Fails at the first unknown tag, and names the one that it is most like. */
int mustache_check(const char *text, struct error *err);

/* The narrowest of its known tags'. */
enum mustache_scope mustache_scope(const char *text);

/* Whatever is not a known tag stays as it is.  The caller frees the result. */
char *mustache_render(const char *text, const struct mustache_facts *facts);
