/* store.h - keys and their values.  A zeroed one is empty and valid. */
#pragma once

struct pmi_store {
    struct pmi_pair *pairs;
};

void pmi_store_clear(struct pmi_store *store);

/* Copies both, and replaces an earlier value. */
void pmi_store_set(struct pmi_store *store, const char *key, const char *value);

/* Borrowed until the key is set again; NULL if it is not there. */
const char *pmi_store_get(const struct pmi_store *store, const char *key);
