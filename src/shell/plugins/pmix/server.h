/* server.h - the parts of the PMIx server, for each other.
 * libpmix allows one to a process, and passes its upcalls no context. */
#pragma once

#include <uthash.h>

#include "shell/plugins/pmi/world.h"
#include "shell/plugins/pmix/library.h"

/* How the server names itself, and its address but for the port. */
#define SERVER_NAMESPACE "flux-shell"
#define SERVER_URI_PREFIX SERVER_NAMESPACE ".0;tcp4://127.0.0.1:"

extern struct server {
    struct world *world;    /* NULL unless a job is offered PMIx */
    int port;               /* 0 until it is started; -1 if that failed */
    struct layout *layouts; /* by name: of our world, and of those it has met */
    struct idset joined, finalized; /* tasks, after init and after finalize */
    struct fetch *fetches; /* what other shells wait for from our tasks */
} server;

/* server.c */

/* libpmix waits on its listener with select(), which cannot take a descriptor
 * above 1023.  This keeps some low ones for it, as copies of fd. */
void server_reserve_descriptors(int fd);

/* Does nothing after the first time.  dialect is that of the first client, and
 * `clients` have been accepted.  Returns the port that it listens on. */
int server_start(const char *dialect, int clients, struct error *err);

/* layout.c: where the tasks of a world are. */

struct layout {
    char *name;
    struct taskmap shells;
    struct idset brokers; /* of those shells */
    UT_hash_handle hh;
};

/* What a task is told that its node is called.  The caller frees it. */
char *layout_name_node(const struct world *world, int rank);

json_t *layout_describe(const struct world *world);

/* Gives libpmix the job data of a world, so described.  Without waiting, unless
 * it is our own. */
int layout_register(json_t *json, struct error *err);

struct layout *layout_find(const char *name);
int layout_find_broker(const struct layout *layout, int rank);

/* Asks another world for its layout, and registers it.  Calls back, now or
 * later, with 0 or an errno value. */
void layout_learn(const char *name, void (*callback)(void *arg, int errnum),
                  void *arg);

/* modex.c: one task's data, fetched when another wants it. */

__typeof__(*(pmix_server_dmodex_req_fn_t)0) upcall_direct_modex;
int modex_answer(struct msg *question, struct error *err);
void modex_serve_waiting(void); /* the server has started */
void modex_refuse(int rank);    /* the task has gone */

/* Hands data to libpmix, which has it until it is through. */
void modex_deliver(pmix_modex_cbfunc_t callback, void *arg, int errnum,
                   struct blob *data);

/* collective.c */

__typeof__(*(pmix_server_fencenb_fn_t)0) upcall_fence;
__typeof__(*(pmix_server_connect_fn_t)0) upcall_connect, upcall_disconnect;

/* names.c */

__typeof__(*(pmix_server_publish_fn_t)0) upcall_publish;
__typeof__(*(pmix_server_lookup_fn_t)0) upcall_lookup;
__typeof__(*(pmix_server_unpublish_fn_t)0) upcall_unpublish;
