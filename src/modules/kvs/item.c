/* A directory is a treap: a search tree by name, and a heap by the names'
 * hashes, which keeps it shallow.  A change copies only the entries on its
 * way, and so costs the logarithm of the directory's size. */
#include "modules/kvs/item.h"

#include <sys/param.h>
#include <uthash.h>

#include "common/base/alloc.h"

/* What an item or an entry weighs without its bytes. */
enum { TARE = 128 };

struct entry {
    int references;
    unsigned priority;
    struct blob *name;
    struct item *item;
    struct entry *left, *right;
    size_t weight, reach; /* with those of left and right */
};

struct label {
    struct registry *registry;
    struct item *item;
    char name[48];
    UT_hash_handle hh;
};

static struct entry *entry_ref(struct entry *entry)
{
    if (entry)
        entry->references++;
    return entry;
}

static void entry_unref(struct entry *entry)
{
    if (!entry || --entry->references > 0)
        return;
    blob_unref(entry->name);
    item_unref(entry->item);
    entry_unref(entry->left);
    entry_unref(entry->right);
    free(entry);
}

DEFINE_AUTO(entry, struct entry *, entry_unref)

static void add_branch(struct entry *entry, const struct entry *branch)
{
    if (branch) {
        entry->weight += branch->weight;
        entry->reach = MAX(entry->reach, branch->reach);
    }
}

/* The model's name and item, between other branches, which it takes. */
static struct entry *entry_like(const struct entry *model, struct entry *left,
                                struct entry *right)
{
    struct entry *entry = xmalloc(sizeof(*entry));

    *entry =
        (struct entry){.references = 1,
                       .priority = model->priority,
                       .name = blob_ref(model->name),
                       .item = item_ref(model->item),
                       .left = left,
                       .right = right,
                       .weight = TARE + model->name->size + model->item->weight,
                       .reach = 1 + model->name->size + model->item->reach};
    add_branch(entry, left);
    add_branch(entry, right);
    return entry;
}

/* Makes treaps of the entries before name, and of those after it. */
static void split(const struct entry *top, const char *name,
                  struct entry **before, struct entry **after)
{
    int order = top ? strcmp(name, top->name->data) : 0;

    if (order == 0) {
        *before = top ? entry_ref(top->left) : NULL;
        *after = top ? entry_ref(top->right) : NULL;
    } else if (order < 0) {
        split(top->left, name, before, after);
        *after = entry_like(top, *after, entry_ref(top->right));
    } else {
        split(top->right, name, before, after);
        *before = entry_like(top, entry_ref(top->left), *before);
    }
}

static struct entry *join(struct entry *before, struct entry *after)
{
    if (!before || !after)
        return entry_ref(before ? before : after);
    if (before->priority > after->priority)
        return entry_like(before, entry_ref(before->left),
                          join(before->right, after));
    return entry_like(after, join(before, after->left),
                      entry_ref(after->right));
}

static struct item *create(enum item_kind kind, size_t weight)
{
    struct item *item = xcalloc(1, sizeof(*item));

    item->references = 1;
    item->kind = kind;
    item->weight = TARE + weight;
    return item;
}

struct item *item_value(struct item *earlier, struct blob *piece)
{
    struct item *value =
        create(ITEM_VALUE, piece->size + (earlier ? earlier->weight : 0));

    value->size = piece->size + (earlier ? earlier->size : 0);
    value->earlier = item_ref(earlier);
    value->piece = piece;
    return value;
}

struct item *item_dir(void)
{
    return create(ITEM_DIR, 0);
}

struct item *item_link(const char *space, const char *target)
{
    struct item *link =
        create(ITEM_LINK, strlen(target) + (space ? strlen(space) : 0));

    link->target = xstrdup(target);
    link->space = space ? xstrdup(space) : NULL;
    return link;
}

struct item *item_ref(struct item *item)
{
    if (item)
        item->references++;
    return item;
}

/* A loop, since a value may have had millions of appends. */
void item_unref(struct item *item)
{
    while (item && --item->references == 0) {
        struct item *earlier = NULL;

        if (item->kind == ITEM_VALUE) {
            earlier = item->earlier;
            blob_unref(item->piece);
        } else if (item->kind == ITEM_DIR) {
            entry_unref(item->entries);
        } else {
            free(item->target);
            free(item->space);
        }
        if (item->label)
            HASH_DEL(item->label->registry->labels, item->label);
        free(item->label);
        free(item);
        item = earlier;
    }
}

bool item_extends(const struct item *later, const struct item *earlier)
{
    if (!item_is(later, ITEM_VALUE) || !item_is(earlier, ITEM_VALUE))
        return false;
    while (later && later->weight > earlier->weight)
        later = later->earlier;
    return later == earlier;
}

struct blob *item_bytes(const struct item *value, const struct item *since)
{
    if (value->earlier == since)
        return blob_ref(value->piece);
    size_t end = value->size - (since ? since->size : 0);
    struct blob *bytes = blob_create(NULL, end);

    for (; value && value != since; value = value->earlier) {
        end -= value->piece->size;
        memcpy(bytes->data + end, value->piece->data, value->piece->size);
    }
    return bytes;
}

struct item *item_child(const struct item *dir, const char *name)
{
    const struct entry *entry = item_is(dir, ITEM_DIR) ? dir->entries : NULL;

    for (int order; entry && (order = strcmp(name, entry->name->data));)
        entry = order < 0 ? entry->left : entry->right;
    return entry ? entry->item : NULL;
}

/* Takes before, and returns it with one more entry at its end. */
static struct entry *add_last(struct entry *before, const char *name,
                              struct item *child)
{
    AUTO(entry) struct entry *taken = before;
    AUTO(blob) struct blob *text = blob_create(name, strlen(name));
    struct entry model = {.name = text, .item = child};

    HASH_VALUE(text->data, text->size, model.priority);
    AUTO(entry) struct entry *leaf = entry_like(&model, NULL, NULL);
    return join(taken, leaf);
}

struct item *item_with(const struct item *dir, const char *name,
                       struct item *child)
{
    AUTO(entry) struct entry *before = NULL, *after = NULL;
    struct item *result = item_dir();

    split(item_is(dir, ITEM_DIR) ? dir->entries : NULL, name, &before, &after);
    if (child)
        before = add_last(before, name, child);
    if ((result->entries = join(before, after))) {
        result->weight += result->entries->weight;
        result->reach = result->entries->reach;
    }
    return result;
}

static void visit_entries(const struct entry *entry, child_visitor *visit,
                          void *arg)
{
    for (; entry; entry = entry->right) {
        visit_entries(entry->left, visit, arg);
        visit(arg, entry->name->data, entry->item);
    }
}

void item_visit(const struct item *dir, child_visitor *visit, void *arg)
{
    visit_entries(dir->entries, visit, arg);
}

const char *registry_name(struct registry *registry, struct item *item)
{
    if (!item->label) {
        struct label *label = xmalloc(sizeof(*label));

        *label = (struct label){registry, item};
        snprintf(label->name, sizeof(label->name), "%s%016llx",
                 registry->prefix, ++registry->count);
        HASH_ADD_STR(registry->labels, name, label);
        item->label = label;
    }
    return item->label->name;
}

struct item *registry_find(const struct registry *registry, const char *name)
{
    struct label *label;

    HASH_FIND_STR(registry->labels, name, label);
    return label ? label->item : NULL;
}
