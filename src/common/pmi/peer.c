#include "common/pmi/peer.h"

#include <assert.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

static void resume(struct pmi_peer *peer, const char *value,
                   const struct error *err)
{
    enum pmi_wait wait = peer->wait;

    peer->wait = WAIT_NONE;
    peer->protocol->resume(peer, wait, value, err);
}

void pmi_peer_begin(struct pmi_peer *peer, const struct pmi_protocol *protocol)
{
    const struct pmi_server_config *config = &peer->server->config;

    peer->protocol = protocol;
    peer->state = PEER_READY;
    peer->session++;
    if (config->ops->began)
        config->ops->began(config->arg, peer->index);
}

void pmi_peer_finalize(struct pmi_peer *peer)
{
    peer->state = PEER_DONE;
    pmi_server_settle_attributes(peer->server);
}

void pmi_peer_abort(struct pmi_peer *peer, const char *code,
                    const char *message)
{
    const struct pmi_server_config *config = &peer->server->config;

    peer->aborted = true;
    config->ops->abort(config->arg, peer->rank,
                       code ? (int)strtol(code, NULL, 10) : 1,
                       message && *message ? message : NULL);
}

/* Keys and barriers */

static int check_pair(const char *key, const char *value, struct error *err)
{
    if (!*key || strlen(key) > PMI_KEY_MAX)
        return fail(err, "invalid key length");
    if (strlen(value) > PMI_VALUE_MAX)
        return fail(err, "value too long");
    return 0;
}

int pmi_peer_put(struct pmi_peer *peer, const char *key, const char *value,
                 struct error *err)
{
    struct pmi_server *server = peer->server;

    if (check_pair(key, value, err) < 0)
        return -1;
    pmi_store_set(&server->keys, key, value);
    if (server->config.ops->put)
        server->config.ops->put(server->config.arg, key, value);
    if (server->config.ops->barrier) {
        buffer_append(&server->puts, key, strlen(key) + 1);
        buffer_append(&server->puts, value, strlen(value) + 1);
    }
    return 0;
}

const char *pmi_peer_get(const struct pmi_peer *peer, const char *kvsname,
                         const char *key)
{
    const struct pmi_server *server = peer->server;

    if (kvsname && *kvsname && !streq(kvsname, server->config.kvsname))
        return NULL;
    return pmi_store_get(&server->keys, key);
}

void pmi_peer_barrier(struct pmi_peer *peer)
{
    struct pmi_server *server = peer->server;
    const struct pmi_server_config *config = &server->config;

    peer->state = PEER_READY;
    peer->wait = WAIT_BARRIER;
    server->in_barrier++;
    if (config->ops->entered)
        config->ops->entered(config->arg, peer->index);
    if (server->in_barrier < config->local_size) {
        pmi_server_settle_attributes(server);
    } else if (config->ops->barrier) {
        struct blob *puts = blob_create(server->puts.data, server->puts.size);
        buffer_clear(&server->puts);
        config->ops->barrier(config->arg, puts);
    } else {
        pmi_server_release(server, NULL);
    }
}

void pmi_server_release(struct pmi_server *server, const struct blob *puts)
{
    const char *key = blob_data(puts), *end = key + blob_size(puts);

    for (const char *value; key < end && (value = key + strlen(key) + 1) < end;
         key = value + strlen(value) + 1)
        pmi_store_set(&server->keys, key, value);
    server->in_barrier = 0;
    for (int i = 0; i < server->connected; i++)
        if (server->peers[i].wait == WAIT_BARRIER)
            resume(&server->peers[i], NULL, NULL);
}

/* Node attributes */

/* A wait must not end with what an earlier program put. */
static char *attribute_name(const struct pmi_peer *peer, const char *key)
{
    return xasprintf("%d %s", peer->session, key);
}

int pmi_peer_put_attribute(struct pmi_peer *peer, const char *key,
                           const char *value, struct error *err)
{
    AUTO(free) char *name = attribute_name(peer, key);

    if (check_pair(key, value, err) < 0)
        return -1;
    pmi_store_set(&peer->server->attributes, name, value);
    pmi_server_settle_attributes(peer->server);
    return 0;
}

const char *pmi_peer_get_attribute(const struct pmi_peer *peer, const char *key)
{
    AUTO(free) char *name = attribute_name(peer, key);
    return pmi_store_get(&peer->server->attributes, name);
}

/* A barrier cannot end while the waiter is outside it. */
static bool may_get_attribute(const struct pmi_peer *waiter)
{
    const struct pmi_server *server = waiter->server;

    for (int i = 0; i < server->connected; i++) {
        const struct pmi_peer *peer = &server->peers[i];
        int finished = peer->session - (peer->state == PEER_READY);

        if (peer->fd >= 0 && finished < waiter->session &&
            peer->wait != WAIT_BARRIER && peer->wait != WAIT_ATTRIBUTE)
            return true;
    }
    return server->connected < server->config.local_size;
}

static void end_attribute_wait(struct pmi_peer *peer, const char *value,
                               const struct error *err)
{
    free(STEAL(peer->attribute));
    peer->server->awaiting_attributes--;
    resume(peer, value, err);
}

void pmi_server_settle_attributes(struct pmi_server *server)
{
    struct error err;
    const char *value;

    for (int i = 0; server->awaiting_attributes && i < server->connected; i++) {
        struct pmi_peer *peer = &server->peers[i];
        if (peer->wait == WAIT_ATTRIBUTE &&
            (value = pmi_peer_get_attribute(peer, peer->attribute)))
            end_attribute_wait(peer, value, NULL);
    }
    /* One that is told so runs again, and may put what the rest wait for. */
    for (int i = 0; server->awaiting_attributes && i < server->connected; i++) {
        struct pmi_peer *peer = &server->peers[i];
        if (peer->wait != WAIT_ATTRIBUTE || may_get_attribute(peer))
            continue;
        error_set(&err, EDEADLK, "no task on this node can still put %s",
                  peer->attribute);
        end_attribute_wait(peer, NULL, &err);
    }
}

void pmi_peer_await_attribute(struct pmi_peer *peer, const char *key)
{
    peer->wait = WAIT_ATTRIBUTE;
    peer->attribute = xstrdup(key);
    peer->server->awaiting_attributes++;
    pmi_server_settle_attributes(peer->server);
}

/* The owner's services */

void pmi_server_answer(struct pmi_server *server, int local_index,
                       const char *value, const struct error *err)
{
    struct pmi_peer *peer = &server->peers[local_index];

    assert(peer->wait >= WAIT_PUBLISH);
    resume(peer, value, err);
}

/* Starts the wait, and returns whether to ask the owner; if not, ends it. */
static bool accept_name(struct pmi_peer *peer, enum pmi_wait wait, bool served,
                        const char *service, const char *port)
{
    struct error err;

    peer->wait = wait;
    if (!served)
        error_set(&err, ENOSYS, "name service not supported");
    else if (!*service || strlen(service) > PMI_VALUE_MAX)
        error_set(&err, EINVAL, "invalid service name length");
    else if (port && (!*port || strlen(port) > PMI_VALUE_MAX))
        error_set(&err, EINVAL, "invalid port length");
    else
        return true;
    resume(peer, NULL, &err);
    return false;
}

void pmi_peer_publish(struct pmi_peer *peer, const char *service,
                      const char *port)
{
    const struct pmi_server_config *config = &peer->server->config;

    if (accept_name(peer, WAIT_PUBLISH, config->ops->publish, service, port))
        config->ops->publish(config->arg, peer->index, service, port);
}

void pmi_peer_unpublish(struct pmi_peer *peer, const char *service)
{
    const struct pmi_server_config *config = &peer->server->config;

    if (accept_name(peer, WAIT_UNPUBLISH, config->ops->unpublish, service,
                    NULL))
        config->ops->unpublish(config->arg, peer->index, service);
}

void pmi_peer_lookup(struct pmi_peer *peer, const char *service)
{
    const struct pmi_server_config *config = &peer->server->config;

    if (accept_name(peer, WAIT_LOOKUP, config->ops->lookup, service, NULL))
        config->ops->lookup(config->arg, peer->index, service);
}

void pmi_peer_spawn(struct pmi_peer *peer, const struct pmi_line *request)
{
    const struct pmi_server_config *config = &peer->server->config;
    AUTO(pmi_spawn) struct pmi_spawn spawn = {0};
    struct error err = {ENOSYS, "spawn not supported"};

    peer->wait = WAIT_SPAWN;
    if (config->ops->spawn &&
        pmi_spawn_decode(&spawn, request, peer->protocol->version, &err) == 0)
        config->ops->spawn(config->arg, peer->index, &spawn);
    else
        resume(peer, NULL, &err);
}
