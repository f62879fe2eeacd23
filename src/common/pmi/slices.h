/* slices.h - text of any length and content, through a launcher's PMI.
 *
 * The text becomes "LENGTH:BASE64", which is only then cut into values as long
 * as the launcher really carries, under the keys RANK.0.NAME, RANK.1.NAME and
 * so on.  The length says when a reader has all: it never asks for a key that
 * is not there, and notices a value that was cut. */
#pragma once

#include "common/pmi/client.h"

int pmi_slices_put(struct pmi_client *client, const char *name,
                   const char *text, struct error *err);

/* What that rank put before the last barrier.  The caller frees it. */
char *pmi_slices_get(struct pmi_client *client, int rank, const char *name,
                     struct error *err);
