/* item.h - what a key names: a value, a directory or a link.
 *
 * An item never changes.  A change makes a new one that shares the rest, so a
 * root is a snapshot, a copy is a reference, a commit that fails leaves nothing
 * behind, and two items that differ have different addresses. */
#pragma once

#include <stdbool.h>

#include "common/base/blob.h"

enum item_kind { ITEM_VALUE, ITEM_DIR, ITEM_LINK };

struct item {
    int references;
    enum item_kind kind;
    size_t weight; /* about the memory that it would take if it shared none */
    size_t reach;  /* the longest key below it, with a dot before that */
    struct label *label; /* see registry_name */
    union {
        struct {
            size_t size;
            struct item *earlier; /* the value before its last append */
            struct blob *piece;   /* the bytes after that */
        };
        struct entry *entries;
        struct {
            char *target;
            char *space; /* the target's namespace; NULL for the link's */
        };
    };
};

/* Takes piece.  The value is `earlier`, unless that is NULL, and then piece. */
struct item *item_value(struct item *earlier, struct blob *piece);
struct item *item_dir(void);
struct item *item_link(const char *space, const char *target);

/* Both accept NULL. */
struct item *item_ref(struct item *item);
void item_unref(struct item *item);
DEFINE_AUTO(item, struct item *, item_unref)

static inline bool item_is(const struct item *item, enum item_kind kind)
{
    return item && item->kind == kind;
}

/* Whether both are values, and appends alone led from earlier to later. */
bool item_extends(const struct item *later, const struct item *earlier);

/* A value's bytes, less those of one that it extends, which may be NULL. */
struct blob *item_bytes(const struct item *value, const struct item *since);

/* Borrowed; NULL if there is none, or dir is no directory. */
struct item *item_child(const struct item *dir, const char *name);

/* A directory like dir, where name is child, or is missing if that is NULL. */
struct item *item_with(const struct item *dir, const char *name,
                       struct item *child);

/* In the order of their names. */
typedef void child_visitor(void *arg, const char *name, struct item *child);
void item_visit(const struct item *dir, child_visitor *visit, void *arg);

/* Names for items, where RFC 11 has hashes.  They look like blobrefs, and hold
 * for as long as something else refers to the item.  It must outlive them. */
struct registry {
    char prefix[32]; /* of 29 characters, which differ between instances */
    unsigned long long count;
    struct label *labels;
};

/* Both results are borrowed.  The second is NULL if the item is gone. */
const char *registry_name(struct registry *registry, struct item *item);
struct item *registry_find(const struct registry *registry, const char *name);
