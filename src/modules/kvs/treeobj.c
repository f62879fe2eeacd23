#include "modules/kvs/treeobj.h"

#include "common/base/text.h"
#include "modules/kvs/keys.h"

enum { SHORT_VALUE = 64 };

static struct item *decode_value(json_t *data, struct error *err)
{
    struct blob *bytes = json_is_string(data)
                             ? text_from_base64(json_string_value(data),
                                                json_string_length(data))
                             : NULL;

    return bytes ? item_value(NULL, bytes)
                 : fail_null(err, "a val's data must be base64");
}

static struct item *decode_link(json_t *data, struct error *err)
{
    const char *target, *space = NULL;

    if (json_take_apart(data, "symlink", err, "{s:s s?s}", "target", &target,
                        "namespace", &space) < 0)
        return NULL;
    if (!*target || strlen(target) > KEY_MAX ||
        (space && strlen(space) > KEY_MAX))
        return fail_null(err, "a link's target must have 1 to %d bytes",
                         KEY_MAX);
    return item_link(space, target);
}

static struct item *decode_dir(json_t *data, const struct registry *registry,
                               struct error *err)
{
    AUTO(item) struct item *dir = item_dir();
    const char *name;
    json_t *json;

    if (!json_is_object(data))
        return fail_null(err, "a dir's data must be an object");
    json_object_foreach (data, name, json) {
        if (!*name || strchr(name, '.'))
            return fail_null(err, "'%s' cannot be a name in a directory", name);
        AUTO(item) struct item *child = treeobj_decode(json, registry, err);
        if (!child)
            return NULL;
        AUTO(item) struct item *before = dir;
        dir = item_with(before, name, child);
    }
    return STEAL(dir);
}

static struct item *decode_reference(json_t *data, enum item_kind kind,
                                     const struct registry *registry,
                                     struct error *err)
{
    const char *name;

    if (json_take_apart(data, "reference", err, "[s!]", &name) < 0)
        return NULL;
    struct item *item = registry_find(registry, name);
    if (item_is(item, kind))
        return item_ref(item);
    error_set(err, ESTALE,
              "%s is not a reference to anything current or recent", name);
    return NULL;
}

struct item *treeobj_decode(json_t *json, const struct registry *registry,
                            struct error *err)
{
    const char *type;
    json_t *data;
    int version;

    if (json_take_apart(json, "tree object", err, "{s:i s:s s:o}", "ver",
                        &version, "type", &type, "data", &data) < 0)
        return NULL;
    if (version != 1)
        return fail_null(err, "a tree object's version must be 1");
    if (streq(type, "val"))
        return decode_value(data, err);
    if (streq(type, "symlink"))
        return decode_link(data, err);
    if (streq(type, "dir"))
        return decode_dir(data, registry, err);
    if (registry && streq(type, "valref"))
        return decode_reference(data, ITEM_VALUE, registry, err);
    if (registry && streq(type, "dirref"))
        return decode_reference(data, ITEM_DIR, registry, err);
    return fail_null(err, "a tree object cannot have the type '%s'", type);
}

/* Takes data. */
static json_t *wrap(const char *type, json_t *data)
{
    return xpack("{s:o s:s s:i}", "data", data, "type", type, "ver", 1);
}

json_t *treeobj_value(const struct blob *bytes)
{
    AUTO(free) char *text = text_to_base64(bytes->data, bytes->size);

    return wrap("val", json_string_nocheck(text));
}

json_t *treeobj_link(const struct item *link)
{
    return wrap("symlink", xpack("{s:s* s:s}", "namespace", link->space,
                                 "target", link->target));
}

json_t *treeobj_brief(struct registry *registry, struct item *item)
{
    if (item->kind == ITEM_LINK)
        return treeobj_link(item);
    if (item->kind == ITEM_VALUE && item->size <= SHORT_VALUE) {
        AUTO(blob) struct blob *bytes = item_bytes(item, NULL);
        return treeobj_value(bytes);
    }
    return wrap(item->kind == ITEM_DIR ? "dirref" : "valref",
                xpack("[s]", registry_name(registry, item)));
}

struct listing {
    struct registry *registry;
    json_t *entries;
};

static void list_child(void *arg, const char *name, struct item *child)
{
    struct listing *listing = arg;

    json_object_set_new(listing->entries, name,
                        treeobj_brief(listing->registry, child));
}

json_t *treeobj_listing(struct registry *registry, const struct item *dir)
{
    struct listing listing = {registry, json_object()};

    item_visit(dir, list_child, &listing);
    return wrap("dir", listing.entries);
}
