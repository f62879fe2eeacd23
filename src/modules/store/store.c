/* store.c - the module that keeps job records, output, and the state of other
 * modules.
 *
 *     store.query   statement, args, keep, slate; the bulk
 *                                              ->  rows; a BLOB as the bulk
 *     store.sync                               ->  fails unless all is written
 *     store.flush                              ->  all would outlast a kill
 *     store.append  spool, offset; the bulk
 *     store.read    spool, offset, size        ->  up to that many bytes
 *     store.remove  spool
 *
 * Requests take effect in order, and are answered after their commit.  With a
 * statedir that is synced to disk.  Without one it is all in a scratch folder,
 * and a write that says "patient", or wants no answer, waits for company, since
 * waking the thread costs more than the write.
 *
 * With a statedir, a write that says "slate" is put there (slate.h), and waits
 * for the commit of some other request, which its sender must see to.  Only a
 * store.flush is answered ahead of that.
 *
 * A write that the disk does not take is refused, unless it says "keep".  Then
 * reads see it, and it is answered when the disk has recovered (clerk.h).  With
 * a statedir, every append is kept.  The jobs module is told of both moments:
 *
 *     job-manager.store-trouble  troubled */
#include "broker/module.h"
#include "common/base/alloc.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "modules/store/worker.h"

struct store {
    struct module *module;
    struct worker *worker;
    char *scratch;       /* NULL if there is a statedir */
    struct error logged; /* the last failure, if nothing has worked since */
};

/* One failed commit fails all its writes, which may be a million. */
static void log_failure(struct store *store, const struct work *work)
{
    if (!streq(store->logged.text, work->failure->text))
        module_log(store->module, LOG_ERR, "%s%s",
                   work->keep ? "the latest changes are not stored: " : "",
                   work->failure->text);
    store->logged = *work->failure;
}

static void on_troubled(void *arg, const struct error *why)
{
    struct store *store = arg;

    store->logged.text[0] = '\0';
    if (why)
        module_log(store->module, LOG_ERR,
                   "new jobs are refused until the store can be written: %s",
                   why->text);
    else
        module_log(store->module, LOG_NOTICE, "the store is written again");
    module_send(store->module,
                msg_notice(0, "job-manager.store-trouble",
                           xpack("{s:b}", "troubled", why != NULL)));
}

static void on_done(void *arg, struct work *work)
{
    struct store *store = arg;
    struct msg *request = work->request;
    bool wants_answer = !(request->flags & MSG_NORESPONSE);

    if (!work->failure)
        store->logged.text[0] = '\0';
    else if (!wants_answer || (work->keep && !store->scratch))
        log_failure(store, work);
    if (wants_answer && work->failure)
        module_respond_error(store->module, request, work->failure);
    else if (wants_answer)
        module_send(store->module,
                    msg_with_bulk(msg_response(request, xpack("{s:O*}", "rows",
                                                              work->rows)),
                                  blob_ref(work->bytes)));
    work_destroy(work);
}

static int add_work(struct store *store, struct msg *request, struct work work)
{
    struct work *copy = xmalloc(sizeof(*copy));

    *copy = work;
    copy->request = msg_ref(request);
    copy->patient = store->scratch &&
                    ((request->flags & MSG_NORESPONSE) ||
                     json_is_true(json_object_get(request->json, "patient")));
    worker_add(store->worker, copy);
    return 0;
}

static int on_query(void *self, struct msg *request, struct error *err)
{
    struct work work = {.kind = WORK_QUERY};
    int keep = false, slate = false;

    if (msg_unpack(request, err, "{s:s s?o s?b s?b}", "statement",
                   &work.statement, "args", &work.args, "keep", &keep, "slate",
                   &slate) < 0)
        return -1;
    work.keep = keep;
    work.slate = keep && slate;
    return add_work(self, request, work);
}

static int on_sync(void *self, struct msg *request, struct error *err)
{
    return add_work(self, request, (struct work){.kind = WORK_SYNC});
}

static int on_flush(void *self, struct msg *request, struct error *err)
{
    return add_work(self, request,
                    (struct work){.kind = WORK_FLUSH, .keep = true});
}

static int on_append(void *self, struct msg *request, struct error *err)
{
    const struct store *store = self;
    struct work work = {.kind = WORK_APPEND, .keep = !store->scratch};

    if (msg_unpack(request, err, "{s:I s:I}", "spool", &work.spool, "offset",
                   &work.offset) < 0)
        return -1;
    return add_work(self, request, work);
}

static int on_read(void *self, struct msg *request, struct error *err)
{
    struct work work = {.kind = WORK_READ};

    if (msg_unpack(request, err, "{s:I s:I s:I}", "spool", &work.spool,
                   "offset", &work.offset, "size", &work.size) < 0)
        return -1;
    return add_work(self, request, work);
}

static int on_remove(void *self, struct msg *request, struct error *err)
{
    struct work work = {.kind = WORK_REMOVE};

    if (msg_unpack(request, err, "{s:I}", "spool", &work.spool) < 0)
        return -1;
    return add_work(self, request, work);
}

static void unload(void *self)
{
    struct store *store = self;

    if (store->worker)
        worker_destroy(store->worker);
    if (store->scratch)
        files_remove_tree(store->scratch);
    free(store->scratch);
    free(store);
}

static void *load(struct module *module, struct error *err)
{
    const char *statedir = module_attr(module, "statedir");
    struct store *store = xcalloc(1, sizeof(*store));

    store->module = module;
    if (!statedir) {
        store->scratch = xasprintf("%s/store", module_attr(module, "rundir"));
        files_remove_tree(store->scratch); /* what a killed broker left */
    }
    AUTO(free) char *dir = statedir ? files_ensure_lasting_dir(statedir, err)
                                    : files_ensure_dir(store->scratch, err);
    struct worker_hooks hooks = {on_done, on_troubled, store};
    if (dir && (store->worker = worker_create(module_loop(module), dir,
                                              statedir, hooks, err)))
        return store;
    unload(store);
    return NULL;
}

const struct module_type store_module = {
    .name = "store",
    .leader_only = true,
    .load = load,
    .unload = unload,
    .handlers =
        (const struct handler[]){
            {"store.query", on_query, HANDLER_INTERNAL},
            {"store.sync", on_sync, HANDLER_INTERNAL},
            {"store.flush", on_flush, HANDLER_INTERNAL},
            {"store.append", on_append, HANDLER_INTERNAL},
            {"store.read", on_read, HANDLER_INTERNAL},
            {"store.remove", on_remove, HANDLER_INTERNAL},
            {0},
        },
};
