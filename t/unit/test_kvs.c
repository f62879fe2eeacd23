/* The KVS's tree, against a model: a flat JSON object from each key to its
 * value, or to true for a directory. */
#include "check.h"

#include "modules/kvs/rows.h"
#include "modules/kvs/treeobj.h"
#include "seeded.h"

static struct draft draft;

static int set_up(void **state)
{
    draft = (struct draft){item_dir(), json_object()};
    return 0;
}

static int tear_down(void **state)
{
    item_unref(draft.root);
    json_decref(draft.changed);
    return 0;
}

/* Takes item. */
static int change(const char *key, enum change how, struct item *item)
{
    AUTO(item) struct item *taken = item;
    return keys_change(&draft, key, how, taken, &err);
}

static struct item *text(const char *value)
{
    return item_value(NULL, blob_create(value, strlen(value)));
}

static struct item *find(const char *key)
{
    return keys_find(&(struct search){draft.root, true}, key, &err);
}

static char *get(const char *key)
{
    assert_made(find(key));
    AUTO(blob) struct blob *bytes = item_bytes(find(key), NULL);
    return xstrdup(bytes->data);
}

struct flattening {
    const char *prefix;
    json_t *model;
};

static void flatten_child(void *arg, const char *name, struct item *child)
{
    struct flattening *above = arg;
    AUTO(free) char *key = xasprintf("%s%s", above->prefix, name);
    AUTO(free) char *prefix = xasprintf("%s.", key);

    if (child->kind == ITEM_DIR) {
        json_object_set_new(above->model, key, json_true());
        item_visit(child, flatten_child,
                   &(struct flattening){prefix, above->model});
    } else {
        AUTO(blob) struct blob *bytes = item_bytes(child, NULL);
        json_object_set_new(above->model, key, json_string(bytes->data));
    }
}

static void assert_matches(const struct item *root, const json_t *model)
{
    AUTO(json) json_t *actual = json_object();

    item_visit(root, flatten_child, &(struct flattening){"", actual});
    assert_true(json_equal(actual, model));
}

/* Takes value, which is NULL to remove the key. */
static void model_set(json_t *model, const char *key, json_t *value)
{
    AUTO(free) char *below = xasprintf("%s.", key);
    const char *other;
    json_t *unused;
    void *next;

    json_object_foreach_safe(model, next, other,
                             unused) if (streq(other, key) ||
                                         text_after(other, below))
        json_object_del(model, other);
    if (!value)
        return;
    for (const char *dot = key; (dot = strchr(dot, '.')); dot++)
        json_object_setn_new(model, key, dot - key, json_true());
    json_object_set_new(model, key, value);
}

/* Few enough to collide.  "!" sorts before the dot. */
static char *pick_key(void)
{
    static const char *const names[] = {"a", "b", "!", "a!", "c", "é"};
    AUTO(strv) struct strv parts = {0};

    for (int depth = pick(1, 3); depth > 0; depth--)
        strv_add(&parts, names[pick(0, ARRAY_SIZE(names) - 1)]);
    return strv_join(&parts, ".");
}

static void copy_at_random(json_t *model, const char *key)
{
    AUTO(free) char *source = pick_key();
    AUTO(free) char *prefix = xasprintf("%s.", source);
    AUTO(json) json_t *before = json_copy(model);
    json_t *value = json_object_get(before, source);
    const char *other;

    assert_true(!find(source) == !value);
    if (!value || json_object_size(model) > 200)
        return;
    assert_ok(change(key, CHANGE_SET, item_ref(find(source))));
    model_set(model, key, json_incref(value));
    json_object_foreach (before, other, value) {
        if (!text_after(other, prefix))
            continue;
        AUTO(free) char *copy = xasprintf("%s.%s", key, other + strlen(prefix));
        json_object_set(model, copy, value);
    }
}

static void change_at_random(json_t *model)
{
    AUTO(free) char *key = pick_key();
    const char *value = &"xyz"[pick(0, 3)];
    const json_t *old = json_object_get(model, key);
    int choice = pick(0, 7);

    if (choice == 0) {
        assert_ok(change(key, CHANGE_SET, NULL));
        model_set(model, key, NULL);
    } else if (choice == 1) {
        assert_ok(change(key, CHANGE_SET, item_dir()));
        model_set(model, key, json_true());
    } else if (choice == 2) {
        copy_at_random(model, key);
    } else if (choice == 3 && old) {
        assert_refused(change(key, CHANGE_CREATE, text(value)), "File exists");
    } else if (choice <= 4) {
        assert_ok(
            change(key, choice == 3 ? CHANGE_CREATE : CHANGE_SET, text(value)));
        model_set(model, key, json_string(value));
    } else if (json_is_true(old)) {
        assert_refused(change(key, CHANGE_APPEND, text(value)), "Is a dir");
    } else {
        assert_ok(change(key, CHANGE_APPEND, text(value)));
        model_set(
            model, key,
            json_sprintf("%s%s", old ? json_string_value(old) : "", value));
    }
}

static void write_row(void *table, const char *row, json_t *value,
                      struct blob *bytes)
{
    assert_null(bytes); /* the values here are small */
    if (value)
        json_object_set_new(table, row, value);
    else
        json_object_del(table, row);
}

static struct item *load_rows(const json_t *table)
{
    AUTO(free) char *in_order = json_dumps(table, JSON_SORT_KEYS);
    AUTO(json) json_t *sorted = json_loads(in_order, 0, NULL);
    struct draft loading = {item_dir()};
    const char *row;
    json_t *value;

    json_object_foreach (sorted, row, value)
        assert_ok(rows_load(&loading, row, value, NULL, &err));
    return loading.root;
}

static void tree_snapshots_and_rows_agree_with_the_model(void **state)
{
    AUTO(json) json_t *model = json_object(), *table = json_object();

    for (int round = 0; round < ROUNDS; round++) {
        AUTO(item) struct item *snapshot = item_ref(draft.root);
        AUTO(json) json_t *model_then = json_copy(model);

        for (int count = pick(1, 8); count > 0; count--)
            change_at_random(model);
        assert_matches(draft.root, model);
        assert_matches(snapshot, model_then);

        rows_update(snapshot, draft.root, draft.changed, write_row, table);
        json_object_clear(draft.changed);
        AUTO(item) struct item *loaded = load_rows(table);
        assert_matches(loaded, model);
    }
}

static void stored_rows_keep_their_format(void **state)
{
    AUTO(item) struct item *empty = item_ref(draft.root);
    json_t *table = json_object();

    assert_ok(change("a.b", CHANGE_SET, text("1")));
    assert_ok(change("a.b", CHANGE_APPEND, text("2")));
    assert_ok(change("l", CHANGE_SET, item_link(NULL, "a")));
    rows_update(empty, draft.root, draft.changed, write_row, table);
    assert_json(table,
                "{'kvs.key.a..00000000':{'ver':1,'type':'dir','data':{}},"
                "'kvs.key.a.b..00000000':{'ver':1,'type':'val','data':'MQ=='},"
                "'kvs.key.a.b..00000001':{'ver':1,'type':'val','data':'Mg=='},"
                "'kvs.key.l..00000000':"
                "{'ver':1,'type':'symlink','data':{'target':'a'}}}");
}

static void removing_all_gives_back_the_weight(void **state)
{
    size_t empty = draft.root->weight;

    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < 2000; i++) {
            AUTO(free) char *key = xasprintf("k%05d", i);
            assert_ok(change(key, CHANGE_SET, pass == 0 ? text(key) : NULL));
        }
        assert_true((draft.root->weight == empty) == (pass == 1));
    }
}

static void links_are_followed_but_not_for_ever(void **state)
{
    assert_ok(change("l", CHANGE_SET, item_link(NULL, "a.b")));
    assert_ok(change("l.c", CHANGE_SET, text("1")));
    assert_text(get("a.b.c"), "1");
    assert_text(get(".l..c."), "1");
    assert_non_null(json_object_get(draft.changed, "a"));
    assert_refused(change("l", CHANGE_APPEND, text("1")), "append to a link");
    assert_ok(change("l", CHANGE_SET, item_link(NULL, "l.x")));
    assert_not_made(find("l"), "Too many levels");
    assert_ok(change("n", CHANGE_SET, item_link("other", "x")));
    assert_refused(change("n.y", CHANGE_SET, text("1")), "to a namespace");
}

static void keys_and_values_have_limits(void **state)
{
    AUTO(free) char *longest = xasprintf("%0*d", KEY_MAX, 0);

    assert_ok(change(longest, CHANGE_SET, text("1")));
    assert_refused(change("a", CHANGE_SET, item_ref(draft.root)), "too long");
    assert_refused(change(".", CHANGE_SET, NULL), "top directory");
    assert_refused(change("", CHANGE_SET, NULL), "empty");
    assert_ok(change("big", CHANGE_SET,
                     item_value(NULL, blob_create(NULL, KVS_VALUE_MAX))));
    assert_refused(change("big", CHANGE_APPEND, text("1")), "too large");
}

static void a_reference_lasts_as_long_as_its_item(void **state)
{
    struct registry registry = {"sha1-"};

    assert_ok(change("a.b", CHANGE_SET, text("1")));
    AUTO(json) json_t *dirref = treeobj_brief(&registry, find("a"));
    assert_ok(change("c", CHANGE_SET, treeobj_decode(dirref, &registry, &err)));
    assert_ok(change("a", CHANGE_SET, NULL));
    assert_text(get("c.b"), "1");
    assert_ok(change("c", CHANGE_SET, NULL));
    assert_not_made(treeobj_decode(dirref, &registry, &err), "or recent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(tree_snapshots_and_rows_agree_with_the_model),
        FRESH(stored_rows_keep_their_format),
        FRESH(removing_all_gives_back_the_weight),
        FRESH(links_are_followed_but_not_for_ever),
        FRESH(keys_and_values_have_limits),
        FRESH(a_reference_lasts_as_long_as_its_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
