/* kvs.c - the key-value store, a service for users: its namespaces.
 *
 *     kvs.getroot           namespace  ->  rootref, rootseq, owner
 *     kvs.namespace-create  namespace, owner, rootref
 *     kvs.namespace-remove  namespace
 *     kvs.namespace-list               ->  namespaces */
#include "modules/kvs/kvs.h"

#include <sys/random.h>

#include "common/base/alloc.h"
#include "common/base/text.h"

enum { MOST_SPACES = 4096 };

/* Flux's clients ask for a new namespace with the hash of an empty dir. */
#define EMPTY_DIR_REF "sha1-c0a9faf907dda6216fd73bf81d0b3b21a1a8cb91"

struct space *kvs_find_space(struct kvs *kvs, const char *name,
                             struct error *err)
{
    struct space *space;

    HASH_FIND_STR(kvs->spaces, name, space);
    if (!space)
        error_set(err, ENOTSUP, "there is no namespace '%s'", name);
    return space;
}

json_t *kvs_describe(struct kvs *kvs, const struct version *version)
{
    return xpack("{s:s s:i}", "rootref",
                 registry_name(&kvs->registry, version->root), "rootseq",
                 version->sequence);
}

static int64_t weigh(const struct item *root)
{
    return root ? (int64_t)root->weight : 0;
}

void kvs_set_tip(struct kvs *kvs, struct space *space, struct version version)
{
    kvs->weight += weigh(version.root) - weigh(space->tip.root);
    item_unref(space->tip.root);
    space->tip = version;
}

int kvs_check_room(const struct kvs *kvs, int64_t growth, struct error *err)
{
    if (growth <= 0 || growth <= kvs->limit - kvs->weight)
        return 0;
    return fail_code(err, ENOSPC,
                     "the KVS is full: it may hold %.4g MiB (remove keys or "
                     "archives, or start with a larger -S kvs.limit)",
                     (double)kvs->limit / (1 << 20));
}

static struct space *add_space(struct kvs *kvs, const char *name, int owner,
                               struct item *root)
{
    struct space *space = xmalloc(sizeof(*space));

    *space = (struct space){xstrdup(name), owner, {item_ref(root)}};
    kvs_set_tip(kvs, space, (struct version){item_ref(root)});
    HASH_ADD_STR(kvs->spaces, name, space);
    return space;
}

static void remove_space(struct kvs *kvs, struct space *space)
{
    HASH_DEL(kvs->spaces, space);
    kvs_set_tip(kvs, space, (struct version){0});
    item_unref(space->shown.root);
    free(space->name);
    free(space);
}

static json_t *describe_space(const struct space *space)
{
    return xpack("{s:s s:i s:i}", "namespace", space->name, "owner",
                 space->owner, "flags", 0);
}

static int on_getroot(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    struct space *space;
    const char *name;

    if (msg_unpack(request, err, "{s:s}", "namespace", &name) < 0 ||
        !(space = kvs_find_space(kvs, name, err)))
        return -1;
    json_t *json = describe_space(space);
    json_object_update_new(json, kvs_describe(kvs, &space->shown));
    return module_respond(kvs->module, request, json);
}

static int on_create(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    const char *name, *ref = EMPTY_DIR_REF;
    struct space *space;
    int owner = -1;

    if (msg_unpack(request, err, "{s:s s?i s?s}", "namespace", &name, "owner",
                   &owner, "rootref", &ref) < 0)
        return -1;
    if (!*name || strlen(name) > KEY_MAX)
        return fail(err, "a namespace's name must have 1 to %d bytes", KEY_MAX);
    HASH_FIND_STR(kvs->spaces, name, space);
    if (space)
        return fail_code(err, EEXIST, "the namespace '%s' exists", name);
    if (HASH_COUNT(kvs->spaces) >= MOST_SPACES)
        return fail_code(err, ENOSPC, "too many namespaces (the limit is %d)",
                         MOST_SPACES);
    AUTO(item) struct item *root =
        streq(ref, EMPTY_DIR_REF)
            ? item_dir()
            : item_ref(registry_find(&kvs->registry, ref));
    if (!item_is(root, ITEM_DIR))
        return fail_code(err, ESTALE, "%s is not a current or recent directory",
                         ref);
    if (kvs_check_room(kvs, weigh(root), err) < 0)
        return -1;
    add_space(kvs, name, owner == -1 ? kvs->primary->owner : owner, root);
    kvs_review_watches(kvs);
    return module_respond(kvs->module, request, NULL);
}

static int on_remove(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    struct space *space;
    const char *name;

    if (msg_unpack(request, err, "{s:s}", "namespace", &name) < 0)
        return -1;
    if (streq(name, kvs->primary->name))
        return fail_code(err, ENOTSUP,
                         "the primary namespace cannot be removed");
    if ((space = kvs_find_space(kvs, name, NULL))) {
        remove_space(kvs, space);
        kvs_forget_recent(kvs); /* or they would keep its memory */
        kvs_review_watches(kvs);
    }
    return module_respond(kvs->module, request, NULL);
}

static int on_list(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    json_t *list = json_array();

    for (struct space *space = kvs->spaces; space; space = space->hh.next)
        json_array_append_new(list, describe_space(space));
    return module_respond(kvs->module, request,
                          xpack("{s:o}", "namespaces", list));
}

static void *load(struct module *module, struct error *err)
{
    AUTO(free) struct kvs *kvs = xcalloc(1, sizeof(*kvs));
    AUTO(item) struct item *root = item_dir();
    uint32_t salt[3];

    kvs->module = module;
    text_to_size(module_attr(module, "kvs.limit"), &kvs->limit, NULL);
    if (getentropy(salt, sizeof(salt)) < 0)
        return fail_null(err, "cannot get random bytes: %m");
    snprintf(kvs->registry.prefix, sizeof(kvs->registry.prefix),
             "sha1-%08x%08x%08x", salt[0], salt[1], salt[2]);
    kvs->primary = add_space(kvs, "primary", (int)getuid(), root);
    if (module_attr(module, "statedir"))
        kvs->keeper = keeper_create(kvs);
    return STEAL(kvs);
}

static bool ready(void *self)
{
    const struct kvs *kvs = self;

    return !kvs->keeper || keeper_has_loaded(kvs->keeper);
}

static bool stopped(void *self)
{
    const struct kvs *kvs = self;

    return !kvs->keeper || keeper_is_idle(kvs->keeper);
}

/* Watches and barriers went with their held requests. */
static void unload(void *self)
{
    struct kvs *kvs = self;

    keeper_destroy(kvs->keeper);
    kvs_forget_recent(kvs);
    while (kvs->spaces)
        remove_space(kvs, kvs->spaces);
    free(kvs);
}

const struct module_type kvs_module = {
    .name = "kvs",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .ready = ready,
    .stopped = stopped,
    .handlers =
        (const struct handler[]){
            {"kvs.getroot", on_getroot},
            {"kvs.namespace-create", on_create},
            {"kvs.namespace-remove", on_remove},
            {"kvs.namespace-list", on_list},
            {0},
        },
    .parts = {kvs_commit_handlers, kvs_lookup_handlers, kvs_barrier_handlers},
};
