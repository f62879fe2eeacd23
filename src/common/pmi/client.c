#include "common/pmi/client.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/pmi/link.h"

#define PUT "cmd=put kvsname=%s key=%s value=%s\n"

/* Slurm reads a request in one piece of this size, whatever it says of values,
 * and takes any more for the next request. */
enum { REQUEST_MAX = 1024 };

struct pmi_client {
    struct pmi_link link;
    int key_max, value_max; /* hydra counts a NUL in both */
    char *kvsname;
};

static int learn_limits(struct pmi_client *client, struct error *err)
{
    struct pmi_link *link = &client->link;
    const char *kvsname;

    if (pmi_link_call(link, err, "maxes", "cmd=get_maxes\n") < 0 ||
        pmi_link_number(link, "keylen_max", &client->key_max, err) < 0 ||
        pmi_link_number(link, "vallen_max", &client->value_max, err) < 0 ||
        pmi_link_call(link, err, "my_kvsname", "cmd=get_my_kvsname\n") < 0 ||
        !(kvsname = pmi_link_word(link, "kvsname", err)))
        return -1;
    client->kvsname = xstrdup(kvsname);
    fcntl(link->fd, F_SETFD, FD_CLOEXEC);
    return 0;
}

struct pmi_client *pmi_client_create(int cancel_fd, struct error *err)
{
    AUTO(pmi_client) struct pmi_client *client = xcalloc(1, sizeof(*client));

    if (pmi_link_open(&client->link, 1, cancel_fd, err) < 0 ||
        learn_limits(client, err) < 0)
        return NULL;
    return STEAL(client);
}

struct pmi_client *pmi_client_adopt(int fd, const struct pmi_place *place,
                                    int cancel_fd, struct error *err)
{
    AUTO(pmi_client) struct pmi_client *client = xcalloc(1, sizeof(*client));
    struct pmi_link *link = &client->link;

    if (pmi_link_attach(link, fd, cancel_fd, err) < 0)
        return NULL;
    if (place) {
        link->rank = place->rank;
        link->size = place->size;
    } else if (pmi_link_number(link, "rank", &link->rank, err) < 0 ||
               pmi_link_number(link, "size", &link->size, err) < 0) {
        return NULL;
    }
    return learn_limits(client, err) < 0 ? NULL : STEAL(client);
}

void pmi_client_destroy(struct pmi_client *client)
{
    if (!client)
        return;
    auto_fd(&client->link.fd);
    pmi_link_clear(&client->link);
    free(client->kvsname);
    free(client);
}

int pmi_client_rank(const struct pmi_client *client)
{
    return client->link.rank;
}

int pmi_client_size(const struct pmi_client *client)
{
    return client->link.size;
}

size_t pmi_client_room(const struct pmi_client *client, const char *key)
{
    int around = snprintf(NULL, 0, PUT, client->kvsname, key, "");
    int room = MIN(client->value_max - 1, REQUEST_MAX - around);

    return room < 0 || (int)strlen(key) >= client->key_max ? 0 : room;
}

int pmi_client_put(struct pmi_client *client, const char *key,
                   const char *value, struct error *err)
{
    size_t room = pmi_client_room(client, key);

    if (room == 0)
        return fail(err, "PMI: the key %s is too long for the launcher", key);
    if (strlen(value) > room)
        return fail(err, "PMI: %s is longer than the launcher's %zu bytes", key,
                    room);
    return pmi_link_call(&client->link, err, "put_result", PUT, client->kvsname,
                         key, value);
}

char *pmi_client_get(struct pmi_client *client, const char *key,
                     struct error *err)
{
    const char *value;

    if (pmi_link_call(&client->link, err, "get_result",
                      "cmd=get kvsname=%s key=%s\n", client->kvsname,
                      key) < 0 ||
        !(value = pmi_link_word(&client->link, "value", err)))
        return NULL;
    return xstrdup(value);
}

int pmi_client_barrier(struct pmi_client *client, struct error *err)
{
    return pmi_link_call(&client->link, err, "barrier_out", "cmd=barrier_in\n");
}

int pmi_client_finalize(struct pmi_client *client, struct error *err)
{
    return pmi_link_call(&client->link, err, "finalize_ack", "cmd=finalize\n");
}
