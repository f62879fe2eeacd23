/* client.h - a blocking PMI-1 client, for a process that a launcher started. */
#pragma once

#include "common/base/error.h"

struct pmi_client;

/* Connects through PMI_FD, PMI_RANK and PMI_SIZE.  Any call fails, instead of
 * waiting, once cancel_fd is readable; that may be -1. */
struct pmi_client *pmi_client_create(int cancel_fd, struct error *err);

/* A task among its launcher's tasks. */
struct pmi_place {
    int rank, size;
};

/* The same on a socket, which it takes.  With no place, the server must be a
 * flux-pmi-bridge, which tells it. */
struct pmi_client *pmi_client_adopt(int fd, const struct pmi_place *place,
                                    int cancel_fd, struct error *err);

/* Closes the connection.  Accepts NULL. */
void pmi_client_destroy(struct pmi_client *client);
DEFINE_AUTO(pmi_client, struct pmi_client *, pmi_client_destroy)

int pmi_client_rank(const struct pmi_client *client);
int pmi_client_size(const struct pmi_client *client);

/* The longest value that really arrives under this key, which is less than
 * launchers say; 0 if the key itself is too long. */
size_t pmi_client_room(const struct pmi_client *client, const char *key);

/* Fails rather than let the server cut a key or a value.  Launchers also cut a
 * value at a space: slices.h takes any text. */
int pmi_client_put(struct pmi_client *client, const char *key,
                   const char *value, struct error *err);

/* The caller frees it.  err->code is ENOENT if nobody put the key. */
char *pmi_client_get(struct pmi_client *client, const char *key,
                     struct error *err);

int pmi_client_barrier(struct pmi_client *client, struct error *err);
int pmi_client_finalize(struct pmi_client *client, struct error *err);
