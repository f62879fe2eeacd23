/* keeper.c - keeps the primary namespace in the store, under a statedir.
 *
 * No reader sees a commit before it is on disk.  One batch is written at a
 * time, and the commits that come meanwhile make the next.  They build on each
 * other, so if a batch fails, all that wait fail with it. */
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/message/store.h"
#include "modules/kvs/kvs.h"
#include "modules/kvs/rows.h"

#define VERSION_ROW "kvs.version"

enum { WAITING_MAX = 256 << 20 };

struct keeper {
    struct kvs *kvs;
    bool loaded;
    json_t *rows; /* while they are being loaded */
    size_t next_row;
    struct call *call;
    struct commit *writing, *waiting;
    json_t *changed;     /* by those waiting */
    size_t waiting_size; /* the memory that they hold, roughly */
};

/* These need no answer: the store puts all that one callback sends into one
 * transaction, so the last row speaks for them. */
static void write_row(void *arg, const char *row, json_t *value,
                      struct blob *bytes)
{
    const struct keeper *keeper = arg;
    struct msg *write =
        value ? store_query("state.put", xpack("[s o]", row, value))
              : store_query("state.delete", xpack("[s]", row));

    write->flags |= MSG_NORESPONSE;
    module_send(keeper->kvs->module, msg_with_bulk(write, blob_ref(bytes)));
}

static reply_fn on_written;

static void write_waiting(struct keeper *keeper)
{
    const struct space *space = keeper->kvs->primary;
    json_t *last =
        xpack("[s {s:i}]", VERSION_ROW, "sequence", space->tip.sequence);

    rows_update(space->shown.root, space->tip.root, keeper->changed, write_row,
                keeper);
    keeper->call =
        module_call(keeper->kvs->module, store_query("state.put", last),
                    on_written, keeper);
    keeper->writing = STEAL(keeper->waiting);
    keeper->waiting_size = 0;
    json_object_clear(keeper->changed);
}

static void fail_all(struct keeper *keeper, const struct error *why)
{
    struct space *space = keeper->kvs->primary;
    struct commit *commit, *next;

    DL_CONCAT(keeper->writing, keeper->waiting);
    DL_FOREACH_SAFE (keeper->writing, commit, next)
        commit_fail(keeper->kvs, commit, why);
    keeper->writing = keeper->waiting = NULL;
    keeper->waiting_size = 0;
    json_object_clear(keeper->changed);
    item_ref(space->shown.root);
    kvs_set_tip(keeper->kvs, space, space->shown);
}

static void on_written(void *arg, struct msg *response)
{
    struct keeper *keeper = arg;
    struct commit *commit, *next;
    struct error err;

    keeper->call = NULL;
    if (msg_check(response, &err) < 0) {
        error_set(&err, err.code, "cannot store the commit: %s", err.text);
        fail_all(keeper, &err);
        return;
    }
    DL_FOREACH_SAFE (keeper->writing, commit, next)
        commit_finish(keeper->kvs, commit);
    keeper->writing = NULL;
    if (keeper->waiting)
        write_waiting(keeper);
}

int keeper_check_room(const struct keeper *keeper, struct error *err)
{
    if (keeper->waiting_size < WAITING_MAX)
        return 0;
    return fail_code(err, EAGAIN,
                     "%d MiB of commits are waiting for the disk; try again",
                     WAITING_MAX >> 20);
}

void keeper_add(struct keeper *keeper, struct commit *commit, json_t *changed)
{
    size_t nops =
        json_array_size(json_object_get(msg_json(commit->request), "ops"));

    DL_APPEND(keeper->waiting, commit);
    json_object_update(keeper->changed, changed);
    keeper->waiting_size += blob_size(commit->request->text) +
                            blob_size(commit->request->bulk) +
                            (nops + 1) * KEY_MAX;
    if (!keeper->call)
        write_waiting(keeper);
}

static reply_fn on_read;

static void read_store(struct keeper *keeper, const char *statement,
                       const char *key)
{
    keeper->call =
        module_call(keeper->kvs->module,
                    store_query(statement, xpack("[s]", key)), on_read, keeper);
}

/* Goes on until a row needs its bytes, and asks for those.  `answer` has the
 * ones that it last asked for. */
static int load_rows(struct keeper *keeper, struct draft *draft,
                     struct msg *answer, struct error *err)
{
    int *sequence = &keeper->kvs->primary->shown.sequence;

    for (json_t *row; (row = json_array_get(keeper->rows, keeper->next_row));
         keeper->next_row++, answer = NULL) {
        const char *name;
        json_t *value;

        if (json_take_apart(row, "row", err, "{s:s s:o}", "key", &name, "value",
                            &value) < 0)
            return -1;
        if (rows_has_bytes(value) && !answer) {
            read_store(keeper, "state.bytes", name);
            return 0;
        }
        if ((streq(name, VERSION_ROW)
                 ? json_take_apart(value, "row", err, "{s:i}", "sequence",
                                   sequence)
                 : rows_load(draft, name, value, answer ? answer->bulk : NULL,
                             err)) < 0)
            return fail(err, "%s: %s", name, err->text);
    }
    return 0;
}

static void on_read(void *arg, struct msg *response)
{
    struct keeper *keeper = arg;
    struct space *space = keeper->kvs->primary;
    struct draft draft = {space->shown.root};
    bool first = !keeper->rows;
    struct error err;
    json_t *rows = NULL;

    keeper->call = NULL;
    int result = msg_unpack(response, &err, "{s:o}", "rows", &rows);
    if (first)
        keeper->rows = json_incref(rows);
    if (result == 0)
        result = load_rows(keeper, &draft, first ? NULL : response, &err);
    space->shown.root = draft.root;
    if (keeper->call)
        return;
    json_decref(STEAL(keeper->rows));
    item_ref(draft.root);
    kvs_set_tip(keeper->kvs, space, space->shown);
    keeper->loaded = result == 0;
    if (keeper->loaded)
        return;
    error_set(&err, err.code, "cannot read the stored KVS: %s", err.text);
    module_fail(keeper->kvs->module, &err);
}

struct keeper *keeper_create(struct kvs *kvs)
{
    struct keeper *keeper = xmalloc(sizeof(*keeper));

    *keeper = (struct keeper){kvs, .changed = json_object()};
    read_store(keeper, "state.get", "kvs.");
    return keeper;
}

void keeper_destroy(struct keeper *keeper)
{
    if (!keeper)
        return;
    call_cancel(keeper->call);
    fail_all(keeper, &(struct error){ECANCELED, "the instance has ended"});
    json_decref(keeper->changed);
    json_decref(keeper->rows);
    free(keeper);
}

bool keeper_has_loaded(const struct keeper *keeper)
{
    return keeper->loaded;
}

bool keeper_is_idle(const struct keeper *keeper)
{
    return !keeper->call;
}
