/* kvs.h - what the parts of the kvs module share.
 *
 * There is one copy of the keys, in rank 0's memory, and every request goes
 * there.  So whoever has had a commit's reply finds it from any rank. */
#pragma once

#include <uthash.h>

#include "broker/module.h"
#include "modules/kvs/keys.h"

enum { RECENT_MAX = 1024 };

struct version {
    struct item *root;
    int sequence;
};

/* A namespace. */
struct space {
    char *name;
    int owner;
    struct version shown; /* to readers */
    struct version tip;   /* with the commits that wait for the store */
    UT_hash_handle hh;
};

/* A commit that has been applied to its namespace's tip. */
struct commit {
    struct msg *request;
    struct space *space;
    struct version result;
    size_t dropped; /* as in struct draft */
    struct commit *prev, *next;
};

struct kvs {
    struct module *module;
    struct registry registry;
    struct space *spaces, *primary;
    int64_t weight, limit; /* of all the tips */
    struct keeper *keeper; /* NULL if there is no statedir */
    struct watch *watches;
    struct barrier *barriers;

    /* Roots that were replaced, kept so that references to them hold. */
    struct recent {
        struct item *root;
        size_t cost;
    } recent[RECENT_MAX];
    size_t oldest, nrecent, recent_cost;
};

/* kvs.c */

/* NULL if there is none; the code is then ENOTSUP, as Flux's clients expect. */
struct space *kvs_find_space(struct kvs *kvs, const char *name,
                             struct error *err);

/* {"rootref", "rootseq"} */
json_t *kvs_describe(struct kvs *kvs, const struct version *version);

/* Takes version's root. */
void kvs_set_tip(struct kvs *kvs, struct space *space, struct version version);

/* Fails if this much more weight would pass the limit. */
int kvs_check_room(const struct kvs *kvs, int64_t growth, struct error *err);

/* commit.c */

extern const struct handler kvs_commit_handlers[];

/* Each answers the commit and frees it.  The first shows it to readers. */
void commit_finish(struct kvs *kvs, struct commit *commit);
void commit_fail(struct kvs *kvs, struct commit *commit,
                 const struct error *why);

void kvs_forget_recent(struct kvs *kvs);

/* lookup.c */

extern const struct handler kvs_lookup_handlers[];

/* Tells those who wait or watch of whatever has changed. */
void kvs_review_watches(struct kvs *kvs);

/* barrier.c */

extern const struct handler kvs_barrier_handlers[];

/* keeper.c */

/* Starts to read the primary namespace from the store. */
struct keeper *keeper_create(struct kvs *kvs);
void keeper_destroy(struct keeper *keeper); /* accepts NULL */

bool keeper_has_loaded(const struct keeper *keeper);
bool keeper_is_idle(const struct keeper *keeper);

/* Fails while too much is waiting. */
int keeper_check_room(const struct keeper *keeper, struct error *err);

/* Takes a commit to the primary namespace, and finishes it once it is stored.
 * `changed` is its draft's. */
void keeper_add(struct keeper *keeper, struct commit *commit, json_t *changed);
