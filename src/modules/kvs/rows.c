#include "modules/kvs/rows.h"

#include "common/base/alloc.h"
#include "common/base/strv.h"
#include "common/base/text.h"
#include "modules/kvs/treeobj.h"

enum { LARGE_BYTES = 4096 };

#define BYTES_BESIDE "bytes"

/* A pass over the rows of one key, and of all below it. */
struct pass {
    const char *key;
    bool deleting;
    row_writer *write_row;
    void *arg;
};

static json_t *encode(const struct item *item)
{
    if (item->kind == ITEM_VALUE)
        return treeobj_value(item->piece);
    if (item->kind == ITEM_LINK)
        return treeobj_link(item);
    return xpack("{s:{} s:s s:i}", "data", "type", "dir", "ver", 1);
}

static void pass_row(const struct pass *pass, const struct item *item,
                     size_t offset)
{
    AUTO(free) char *row =
        xasprintf(ROWS_PREFIX "%s..%08zx", pass->key, offset);

    if (pass->deleting)
        pass->write_row(pass->arg, row, NULL, NULL);
    else if (item->kind == ITEM_VALUE && item->piece->size >= LARGE_BYTES)
        pass->write_row(pass->arg, row, json_string(BYTES_BESIDE), item->piece);
    else
        pass->write_row(pass->arg, row, encode(item), NULL);
}

/* An empty piece has the offset of the next, so it has no row, unless it is
 * all that there is. */
static void pass_pieces(const struct pass *pass, const struct item *value,
                        const struct item *since)
{
    if (value->size == 0)
        pass_row(pass, value, 0);
    for (; value && value != since; value = value->earlier)
        if (value->piece->size > 0)
            pass_row(pass, value, value->size - value->piece->size);
}

static child_visitor pass_child;

static void pass_item(struct pass *pass, const struct item *item)
{
    if (item_is(item, ITEM_VALUE))
        pass_pieces(pass, item, NULL);
    else if (item)
        pass_row(pass, item, 0);
    if (item_is(item, ITEM_DIR))
        item_visit(item, pass_child, pass);
}

static void pass_child(void *arg, const char *name, struct item *child)
{
    struct pass below = *(struct pass *)arg;
    AUTO(free) char *key = xasprintf("%s.%s", below.key, name);

    below.key = key;
    pass_item(&below, child);
}

static const struct item *descend(const struct item *item, const char *key)
{
    AUTO(strv) struct strv names = {0};

    strv_split(&names, key, ".");
    for (size_t i = 0; i < names.count; i++)
        item = item_child(item, names.items[i]);
    return item;
}

void rows_update(const struct item *from, const struct item *to,
                 json_t *changed, row_writer *write_row, void *arg)
{
    const char *key;
    json_t *unused;

    json_object_foreach (changed, key, unused) {
        const struct item *old = descend(from, key), *new = descend(to, key);
        struct pass deletion = {key, true, write_row, arg};
        struct pass addition = {key, false, write_row, arg};

        if (item_extends(new, old)) {
            pass_pieces(&addition, new, old);
        } else if (new != old) {
            pass_item(&deletion, old);
            pass_item(&addition, new);
        }
    }
}

bool rows_has_bytes(const json_t *value)
{
    return json_is_string(value) &&
           streq(json_string_value(value), BYTES_BESIDE);
}

int rows_load(struct draft *draft, const char *row, json_t *value,
              struct blob *bytes, struct error *err)
{
    const char *start = text_after(row, ROWS_PREFIX);
    const char *end = start ? strstr(start, "..") : NULL;

    if (!end)
        return fail(err, "it is not the name of a key");
    AUTO(free) char *key = xstrndup(start, end - start);
    AUTO(item) struct item *item = bytes ? item_value(NULL, blob_ref(bytes))
                                         : treeobj_decode(value, NULL, err);
    if (!item)
        return -1;
    /* Some names sort before the dot, and so before their directory's row. */
    if (item->kind == ITEM_DIR && descend(draft->root, key))
        return 0;
    return keys_change(draft, key,
                       item->kind == ITEM_VALUE ? CHANGE_APPEND : CHANGE_SET,
                       item, err);
}
