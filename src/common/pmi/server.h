/* server.h - a PMI-1 and PMI-2 server for the processes of one node, on a loop.
 *
 * Gets are answered from a local copy of the key-value store.  At a barrier the
 * owner exchanges what was put here for what was put everywhere. */
#pragma once

#include <ev.h>

#include "common/base/blob.h"
#include "common/base/env.h"
#include "common/base/error.h"
#include "common/pmi/spawn.h"

struct pmi_server;

/* All but abort and broken may be NULL.  local_index is the order of
 * pmi_server_connect.  None may destroy the server. */
struct pmi_server_ops {
    /* All local clients wait; answer with pmi_server_release.  Takes puts.
     * NULL if there is no other server. */
    void (*barrier)(void *arg, struct blob *puts);
    /* message may be NULL. */
    void (*abort)(void *arg, int rank, int code, const char *message);
    /* The client broke the protocol, and was disconnected. */
    void (*broken)(void *arg, int rank, const char *why);
    /* The client sent init, which it may do again after it finalizes. */
    void (*began)(void *arg, int local_index);
    /* The client entered a barrier; comes before `barrier`. */
    void (*entered)(void *arg, int local_index);
    void (*put)(void *arg, const char *key, const char *value);

    /* Services: answer each with pmi_server_answer, inside the call or later.
     * One that is NULL is refused to the client. */
    void (*publish)(void *arg, int local_index, const char *service,
                    const char *port);
    void (*unpublish)(void *arg, int local_index, const char *service);
    void (*lookup)(void *arg, int local_index, const char *service);
    void (*spawn)(void *arg, int local_index, const struct pmi_spawn *spawn);
};

struct pmi_server_config {
    const char *kvsname;
    int size;       /* processes in all */
    int local_size; /* here */
    const struct pmi_server_ops *ops;
    void *arg;
    const char *parent; /* the kvsname of the spawner, or NULL */
};

struct pmi_server *pmi_server_create(struct ev_loop *loop,
                                     const struct pmi_server_config *config);
void pmi_server_destroy(struct pmi_server *server); /* accepts NULL */

/* Sets a key that the launcher provides, on this server only. */
void pmi_server_set(struct pmi_server *server, const char *key,
                    const char *value);

/* Sets PMI_FD, PMI_RANK, PMI_SIZE and PMI_SPAWNED in env, and returns the
 * descriptor for the process to inherit, which the caller closes. */
int pmi_server_connect(struct pmi_server *server, int rank, int appnum,
                       struct env *env, struct error *err);

/* Answers the one service that a client awaits, even if it has gone since.  err
 * is NULL for success, and value is then a lookup's port, a spawn's new
 * kvsname, or else NULL. */
void pmi_server_answer(struct pmi_server *server, int local_index,
                       const char *value, const struct error *err);

/* Ends a barrier.  puts is what each server gave, joined in any order. */
void pmi_server_release(struct pmi_server *server, const struct blob *puts);

/* Handles what the process sent before it exited.  Returns whether its
 * connection has closed too, so that nothing can speak for it any more. */
bool pmi_server_drain(struct pmi_server *server, int local_index);

/* Whether the process began to use PMI and did not finalize. */
bool pmi_server_in_use(const struct pmi_server *server, int local_index);
bool pmi_server_has_finalized(const struct pmi_server *server, int local_index);
