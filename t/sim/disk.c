/* disk.c - the store's thread and its files.  The clerk and the SQL are real,
 * on a database in memory that outlasts its broker.
 *
 * A batch is committed some time after it is handed over, and answered later
 * still.  A crash loses one that is not committed, except perhaps for what it
 * has appended to the spools.  The slate is real too, in memory.  It outlasts a
 * crash, but a power cut may take any of its end. */
#include <assert.h>
#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <utlist.h>

#include "common/base/buffer.h"
#include "common/base/files.h"
#include "common/base/process.h"
#include "modules/store/clerk.h"
#include "modules/store/database.h"
#include "modules/store/spools.h"
#include "modules/store/worker.h"
#include "sim.h"

struct worker {
    struct ev_loop *loop;
    struct worker_hooks hooks;
    struct clerk *clerk;
    struct work *waiting, *batch;
    bool committed;
    ev_timer timer;
};

struct spools {
    struct spool {
        json_int_t id;
        struct buffer bytes;
    } files[2 * SIM_MOST_JOBS];
};

/* All seeds share these, since parsing the SQL costs half as much as a seed. */
static struct database *store;
static sqlite3 *database;

static struct spools disk;
static int slate = -1;
static int boots;
static bool has_used_slate;
static bool crashing; /* no commit succeeds */

static int empty_table(void *arg, int count, char **values, char **names)
{
    return sqlite3_exec(database, values[0], NULL, NULL, NULL);
}

void sim_disk_clear(void)
{
    int result = sqlite3_exec(database,
                              "SELECT 'DELETE FROM ' || name FROM sqlite_schema"
                              "  WHERE type = 'table'",
                              empty_table, NULL, NULL);

    assert(result == SQLITE_OK);
    for (size_t i = 0; i < ARRAY_SIZE(disk.files); i++)
        buffer_clear(&disk.files[i].bytes);
    disk = (struct spools){0};
    auto_fd(&slate);
    boots = 0;
}

void sim_disk_lose_power(void)
{
    AUTO(buffer) struct buffer text = {0};
    size_t kept = 0;

    lseek(slate, 0, SEEK_SET);
    buffer_read_all(&text, slate);
    while (kept < text.size && sim_chance(0.7))
        kept += strcspn(buffer_string(&text) + kept, "\n") + 1;
    (void)!ftruncate(slate, (off_t)kept);
    boots++;
}

bool sim_disk_has_used_slate(void)
{
    return has_used_slate;
}

const char *process_boot_id(void)
{
    static char id[16];

    snprintf(id, sizeof(id), "%d", boots);
    return id;
}

/* The thread */

static sim_timer_fn on_progress;

static void take_time(struct worker *worker)
{
    bool stalls = !sim.calm && sim_chance(sim.burst ? 0.01 : 0.1);
    double most_s = stalls ? 2 : sim.burst ? 0.001 : 0.01;

    sim_after(worker->loop, &worker->timer, sim_scale(1e-4, most_s),
              on_progress, worker);
}

static void give_back(struct worker *worker, struct work *list)
{
    struct work *work, *next;

    DL_FOREACH_SAFE (list, work, next)
        worker->hooks.done(worker->hooks.arg, work);
}

static void on_progress(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct worker *worker = timer->data;
    struct work *work;

    if (!worker->batch) {
        worker->batch = STEAL(worker->waiting);
    } else if (!worker->committed) {
        DL_FOREACH (worker->batch, work)
            sim_trace("disk: %s",
                      work->statement ? work->statement : work->request->topic);
        worker->batch = clerk_do(worker->clerk, worker->batch);
        worker->committed = worker->batch != NULL;
        has_used_slate |= worker->batch && worker->batch->kind == WORK_FLUSH;
    } else {
        give_back(worker, STEAL(worker->batch));
        worker->committed = false;
    }
    sim_faults_note_message();
    if (worker->batch || worker->waiting)
        take_time(worker);
}

struct worker *worker_create(struct ev_loop *loop, const char *dir,
                             bool durable, struct worker_hooks hooks,
                             struct error *err)
{
    struct worker *worker = xmalloc(sizeof(*worker));

    *worker = (struct worker){loop, hooks, clerk_create(dir, true, err)};
    return worker;
}

void worker_add(struct worker *worker, struct work *work)
{
    DL_APPEND(worker->waiting, work);
    if (!ev_is_active(&worker->timer))
        take_time(worker);
}

/* Rank 0 ends only by crashing, so nobody hears these answers. */
void worker_destroy(struct worker *worker)
{
    struct work *work, *next, *appends = NULL;

    ev_timer_stop(worker->loop, &worker->timer);
    DL_FOREACH_SAFE (worker->batch, work, next) {
        if (worker->committed || work->kind != WORK_APPEND)
            continue;
        if (sim_chance(0.3))
            break;
        DL_DELETE(worker->batch, work);
        DL_APPEND(appends, work);
    }
    give_back(worker, clerk_do(worker->clerk, appends));
    crashing = true;
    give_back(worker, clerk_finish(worker->clerk));
    crashing = false;
    give_back(worker, worker->batch);
    give_back(worker, worker->waiting);
    clerk_destroy(worker->clerk);
    free(worker);
}

/* The files */

static int note_database(sqlite3 *opened, char **message, const void *api)
{
    database = opened;
    return SQLITE_OK;
}

struct database *database_open(const char *path, bool durable,
                               struct error *err)
{
    sqlite3_auto_extension((void (*)(void))note_database);
    return store = store ? store : database_open_in_memory();
}

void database_close(struct database *db)
{
    database_undo(db);
}

int files_open_private(const char *path)
{
    if (slate < 0)
        slate = memfd_create("slate", 0);
    lseek(slate, 0, SEEK_SET);
    return dup(slate);
}

char *files_ensure_dir(const char *path, struct error *err)
{
    return xstrdup(path);
}

char *files_ensure_lasting_dir(const char *path, struct error *err)
{
    return xstrdup(path);
}

void files_remove_tree(const char *path)
{
}

struct spools *spools_create(const char *dir, bool durable)
{
    return &disk;
}

void spools_destroy(struct spools *spools)
{
}

static struct buffer *find_file(struct spools *spools, json_int_t id)
{
    struct spool *file = spools->files;

    while (file->id && file->id != id)
        file++;
    file->id = id;
    return &file->bytes;
}

int spools_append(struct spools *spools, const struct work *work,
                  struct error *err)
{
    struct buffer *file = find_file(spools, work->spool);
    const struct blob *bulk = work->request->bulk;

    if (file->size < (size_t)work->offset)
        sim_fail("an append leaves a gap in the spool of %lld", work->spool);
    size_t overlap = MIN(file->size - work->offset, bulk->size);
    if (overlap > 0)
        memcpy(file->data + work->offset, bulk->data, overlap);
    buffer_append(file, bulk->data + overlap, bulk->size - overlap);
    return 0;
}

int spools_read(struct spools *spools, struct work *work, struct error *err)
{
    const struct buffer *file = find_file(spools, work->spool);

    if (file->size < (size_t)(work->offset + work->size))
        sim_fail("the spool of %lld is shorter than its record", work->spool);
    work->bytes = blob_create(file->data + work->offset, work->size);
    return 0;
}

int spools_remove(struct spools *spools, const struct work *work,
                  struct error *err)
{
    buffer_clear(find_file(spools, work->spool));
    return 0;
}

void spools_rest(struct spools *spools)
{
}

int spools_sync(struct spools *spools, struct error *err)
{
    return crashing ? fail(err, "the broker is dead") : 0;
}
