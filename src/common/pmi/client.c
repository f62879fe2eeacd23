#include "common/pmi/client.h"

#include <fcntl.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/pmi/link.h"

struct pmi_client {
    struct pmi_link link;
    int value_max;
    char *kvsname;
};

struct pmi_client *pmi_client_create(int cancel_fd, struct error *err)
{
    AUTO(pmi_client) struct pmi_client *client = xcalloc(1, sizeof(*client));
    struct pmi_link *link = &client->link;
    const char *kvsname;

    if (pmi_link_open(link, 1, cancel_fd, err) < 0 ||
        pmi_link_call(link, err, "maxes", "cmd=get_maxes\n") < 0 ||
        pmi_link_number(link, "vallen_max", &client->value_max, err) < 0 ||
        pmi_link_call(link, err, "my_kvsname", "cmd=get_my_kvsname\n") < 0 ||
        !(kvsname = pmi_link_word(link, "kvsname", err)))
        return NULL;
    client->kvsname = xstrdup(kvsname);
    fcntl(link->fd, F_SETFD, FD_CLOEXEC);
    return STEAL(client);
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

int pmi_client_put(struct pmi_client *client, const char *key,
                   const char *value, struct error *err)
{
    if (strlen(value) >= (size_t)client->value_max)
        return fail(err, "PMI: %s is longer than the launcher's %d bytes", key,
                    client->value_max);
    return pmi_link_call(&client->link, err, "put_result",
                         "cmd=put kvsname=%s key=%s value=%s\n",
                         client->kvsname, key, value);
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
