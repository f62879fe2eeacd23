#include "common/pmi/store.h"

#include <uthash.h>

#include "common/base/alloc.h"

struct pmi_pair {
    UT_hash_handle hh;
    const char *value; /* follows the key */
    char key[];
};

static struct pmi_pair *find(const struct pmi_store *store, const char *key)
{
    struct pmi_pair *pair;
    HASH_FIND_STR(store->pairs, key, pair);
    return pair;
}

static void remove_pair(struct pmi_store *store, struct pmi_pair *pair)
{
    HASH_DEL(store->pairs, pair);
    free(pair);
}

void pmi_store_clear(struct pmi_store *store)
{
    while (store->pairs)
        remove_pair(store, store->pairs);
}

void pmi_store_set(struct pmi_store *store, const char *key, const char *value)
{
    size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    struct pmi_pair *pair = xmalloc(sizeof(*pair) + key_size + value_size);
    struct pmi_pair *old = find(store, key);

    memcpy(pair->key, key, key_size);
    pair->value = memcpy(pair->key + key_size, value, value_size);
    if (old)
        remove_pair(store, old);
    HASH_ADD_STR(store->pairs, key, pair);
}

const char *pmi_store_get(const struct pmi_store *store, const char *key)
{
    const struct pmi_pair *pair = find(store, key);
    return pair ? pair->value : NULL;
}
