/* lookup.c - reading keys, waiting for them, and watching them.
 *
 *     kvs.lookup        namespace or rootdir, key, flags  ->  val
 *     kvs-watch.lookup  the same, with flags that wait; a stream
 *     kvs-watch.cancel  matchtag
 *     kvs.wait-version  namespace, rootseq                ->  rootref, rootseq
 *
 * An extension: with "bulk", a value comes back as the bulk.
 *
 * Each watch looks its key up again after every commit, and so it also sees
 * what happens to the directories and links on the way. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/message/kvs.h"
#include "common/message/wire.h"
#include "modules/kvs/kvs.h"
#include "modules/kvs/treeobj.h"

/* The strings are the request's. */
struct question {
    struct kvs *kvs;
    struct msg *request;
    const char *space, *key;
    int flags, in_bulk;
};

struct watch {
    struct question question; /* with no key, it waits for the sequence */
    int sequence;
    struct held *held;
    struct item *seen;
    struct blob *said; /* the last response, for KVS_UNIQ */
    struct watch *prev, *next;
};

static struct item *find_root(void *kvs, const char *name)
{
    const struct space *space = kvs_find_space(kvs, name, NULL);

    return space ? space->shown.root : NULL;
}

static int check_kind(const struct question *question, const struct item *item,
                      struct error *err)
{
    const char *key = question->key;

    if (question->flags & KVS_TREEOBJ)
        return 0;
    if (question->flags & KVS_READLINK)
        return item->kind == ITEM_LINK ? 0 : fail(err, "%s: Not a link", key);
    if (!(question->flags & KVS_READDIR) == (item->kind != ITEM_DIR))
        return 0;
    int code = item->kind == ITEM_DIR ? EISDIR : ENOTDIR;
    return fail_code(err, code, "%s: %s", key, strerror(code));
}

/* root may be NULL for that of the question's namespace. */
static struct item *find(const struct question *question, struct item *root,
                         struct error *err)
{
    struct search search = {root,
                            !(question->flags & (KVS_READLINK | KVS_TREEOBJ)),
                            find_root, question->kvs};

    if (!root) {
        const struct space *space =
            kvs_find_space(question->kvs, question->space, err);
        if (!space)
            return NULL;
        search.root = space->shown.root;
    }
    struct item *item = keys_find(&search, question->key, err);
    return item && check_kind(question, item, err) == 0 ? item : NULL;
}

/* Of a value, it has only what was appended since that earlier one, if any. */
static struct msg *answer(const struct question *question, struct item *item,
                          const struct item *since, struct error *err)
{
    struct registry *registry = &question->kvs->registry;
    json_t *val;

    if ((question->flags & KVS_TREEOBJ) || item->kind == ITEM_LINK) {
        val = treeobj_brief(registry, item);
    } else if (item->kind == ITEM_DIR) {
        val = treeobj_listing(registry, item);
    } else if (question->in_bulk) {
        return msg_with_bulk(msg_response(question->request, json_object()),
                             item_bytes(item, since));
    } else {
        AUTO(blob) struct blob *bytes = item_bytes(item, since);
        val = treeobj_value(bytes);
    }
    AUTO(msg) struct msg *response =
        msg_response(question->request, xpack("{s:o}", "val", val));
    if (msg_text(response)->size < WIRE_MAX_BYTES - (1 << 20))
        return STEAL(response);
    error_set(err, EMSGSIZE, "%s: the directory is too large to list",
              question->key);
    return NULL;
}

static int read_question(struct question *question, struct kvs *kvs,
                         struct msg *request, int allowed, struct error *err)
{
    *question = (struct question){kvs, request, "primary"};
    if (request->flags & MSG_NORESPONSE)
        return fail_code(err, EPROTO, "a lookup must want an answer");
    if (msg_unpack(request, err, "{s:s s?s s?i s?b}", "key", &question->key,
                   "namespace", &question->space, "flags", &question->flags,
                   "bulk", &question->in_bulk) < 0)
        return -1;
    allowed |= KVS_READDIR | KVS_READLINK | KVS_TREEOBJ;
    if (question->flags & ~allowed)
        return fail(err, "%s does not take the flags %#x", request->topic,
                    question->flags & ~allowed);
    return 0;
}

static int on_lookup(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    AUTO(item) struct item *root = NULL;
    struct question question;
    struct item *item;
    struct msg *response;

    if (read_question(&question, kvs, request, 0, err) < 0)
        return -1;
    json_t *rootdir = json_object_get(msg_json(request), "rootdir");
    if (rootdir && !(root = treeobj_decode(rootdir, &kvs->registry, err)))
        return -1;
    if (!(item = find(&question, root, err)) ||
        !(response = answer(&question, item, NULL, err)))
        return -1;
    module_send(kvs->module, response);
    return 0;
}

static void destroy_watch(void *arg)
{
    struct watch *watch = arg;

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is in the list */
    DL_DELETE(watch->question.kvs->watches, watch);
    held_release(watch->held);
    item_unref(watch->seen);
    blob_unref(watch->said);
    free(watch);
}

/* Takes response. */
static void tell(struct watch *watch, struct msg *response)
{
    AUTO(blob) struct blob *before = STEAL(watch->said);

    if (watch->question.flags & KVS_UNIQ)
        watch->said =
            blob_ref(response->bulk ? response->bulk : msg_text(response));
    if (before && watch->said && blob_equal(before, watch->said))
        msg_unref(response);
    else
        module_send(watch->question.kvs->module, response);
}

/* These two return 1 while the watch goes on, and 0 once it is answered. */
static int review_key(struct watch *watch, struct error *err)
{
    const struct question *question = &watch->question;
    struct item *item = find(question, NULL, err);

    if (!item && !watch->seen && (question->flags & KVS_WAITCREATE) &&
        (err->code == ENOENT || err->code == ENOTSUP))
        return 1;
    if (!item)
        return -1;
    if (item == watch->seen)
        return 1;
    struct item *since =
        question->flags & KVS_WATCH_APPEND ? watch->seen : NULL;
    if (since && !item_extends(item, since))
        return fail(err, "%s: it was overwritten, not appended to",
                    question->key);
    struct msg *response = answer(question, item, since, err);
    if (!response)
        return -1;
    tell(watch, response);
    item_unref(watch->seen);
    watch->seen = item_ref(item);
    return (question->flags & KVS_WATCH) != 0;
}

static int review_version(struct watch *watch, struct error *err)
{
    struct kvs *kvs = watch->question.kvs;
    const struct space *space = kvs_find_space(kvs, watch->question.space, err);

    if (!space)
        return -1;
    if (space->shown.sequence < watch->sequence)
        return 1;
    return module_respond(kvs->module, watch->question.request,
                          kvs_describe(kvs, &space->shown));
}

static void review(struct watch *watch)
{
    struct module *module = watch->question.kvs->module;
    struct msg *request = watch->question.request;
    struct error err;
    int result = watch->question.key ? review_key(watch, &err)
                                     : review_version(watch, &err);

    if (result > 0)
        return;
    if (result < 0)
        module_respond_error(module, request, &err);
    else if (request->flags & MSG_STREAMING)
        module_end_stream(module, request);
    destroy_watch(watch);
}

void kvs_review_watches(struct kvs *kvs)
{
    struct watch *watch, *next;

    DL_FOREACH_SAFE (kvs->watches, watch, next)
        review(watch);
}

static int add_watch(struct question question, int sequence)
{
    struct watch *watch = xmalloc(sizeof(*watch));

    *watch = (struct watch){question, sequence};
    watch->held = module_hold(question.kvs->module, question.request,
                              destroy_watch, watch);
    DL_APPEND(question.kvs->watches, watch);
    review(watch);
    return 0;
}

static int on_watch(void *self, struct msg *request, struct error *err)
{
    struct question question;

    if (read_question(&question, self, request,
                      KVS_WATCH | KVS_WAITCREATE | KVS_WATCH_FULL | KVS_UNIQ |
                          KVS_WATCH_APPEND | KVS_STREAM,
                      err) < 0)
        return -1;
    if ((question.flags & KVS_WATCH) && !(request->flags & MSG_STREAMING))
        return fail_code(err, EPROTO, "a watch needs the streaming flag");
    if (question.flags & KVS_WATCH_APPEND) /* equal appends are still news */
        question.flags &= ~KVS_UNIQ;
    return add_watch(question, 0);
}

static int on_cancel(void *self, struct msg *request, struct error *err)
{
    struct kvs *kvs = self;
    struct watch *watch = module_find_held(kvs->module, request, destroy_watch);

    if (watch) {
        int code = watch->question.flags & KVS_WATCH ? ENODATA : ECANCELED;
        module_send(kvs->module,
                    msg_error(watch->question.request, code, NULL));
        destroy_watch(watch);
    }
    return module_respond(kvs->module, request, NULL);
}

static int on_wait_version(void *self, struct msg *request, struct error *err)
{
    struct question question = {self, request};
    int sequence;

    if (msg_unpack(request, err, "{s:s s:i}", "namespace", &question.space,
                   "rootseq", &sequence) < 0)
        return -1;
    return add_watch(question, sequence);
}

const struct handler kvs_lookup_handlers[] = {
    {"kvs.lookup", on_lookup},
    {"kvs-watch.lookup", on_watch},
    {"kvs-watch.cancel", on_cancel},
    {"kvs.wait-version", on_wait_version},
    {0},
};
