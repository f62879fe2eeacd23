/* keystore.h - requests to the KVS, as the commands make them. */
#pragma once

#include "cmd/command.h"
#include "common/message/kvs.h"

/* The connection, and the namespace that requests are for. */
struct keystore {
    struct cli *cli;
    const char *space;
};

/* For FLUX_KVS_NAMESPACE, or else the primary namespace. */
struct keystore keystore_default(struct cli *cli);

/* A key or a namespace as JSON.  Dies unless it is UTF-8, since a repaired one
 * could be another's. */
json_t *keystore_name(const char *name);

/* A lookup for the service that its flags need.  The caller may add to its
 * JSON before sending it. */
struct msg *keystore_question(const struct keystore *store, const char *key,
                              int flags);

/* The tree object (RFC 11) that a lookup gives, or NULL.  Takes question. */
json_t *keystore_ask(const struct keystore *store, struct msg *question,
                     struct error *err);
json_t *keystore_find(const struct keystore *store, const char *key, int flags,
                      struct error *err);

/* Of a tree object: "val", "dirref" and so on. */
bool treeobj_is(const json_t *treeobj, const char *type);
bool treeobj_is_dir(const json_t *treeobj);

/* The bytes of a val, or dies. */
struct blob *treeobj_bytes(const json_t *val);

json_t *treeobj_from_bytes(const void *data, size_t size);

/* Adds an operation to a list, and returns it, borrowed.  Takes treeobj, which
 * is NULL to remove the key. */
json_t *keystore_add_op(json_t *ops, const char *key, int flags,
                        json_t *treeobj);

/* Takes ops, and bulk, which may be NULL.  Returns the response, or NULL. */
struct msg *keystore_commit(const struct keystore *store, json_t *ops,
                            struct blob *bulk, struct error *err);
