#include "modules/store/clerk.h"

#include <math.h>
#include <string.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "modules/store/database.h"
#include "modules/store/slate.h"
#include "modules/store/spools.h"

/* The wait between tries.  A try does all the kept writes again, so the wait
 * grows with the time that that takes. */
#define LEAST_WAIT_S 0.25
#define WAIT_FACTOR 4

struct clerk {
    char *path;
    bool durable;
    struct database *db;
    bool standing_in; /* db is in memory, since the file could not be made */
    struct spools *spools;
    struct work *writes, *appends; /* those that are kept */
    struct slate *slate;           /* NULL unless it is durable */
    struct work *slated;           /* on that, and not yet run */
    struct work *finished;
    struct error trouble;
    double due;
};

DEFINE_AUTO(clerk, struct clerk *, clerk_destroy)

/* A shortlist names the jobs whose starts may be on the slate alone, and is in
 * doubt unless that is whole.  Since the mark is not synced either, one from
 * before the list shows that the file system has dropped what it had cached. */
static void open_slate(struct clerk *clerk)
{
    int64_t progress = database_progress(clerk->db);

    clerk->slate = slate_open(clerk->path);
    json_int_t whole_until =
        slate_recover(clerk->slate, progress, &clerk->slated)
            ? database_first_mark(clerk->db)
            : -1;
    if (whole_until < progress) {
        struct work *doubt = work_create_write("shortlist.doubt",
                                               xpack("[I]", whole_until), NULL);
        DL_APPEND(clerk->slated, doubt);
    }
}

struct clerk *clerk_create(const char *dir, bool durable, struct error *err)
{
    AUTO(clerk) struct clerk *clerk = xmalloc(sizeof(*clerk));

    *clerk = (struct clerk){xasprintf("%s/store.sqlite", dir), durable,
                            .spools = spools_create(dir, durable)};
    if (!durable)
        return STEAL(clerk);
    if (!(clerk->db = database_open(clerk->path, true, err)))
        return NULL;
    open_slate(clerk);
    return STEAL(clerk);
}

void clerk_destroy(struct clerk *clerk)
{
    if (!clerk)
        return;
    for (struct work *work; (work = clerk->slated); work_destroy(work))
        DL_DELETE(clerk->slated, work);
    slate_close(clerk->slate);
    database_close(clerk->db);
    spools_destroy(clerk->spools);
    free(clerk->path);
    free(clerk);
}

const struct error *clerk_trouble(const struct clerk *clerk)
{
    return clerk->writes || clerk->appends ? &clerk->trouble : NULL;
}

double clerk_due(const struct clerk *clerk)
{
    return clerk->due;
}

/* why is NULL for success. */
static void set_outcome(struct work *work, const struct error *why)
{
    free(work->failure);
    work->failure =
        why ? memcpy(xmalloc(sizeof(*why)), why, sizeof(*why)) : NULL;
}

/* The spools */

/* Returns false if it must wait for the disk.  No wait would mend a gap, or
 * lift a limit on one file's size. */
static bool append(struct clerk *clerk, struct work *work)
{
    struct error err;

    if (spools_append(clerk->spools, work, &err) == 0)
        return true;
    if (work->keep && err.code != ESPIPE && err.code != EFBIG) {
        clerk->trouble = err;
        return false;
    }
    set_outcome(work, &err);
    return true;
}

static void do_spool_work(struct clerk *clerk, struct work *work)
{
    struct error err;

    if (work->kind == WORK_APPEND && (clerk->appends || !append(clerk, work))) {
        DL_APPEND(clerk->appends, work);
        return;
    }
    if ((work->kind == WORK_READ &&
         spools_read(clerk->spools, work, &err) < 0) ||
        (work->kind == WORK_REMOVE &&
         spools_remove(clerk->spools, work, &err) < 0))
        set_outcome(work, &err);
    DL_APPEND(clerk->finished, work);
}

static void retry_appends(struct clerk *clerk)
{
    for (struct work *work; (work = clerk->appends) && append(clerk, work);) {
        DL_DELETE(clerk->appends, work);
        DL_APPEND(clerk->finished, work);
    }
}

/* The database */

static void run(struct clerk *clerk, struct work *list)
{
    struct error err;
    struct work *work;

    DL_FOREACH (list, work) {
        if (work->kind != WORK_QUERY)
            continue;
        json_decref(work->rows);
        blob_unref(STEAL(work->bytes));
        work->rows = database_run(clerk->db, work->statement, work->args,
                                  work->request->bulk, &work->bytes, &err);
        set_outcome(work, work->rows ? NULL : &err);
    }
}

/* A scratch store's file may not fit on the disk in the first place. */
static void open_scratch(struct clerk *clerk)
{
    struct database *file = database_open(clerk->path, false, &clerk->trouble);

    clerk->standing_in = !file;
    if (!file && clerk->db)
        return;
    database_close(clerk->db);
    clerk->db = file ? file : database_open_in_memory();
    run(clerk, clerk->writes);
}

static int sync_and_commit(struct clerk *clerk)
{
    if (!clerk->standing_in && !clerk->appends &&
        spools_sync(clerk->spools, &clerk->trouble) == 0)
        return database_commit(clerk->db, &clerk->trouble);
    database_undo(clerk->db);
    return -1;
}

/* Commits, or else undoes the transaction.  One that was undone may yet be
 * found in the log after a crash, and would make later lines of the slate seem
 * old. */
static int commit(struct clerk *clerk)
{
    int64_t before = database_progress(clerk->db);
    int result = sync_and_commit(clerk);

    if (clerk->slate && result < 0)
        slate_suspend(clerk->slate);
    else if (clerk->slate && database_progress(clerk->db) > before)
        slate_wipe(clerk->slate);
    return result;
}

static bool is_refusable(struct clerk *clerk, const struct work *work)
{
    return work->kind == WORK_QUERY && !work->keep &&
           database_writes(clerk->db, work->statement);
}

/* Returns whether there were any. */
static bool refuse_writes(struct clerk *clerk, struct work **batch)
{
    struct work *work, *next;
    bool any = false;

    DL_FOREACH_SAFE (*batch, work, next) {
        if (!is_refusable(clerk, work))
            continue;
        set_outcome(work, &clerk->trouble);
        DL_DELETE(*batch, work);
        DL_APPEND(clerk->finished, work);
        any = true;
    }
    return any;
}

/* After a commit has failed.  A read may have seen what is now undone, so those
 * are repeated too. */
static void redo(struct clerk *clerk, struct work *batch)
{
    run(clerk, clerk->writes);
    run(clerk, batch);
}

/* For a batch that has been run.  Returns whether all that is left of it, and
 * all that was kept, is on the disk. */
static bool settle(struct clerk *clerk, struct work **batch)
{
    if (commit(clerk) == 0)
        return true;
    /* The rest may fit without them. */
    if (refuse_writes(clerk, batch)) {
        redo(clerk, *batch);
        if (commit(clerk) == 0)
            return true;
    }
    redo(clerk, *batch);
    return false;
}

/* Sorts a batch that has been run, but not committed. */
static void keep_writes(struct clerk *clerk, struct work *batch)
{
    struct work *work, *next;

    DL_FOREACH_SAFE (batch, work, next) {
        if (work->kind == WORK_SYNC)
            set_outcome(work, &clerk->trouble);
        if (work->keep)
            DL_APPEND(clerk->writes, work);
        else
            DL_APPEND(clerk->finished, work);
    }
}

static bool wants_commit(struct clerk *clerk, const struct work *batch)
{
    for (const struct work *work = batch; work; work = work->next)
        if (work->kind == WORK_SYNC || is_refusable(clerk, work) ||
            (work->keep && !clerk_trouble(clerk)))
            return true;
    return clerk_trouble(clerk) && clock_steady() >= clerk->due;
}

static void try_disk(struct clerk *clerk, struct work *batch)
{
    double began = clock_steady();

    retry_appends(clerk);
    if (clerk->standing_in)
        open_scratch(clerk);
    run(clerk, batch);
    if (settle(clerk, &batch)) {
        DL_CONCAT(clerk->finished, clerk->writes);
        DL_CONCAT(clerk->finished, batch);
        clerk->writes = NULL;
        return;
    }
    keep_writes(clerk, batch);
    double now = clock_steady();
    clerk->due = now + fmax(LEAST_WAIT_S, WAIT_FACTOR * (now - began));
}

static void use_database(struct clerk *clerk, struct work *batch)
{
    DL_CONCAT(clerk->slated, batch);
    batch = STEAL(clerk->slated);
    if (batch && !clerk->db)
        open_scratch(clerk);
    if (wants_commit(clerk, batch)) {
        try_disk(clerk, batch);
    } else {
        run(clerk, batch);
        keep_writes(clerk, batch);
    }
}

/* Returns false, having done nothing, if the batch needs the database. */
static bool use_slate(struct clerk *clerk, struct work *batch)
{
    struct work *work, *next;

    if (!clerk->slate || clerk_trouble(clerk))
        return false;
    DL_FOREACH (batch, work)
        if (!work->slate && work->kind != WORK_FLUSH)
            return false;
    if (batch &&
        slate_write(clerk->slate, database_progress(clerk->db), batch) < 0)
        return false;
    DL_FOREACH_SAFE (batch, work, next) {
        if (work->slate)
            DL_APPEND(clerk->slated, work);
        else
            DL_APPEND(clerk->finished, work);
    }
    return true;
}

struct work *clerk_do(struct clerk *clerk, struct work *batch)
{
    struct work *work, *next;

    DL_FOREACH_SAFE (batch, work, next) {
        if (work->kind == WORK_QUERY || work->kind == WORK_SYNC ||
            work->kind == WORK_FLUSH)
            continue;
        DL_DELETE(batch, work);
        do_spool_work(clerk, work);
    }
    if (!use_slate(clerk, batch))
        use_database(clerk, batch);
    spools_rest(clerk->spools);
    return STEAL(clerk->finished);
}

struct work *clerk_finish(struct clerk *clerk)
{
    struct work *work;

    clerk->due = 0;
    use_database(clerk, NULL);
    struct work *finished = STEAL(clerk->finished);
    DL_CONCAT(clerk->appends, clerk->writes);
    DL_FOREACH (clerk->appends, work)
        set_outcome(work, &clerk->trouble);
    DL_CONCAT(finished, clerk->appends);
    clerk->appends = clerk->writes = NULL;
    return finished;
}
