/* peer.h - the inside of the server: one connected process, and what it can do.
 *
 *     server.c          connections: bytes in, bytes out
 *     pmi1.c, pmi2.c    what those bytes say
 *     peer.c            what a request does, in either protocol
 *
 * A peer waits for one thing at most, and whatever ends that wait calls its
 * protocol's `resume`. */
#pragma once

#include "common/base/buffer.h"
#include "common/pmi/server.h"
#include "common/pmi/store.h"

enum pmi_peer_state { PEER_NEW, PEER_READY, PEER_DONE };

enum pmi_wait {
    WAIT_NONE,
    WAIT_BARRIER,
    WAIT_ATTRIBUTE,
    WAIT_PUBLISH,
    WAIT_UNPUBLISH,
    WAIT_LOOKUP,
    WAIT_SPAWN,
};

struct pmi_peer {
    struct pmi_server *server;
    const struct pmi_protocol *protocol;
    int index, rank, appnum;
    enum pmi_peer_state state;
    int session;  /* inits so far: a script may run one program after another */
    bool aborted; /* it is not listened to any more */
    enum pmi_wait wait;
    char *attribute; /* that it waits for */
    char *thread;    /* PMI-2's thrid, of the request that waits */
    int fd;          /* -1 once it is closed */
    ev_io reader, writer;
    struct buffer in, out;
};

struct pmi_server {
    struct ev_loop *loop;
    struct pmi_server_config config; /* owns its strings */
    struct pmi_store keys, attributes;
    struct buffer puts; /* KEY NUL VALUE NUL, since the last barrier */
    struct pmi_peer *peers;
    int connected, in_barrier, awaiting_attributes;
};

struct pmi_protocol {
    int version;
    /* The size of the first request, or 0 if it is not all there. */
    size_t (*measure)(const char *data, size_t size);
    /* Fails if the request breaks the protocol. */
    int (*handle)(struct pmi_peer *peer, char *request, struct error *err);
    /* value and err are as for pmi_server_answer. */
    void (*resume)(struct pmi_peer *peer, enum pmi_wait wait, const char *value,
                   const struct error *err);
};

extern const struct pmi_protocol pmi1_protocol, pmi2_protocol;

/* In server.c.  Keeps what the socket has no room for. */
void pmi_peer_send(struct pmi_peer *peer, const char *format, ...) PRINTF(2);

void pmi_peer_begin(struct pmi_peer *peer, const struct pmi_protocol *protocol);
void pmi_peer_finalize(struct pmi_peer *peer);

/* code and message may be NULL. */
void pmi_peer_abort(struct pmi_peer *peer, const char *code,
                    const char *message);

int pmi_peer_put(struct pmi_peer *peer, const char *key, const char *value,
                 struct error *err);

/* Borrowed; NULL if there is no such key.  kvsname may be NULL or empty. */
const char *pmi_peer_get(const struct pmi_peer *peer, const char *kvsname,
                         const char *key);

/* The same for PMI-2's node attributes, which never leave this server. */
int pmi_peer_put_attribute(struct pmi_peer *peer, const char *key,
                           const char *value, struct error *err);
const char *pmi_peer_get_attribute(const struct pmi_peer *peer,
                                   const char *key);

/* Each of these makes the peer wait, and may resume it before returning. */
void pmi_peer_barrier(struct pmi_peer *peer);
void pmi_peer_await_attribute(struct pmi_peer *peer, const char *key);
void pmi_peer_publish(struct pmi_peer *peer, const char *service,
                      const char *port);
void pmi_peer_unpublish(struct pmi_peer *peer, const char *service);
void pmi_peer_lookup(struct pmi_peer *peer, const char *service);
void pmi_peer_spawn(struct pmi_peer *peer, const struct pmi_line *request);

/* Ends the waits for attributes that have been put, or that never can be. */
void pmi_server_settle_attributes(struct pmi_server *server);
