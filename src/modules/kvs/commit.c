/* commit.c - changes to the keys, all of a request's or none.
 *
 *     kvs.commit  namespace, ops: [{key, flags, dirent}]  ->  rootref, rootseq
 *
 * A null dirent removes the key.  Two extensions: an op with "bulk" has the
 * request's bulk as its value, and one with "exclusive" fails if its key
 * exists.  The request's own flags ask for what every commit here gets. */
#include "common/base/alloc.h"
#include "common/message/kvs.h"
#include "modules/kvs/kvs.h"
#include "modules/kvs/treeobj.h"

enum {
    RECENT_COST_MAX = 16 << 20,
    NAMES_MAX = 1 << 19, /* each costs a copy of a directory's spine */
    OP_COST = 2048,      /* about the entries that one change copies */
};

static void forget_oldest(struct kvs *kvs)
{
    struct recent *oldest = &kvs->recent[kvs->oldest];

    item_unref(oldest->root);
    kvs->recent_cost -= oldest->cost;
    kvs->oldest = (kvs->oldest + 1) % RECENT_MAX;
    kvs->nrecent--;
}

void kvs_forget_recent(struct kvs *kvs)
{
    while (kvs->nrecent > 0)
        forget_oldest(kvs);
}

/* Takes root.  The cost is what only it keeps in memory. */
static void remember(struct kvs *kvs, struct item *root, size_t cost)
{
    if (kvs->nrecent == RECENT_MAX)
        forget_oldest(kvs);
    kvs->recent[(kvs->oldest + kvs->nrecent++) % RECENT_MAX] =
        (struct recent){root, cost};
    kvs->recent_cost += cost;
    while (kvs->recent_cost > RECENT_COST_MAX)
        forget_oldest(kvs);
}

void commit_finish(struct kvs *kvs, struct commit *commit)
{
    remember(kvs, commit->space->shown.root, commit->dropped);
    commit->space->shown = commit->result;
    module_respond(kvs->module, commit->request,
                   kvs_describe(kvs, &commit->result));
    kvs_review_watches(kvs);
    msg_unref(commit->request);
    free(commit);
}

void commit_fail(struct kvs *kvs, struct commit *commit,
                 const struct error *why)
{
    module_respond_error(kvs->module, commit->request, why);
    item_unref(commit->result.root);
    msg_unref(commit->request);
    free(commit);
}

static int apply(struct kvs *kvs, struct draft *draft, json_t *op,
                 struct blob *bulk, struct error *err)
{
    AUTO(item) struct item *item = NULL;
    int flags = 0, in_bulk = false, exclusive = false;
    json_t *dirent = NULL;
    const char *key;

    if (json_take_apart(op, "operation", err, "{s:s s?i s?o s?b s?b}", "key",
                        &key, "flags", &flags, "dirent", &dirent, "bulk",
                        &in_bulk, "exclusive", &exclusive) < 0)
        return -1;
    if (flags & ~KVS_APPEND)
        return fail(err, "%s: unknown flags %#x", key, flags & ~KVS_APPEND);
    if (in_bulk)
        item = item_value(NULL, bulk ? blob_ref(bulk) : blob_create("", 0));
    else if (!json_is_null(dirent) &&
             !(item = treeobj_decode(dirent, &kvs->registry, err)))
        return fail_code(err, err->code, "%s: %s", key, err->text);
    enum change change = exclusive ? CHANGE_CREATE
                         : flags   ? CHANGE_APPEND
                                   : CHANGE_SET;
    if (keys_change(draft, key, change, item, err) < 0)
        return -1;
    draft->dropped += OP_COST;
    return 0;
}

static int check_ops(const json_t *ops, struct error *err)
{
    size_t i, names = json_array_size(ops);
    json_t *op;

    if (!json_is_array(ops))
        return fail_code(err, EPROTO, "a commit's ops must be a list");
    json_array_foreach (ops, i, op)
        for (const char *c = json_string_value(json_object_get(op, "key"));
             c && *c; c++)
            names += *c == '.';
    if (names > NAMES_MAX)
        return fail_code(
            err, E2BIG,
            "the commit's keys have too many parts in all (the limit is %d)",
            NAMES_MAX);
    return 0;
}

static void auto_draft(struct draft *draft)
{
    item_unref(draft->root);
    json_decref(draft->changed);
}

static int on_commit(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    struct space *space;
    const char *name;
    json_t *ops, *op;
    size_t i;

    if (msg_unpack(request, err, "{s:s s:o}", "namespace", &name, "ops", &ops) <
            0 ||
        !(space = kvs_find_space(kvs, name, err)) || check_ops(ops, err) < 0)
        return -1;
    struct keeper *keeper = space == kvs->primary ? kvs->keeper : NULL;
    if (keeper && keeper_check_room(keeper, err) < 0)
        return -1;

    AUTO(draft) struct draft draft = {item_ref(space->tip.root),
                                      keeper ? json_object() : NULL};
    json_array_foreach (ops, i, op)
        if (apply(kvs, &draft, op, request->bulk, err) < 0)
            return -1;
    int64_t growth = (int64_t)(draft.root->weight - space->tip.root->weight);
    if (kvs_check_room(kvs, growth, err) < 0)
        return -1;

    int sequence = space->tip.sequence + (space->tip.sequence < INT32_MAX);
    struct commit *commit = xmalloc(sizeof(*commit));
    *commit = (struct commit){msg_ref(request),
                              space,
                              {item_ref(draft.root), sequence},
                              draft.dropped};
    kvs_set_tip(kvs, space, (struct version){STEAL(draft.root), sequence});
    if (keeper)
        keeper_add(keeper, commit, draft.changed);
    else
        commit_finish(kvs, commit);
    return 0;
}

const struct handler kvs_commit_handlers[] = {{"kvs.commit", on_commit}, {0}};
