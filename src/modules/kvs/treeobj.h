/* treeobj.h - items as the tree objects of RFC 11. */
#pragma once

#include "common/base/json.h"
#include "modules/kvs/item.h"

/* A new reference.  With no registry, a dirref or a valref is refused. */
struct item *treeobj_decode(json_t *json, const struct registry *registry,
                            struct error *err);

/* A val. */
json_t *treeobj_value(const struct blob *bytes);

/* A symlink. */
json_t *treeobj_link(const struct item *link);

/* As in a directory: a reference, unless it is a link or a short value. */
json_t *treeobj_brief(struct registry *registry, struct item *item);

/* A dir, with each entry in brief. */
json_t *treeobj_listing(struct registry *registry, const struct item *dir);
