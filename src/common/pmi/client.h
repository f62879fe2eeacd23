/* client.h - a blocking PMI-1 client, for a process that a launcher started. */
#pragma once

#include "common/base/error.h"

struct pmi_client;

/* Connects through PMI_FD, PMI_RANK and PMI_SIZE.  Any call fails, instead of
 * waiting, once cancel_fd is readable; that may be -1. */
struct pmi_client *pmi_client_create(int cancel_fd, struct error *err);

/* Closes the connection.  Accepts NULL. */
void pmi_client_destroy(struct pmi_client *client);
DEFINE_AUTO(pmi_client, struct pmi_client *, pmi_client_destroy)

int pmi_client_rank(const struct pmi_client *client);
int pmi_client_size(const struct pmi_client *client);

/* Fails rather than let the server cut a value that is too long. */
int pmi_client_put(struct pmi_client *client, const char *key,
                   const char *value, struct error *err);

/* The caller frees it.  err->code is ENOENT if nobody put the key. */
char *pmi_client_get(struct pmi_client *client, const char *key,
                     struct error *err);

int pmi_client_barrier(struct pmi_client *client, struct error *err);
int pmi_client_finalize(struct pmi_client *client, struct error *err);
