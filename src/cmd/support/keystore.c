#include "cmd/support/keystore.h"

#include "common/base/env.h"
#include "common/message/wire.h"

struct keystore keystore_default(struct cli *cli)
{

    return (struct keystore){cli, getenv_or("FLUX_KVS_NAMESPACE", "primary")};
}

json_t *keystore_name(const char *name)
{
    json_t *json = json_string(name);

    if (!json)
        die("the name '%s' is not UTF-8", name);
    return json;
}

struct msg *keystore_question(const struct keystore *store, const char *key,
                              int flags)
{
    bool waits = flags & (KVS_WATCH | KVS_WAITCREATE | KVS_STREAM);

    return msg_request(RANK_ANY, waits ? "kvs-watch.lookup" : "kvs.lookup",
                       xpack("{s:o s:o s:i}", "key", keystore_name(key),
                             "namespace", keystore_name(store->space), "flags",
                             flags));
}

json_t *keystore_ask(const struct keystore *store, struct msg *question,
                     struct error *err)
{
    AUTO(msg) struct msg *response =
        client_call(cli_client(store->cli), question, err);
    json_t *val;

    if (!response || msg_unpack(response, err, "{s:O}", "val", &val) < 0)
        return NULL;
    return val;
}

json_t *keystore_find(const struct keystore *store, const char *key, int flags,
                      struct error *err)
{
    return keystore_ask(store, keystore_question(store, key, flags), err);
}

bool treeobj_is(const json_t *treeobj, const char *type)
{
    return streq(json_string_at(treeobj, "type"), type);
}

bool treeobj_is_dir(const json_t *treeobj)
{
    return treeobj_is(treeobj, "dirref") || treeobj_is(treeobj, "dir");
}

struct blob *treeobj_bytes(const json_t *val)
{
    const json_t *data = json_object_get(val, "data");
    struct blob *bytes = json_is_string(data)
                             ? text_from_base64(json_string_value(data),
                                                json_string_length(data))
                             : NULL;

    if (!bytes)
        die("the KVS sent a malformed value");
    return bytes;
}

json_t *treeobj_from_bytes(const void *data, size_t size)
{
    AUTO(free) char *text = text_to_base64(data, size);

    return xpack("{s:i s:s s:s}", "ver", 1, "type", "val", "data", text);
}

json_t *keystore_add_op(json_t *ops, const char *key, int flags,
                        json_t *treeobj)
{
    json_t *op = xpack("{s:o s:i s:o?}", "key", keystore_name(key), "flags",
                       flags, "dirent", treeobj);

    json_array_append_new(ops, op);
    return op;
}

struct msg *keystore_commit(const struct keystore *store, json_t *ops,
                            struct blob *bulk, struct error *err)
{
    AUTO(msg) struct msg *request = msg_with_bulk(
        msg_request(RANK_ANY, "kvs.commit",
                    xpack("{s:o s:i s:o}", "namespace",
                          keystore_name(store->space), "flags", 0, "ops", ops)),
        bulk);

    if (msg_text(request)->size > WIRE_MAX_BYTES - (1 << 20))
        return fail_null(err, "that is too much for one commit");
    return client_call(cli_client(store->cli), STEAL(request), err);
}
