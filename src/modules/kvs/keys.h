/* keys.h - finding and changing items by key, with no I/O.
 *
 * A key is names between dots, counted from a root; "." is the root itself.
 * Links are followed, except in the last place of a key that is changed. */
#pragma once

#include "common/base/json.h"
#include "common/message/kvs.h"
#include "modules/kvs/item.h"

enum { KEY_MAX = 1024 };

struct search {
    struct item *root;
    bool follow; /* a link in the last place, too */
    /* The root of another namespace; NULL if there is no such one. */
    struct item *(*find_root)(void *arg, const char *space);
    void *arg;
};

/* Borrowed from a root.  If there is none, the code is ENOENT. */
struct item *keys_find(const struct search *search, const char *key,
                       struct error *err);

/* A root in the course of a commit.  Start with a reference in `root`. */
struct draft {
    struct item *root;
    /* NULL, or an object that gains as its keys the tops of what has changed,
     * with no links in them. */
    json_t *changed;
    size_t dropped; /* the weight of what was replaced or removed */
};

enum change { CHANGE_SET, CHANGE_CREATE, CHANGE_APPEND };

/* Setting NULL removes the key.  Directories are made on the way, in place of
 * any value.  On failure the draft is as it was. */
int keys_change(struct draft *draft, const char *key, enum change change,
                struct item *item, struct error *err);
