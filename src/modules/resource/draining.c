/* draining.c - drains and undrains nodes on request.
 *
 *     resource.drain    targets, reason, mode
 *     resource.undrain  targets, mode
 *
 * With a statedir, a change is answered after its commit. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/message/store.h"
#include "modules/resource/inventory.h"

#define STATE_KEY "resource.drains"

/* A request that waits for the store. */
struct commit {
    struct inventory *inventory;
    struct msg *request;
    struct call *call;
    struct commit *prev, *next;
};

void draining_tell_scheduler(struct inventory *inventory)
{
    module_send(
        inventory->module,
        msg_notice(0, "sched.drained",
                   xpack("{s:o}", "ranks",
                         idset_to_json(drains_ranks(inventory->drains)))));
}

static void commit_destroy(struct commit *commit)
{
    DL_DELETE(commit->inventory->commits, commit);
    call_cancel(commit->call);
    msg_unref(commit->request);
    free(commit);
}

static void on_committed(void *arg, struct msg *response)
{
    struct commit *commit = arg;
    struct module *module = commit->inventory->module;
    struct error err;

    commit->call = NULL;
    if (store_check_sync(response, &err) == 0)
        module_respond(module, commit->request, NULL);
    else
        module_respond_error(module, commit->request, &err);
    commit_destroy(commit);
}

static int finish_change(struct inventory *inventory, struct msg *request)
{
    draining_tell_scheduler(inventory);
    if (!module_attr(inventory->module, "statedir"))
        return module_respond(inventory->module, request, NULL);

    struct commit *commit = xmalloc(sizeof(*commit));
    *commit = (struct commit){inventory, msg_ref(request)};
    struct msg *put = store_query(
        "state.put", xpack("[s o]", STATE_KEY, drains_save(inventory->drains)));
    put->flags |= MSG_NORESPONSE;
    module_send(inventory->module, store_keep(put));
    commit->call =
        module_call(inventory->module, msg_request(0, "store.sync", NULL),
                    on_committed, commit);
    DL_APPEND(inventory->commits, commit);
    return 0;
}

/* What a request to drain or undrain says. */
struct change {
    struct idset ranks;
    const char *reason, *mode; /* mode is NULL unless it is forced */
};

static void auto_change(struct change *change)
{
    idset_clear(&change->ranks);
}

static int unpack_change(struct inventory *inventory, struct msg *request,
                         struct change *change, struct error *err)
{
    const char *targets;

    change->reason = "";
    if (msg_unpack(request, err, "{s:s s?s s?s}", "targets", &targets, "reason",
                   &change->reason, "mode", &change->mode) < 0)
        return -1;
    if (rset_find_targets(&inventory->layout.nodes, targets, &change->ranks,
                          err) < 0)
        return fail(err, "invalid targets: %s", err->text);
    return idset_empty(&change->ranks) ? fail(err, "no target is named") : 0;
}

/* Fails if `keep` leaves any of the ranks, which are then in that state. */
static int refuse_any(const struct idset *ranks,
                      void (*keep)(struct idset *, const struct idset *),
                      const struct idset *others, int code, const char *state,
                      struct error *err)
{
    AUTO(idset) struct idset left = {0};

    idset_assign(&left, ranks);
    keep(&left, others);
    if (idset_empty(&left))
        return 0;
    AUTO(free) char *list = idset_encode(&left);
    return fail_code(err, code, "rank%s %s %s", plural(idset_count(&left)),
                     list, state);
}

static int decode_mode(const char *name, struct error *err)
{
    if (!name || streq(name, "update"))
        return DRAIN_UPDATE;
    if (streq(name, "overwrite"))
        return DRAIN_OVERWRITE;
    if (streq(name, "force-overwrite"))
        return DRAIN_AFRESH;
    return fail(err,
                "'%s' is not a mode (use update, overwrite or force-overwrite)",
                name);
}

static int on_drain(void *self, struct msg *request, struct error *err)
{
    struct inventory *inventory = self;
    AUTO(change) struct change change = {0};

    if (unpack_change(inventory, request, &change, err) < 0)
        return -1;
    int mode = decode_mode(change.mode, err);
    if (mode < 0 ||
        refuse_any(&change.ranks, idset_intersect, &inventory->layout.excluded,
                   EINVAL, "excluded", err) < 0 ||
        (!change.mode && refuse_any(&change.ranks, idset_intersect,
                                    drains_ranks(inventory->drains), EEXIST,
                                    "already drained", err) < 0))
        return -1;
    AUTO(free) char *list = idset_encode(&change.ranks);
    module_log(inventory->module, LOG_INFO, "draining rank %s: %s", list,
               change.reason);
    drains_add(inventory->drains, &change.ranks, change.reason, clock_wall(),
               mode);
    return finish_change(inventory, request);
}

static int on_undrain(void *self, struct msg *request, struct error *err)
{
    struct inventory *inventory = self;
    AUTO(change) struct change change = {0};

    if (unpack_change(inventory, request, &change, err) < 0 ||
        (!change.mode && refuse_any(&change.ranks, idset_subtract,
                                    drains_ranks(inventory->drains), EINVAL,
                                    "not drained", err) < 0))
        return -1;
    AUTO(free) char *list = idset_encode(&change.ranks);
    module_log(inventory->module, LOG_INFO, "undraining rank %s: %s", list,
               change.reason);
    drains_remove(inventory->drains, &change.ranks);
    return finish_change(inventory, request);
}

static void on_restored(void *arg, struct msg *response)
{
    struct inventory *inventory = arg;
    struct error err;
    json_t *rows;

    inventory->restoring = NULL;
    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) < 0 ||
        drains_restore(inventory->drains,
                       json_object_get(json_array_get(rows, 0), "value"),
                       &err) < 0) {
        error_set(&err, err.code, "cannot restore the drained nodes: %s",
                  err.text);
        module_fail(inventory->module, &err);
        return;
    }
    drains_remove(inventory->drains, &inventory->layout.excluded);
    draining_tell_scheduler(inventory);
}

void draining_restore(struct inventory *inventory)
{
    if (module_attr(inventory->module, "statedir"))
        inventory->restoring =
            module_call(inventory->module,
                        store_query("state.get", xpack("[s]", STATE_KEY)),
                        on_restored, inventory);
}

void draining_cancel(struct inventory *inventory)
{
    while (inventory->commits)
        commit_destroy(inventory->commits);
    call_cancel(inventory->restoring);
}

const struct handler draining_handlers[] = {
    {"resource.drain", on_drain},
    {"resource.undrain", on_undrain},
    {0},
};
