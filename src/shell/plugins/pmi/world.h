/* world.h - the tasks of one step as PMI and PMIx see them: what the two
 * servers have in common. */
#pragma once

#include "common/format/apps.h"
#include "common/message/client.h"
#include "shell/plugin.h"

enum protocol { PROTOCOL_SIMPLE = 1, PROTOCOL_PMIX = 2 };

/* Which tasks count as sharing a node. */
enum clique { CLIQUE_PERSHELL, CLIQUE_SINGLE, CLIQUE_NONE };

struct world {
    struct shell *shell;
    int protocols; /* those that are offered */
    enum clique clique;
    /* If it was spawned: by which task of which world, and with what keys. */
    const char *parent;
    int parent_task;
    json_t *parent_keys;

    struct barriers *barriers;
    bool begun;
    struct client *client; /* NULL until it is needed */
    struct errand *errands;
};

/* A task has begun to use one of the protocols. */
void world_begin(struct world *world);

void world_abort(struct world *world, int rank, int code, const char *message);

/* Sends a request into the instance.  Takes it, and copies context.  Calls back
 * once, now or later, unless the job ends here first. */
void world_call(struct world *world, struct msg *request, response_fn *callback,
                const void *context, size_t context_size);

/* A request to the rendezvous module on a task's behalf.  Takes json. */
struct msg *world_request(const struct world *world, int rank,
                          const char *topic, json_t *json);

/* barrier.c: the collectives of the whole world. */

/* Called for each task as it enters one. */
void barrier_enter(struct world *world, int local_id, enum protocol protocol);

/* All the tasks here have entered it, and there are other shells.  Takes this
 * shell's data, and calls back with that of all. */
typedef void release_fn(void *arg, struct blob *data);
void barrier_exchange(struct world *world, enum protocol protocol,
                      struct blob *data, release_fn *callback, void *arg);

/* spawn.c */

/* Starts a new world for a task.  keys, for its PMI store, may be NULL.  Calls
 * back, now or later, with its name or an error that the user has seen. */
typedef void spawn_fn(void *arg, const char *name, const struct error *err);
void spawn_world(struct world *world, int rank, struct apps *apps,
                 const struct env *keys, spawn_fn *callback, void *arg);
