#include "modules/kvs/keys.h"

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"

enum { MOST_LINKS = 10 };

/* Where a key leads. */
struct place {
    struct strv names;
    size_t ndirs;       /* how many of the first names are directories */
    struct item *found; /* NULL if there is nothing there */
};

static int refuse(const char *key, int code, struct error *err)
{
    return fail_code(err, code, "%s: %s", key, strerror(code));
}

static int refuse_length(const char *key, struct error *err)
{
    return fail_code(err, ENAMETOOLONG,
                     "%.40s: a key is too long (the limit is %d bytes)", key,
                     KEY_MAX);
}

/* Stops at the end, or at a link to follow, and returns how far that is. */
static size_t walk(struct place *place, struct item *root, bool follow)
{
    size_t count = place->names.count;

    place->found = root;
    place->ndirs = 0;
    for (size_t i = 0; i < count; i++) {
        place->found = item_child(place->found, place->names.items[i]);
        if (item_is(place->found, ITEM_LINK) && (follow || i + 1 < count))
            return i + 1;
        place->ndirs += item_is(place->found, ITEM_DIR);
    }
    return 0;
}

static int locate(const struct search *search, const char *key,
                  struct place *place, struct error *err)
{
    struct item *root = search->root;

    if (!*key)
        return fail(err, "the key is empty (the top directory is '.')");
    if (strlen(key) > KEY_MAX)
        return refuse_length(key, err);
    strv_split(&place->names, key, ".");
    for (int links = 0; links <= MOST_LINKS; links++) {
        size_t used = walk(place, root, search->follow);
        if (used == 0)
            return 0;

        const struct item *link = place->found;
        struct strv names = {0};
        if (link->space && !search->find_root)
            return fail(err, "%s: cannot write through a link to a namespace",
                        key);
        if (link->space &&
            !(root = search->find_root(search->arg, link->space)))
            return fail_code(err, ENOTSUP, "%s: there is no namespace '%s'",
                             key, link->space);
        strv_split(&names, link->target, ".");
        strv_extend(&names, place->names.items + used);
        strv_clear(&place->names);
        place->names = names;
    }
    return refuse(key, ELOOP, err);
}

static void auto_place(struct place *place)
{
    strv_clear(&place->names);
}

struct item *keys_find(const struct search *search, const char *key,
                       struct error *err)
{
    AUTO(place) struct place place = {0};

    if (locate(search, key, &place, err) < 0)
        return NULL;
    if (!place.found)
        refuse(key, ENOENT, err);
    return place.found;
}

static struct item *append(struct item *old, struct item *more, const char *key,
                           struct error *err)
{
    if (!item_is(more, ITEM_VALUE))
        return fail_null(err, "%s: only a value can be appended", key);
    if (!old)
        return item_ref(more);
    if (old->kind == ITEM_VALUE)
        return item_value(old, item_bytes(more, NULL));
    if (old->kind == ITEM_DIR)
        refuse(key, EISDIR, err);
    else
        error_set(err, EOPNOTSUPP, "%s: cannot append to a link", key);
    return NULL;
}

static struct item *graft(const struct item *dir, char *const *names,
                          struct item *item)
{
    if (!names[1])
        return item_with(dir, names[0], item);
    AUTO(item) struct item *below =
        graft(item_child(dir, names[0]), names + 1, item);
    return item_with(dir, names[0], below);
}

/* What changes is the first name that is not a directory yet, or the last. */
static void note_change(struct draft *draft, struct place *place)
{
    struct item *old = draft->root;

    while (place->names.count > place->ndirs + 1)
        strv_remove(&place->names, place->names.count - 1);
    for (size_t i = 0; i < place->names.count; i++)
        old = item_child(old, place->names.items[i]);
    draft->dropped += old ? old->weight : 0;
    if (draft->changed) {
        AUTO(free) char *top = strv_join(&place->names, ".");
        json_object_set_new(draft->changed, top, json_true());
    }
}

int keys_change(struct draft *draft, const char *key, enum change change,
                struct item *item, struct error *err)
{
    AUTO(place) struct place place = {0};

    if (locate(&(struct search){draft->root}, key, &place, err) < 0)
        return -1;
    if (place.names.count == 0)
        return fail(err, "the top directory cannot be replaced or removed");
    if (change == CHANGE_CREATE && place.found)
        return refuse(key, EEXIST, err);
    AUTO(item) struct item *new = change == CHANGE_APPEND
                                      ? append(place.found, item, key, err)
                                      : item_ref(item);
    if (change == CHANGE_APPEND && !new)
        return -1;
    if (!new && !place.found)
        return 0;
    if (item_is(new, ITEM_VALUE) && new->size > KVS_VALUE_MAX)
        return fail_code(err, EFBIG,
                         "%s: the value is too large (the limit is %d MiB)",
                         key, KVS_VALUE_MAX >> 20);

    AUTO(item) struct item *root = graft(draft->root, place.names.items, new);
    if (root->reach > KEY_MAX + 1)
        return refuse_length(key, err);
    size_t dropped = draft->dropped;
    note_change(draft, &place);
    if (change == CHANGE_APPEND && place.found)
        draft->dropped = dropped; /* the old value lives on in the new */
    item_unref(draft->root);
    draft->root = STEAL(root);
    return 0;
}
