#include "modules/store/worker.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/format/jobid.h"
#include "modules/store/database.h"

enum { MOST_PATIENT = 64 };

struct worker {
    /* The loop's. */
    struct ev_loop *loop;
    struct work *staged;
    int patient;       /* how much of that is */
    ev_idle hand_over; /* never started, only fed */
    ev_async finished;
    void (*done)(void *arg, struct work *work);
    void *arg;
    pthread_t thread;

    /* Under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct work *inbox, *outbox;
    bool closing;

    /* The thread's. */
    char *dir;
    bool durable;
    struct database *db;
    json_int_t spool;
    int spool_fd;
};

static int open_database(struct worker *worker, struct error *err)
{
    if (worker->db)
        return 0;
    AUTO(free) char *path = xasprintf("%s/store.sqlite", worker->dir);
    /* SQLite would make it readable by all, and it holds environments. */
    if (mknod(path, S_IFREG | S_IRUSR | S_IWUSR, 0) < 0 && errno != EEXIST)
        return fail_code(err, errno, "cannot create %s: %m", path);
    worker->db = database_open(path, worker->durable, err);
    return worker->db ? 0 : -1;
}

static int query(struct worker *worker, struct work *work, struct error *err)
{
    if (open_database(worker, err) < 0)
        return -1;
    work->rows = database_run(worker->db, work->statement, work->args,
                              work->request->bulk, &work->bytes, err);
    return work->rows ? 0 : -1;
}

static char *spool_path(const struct worker *worker, const struct work *work)
{
    return xasprintf("%s/output-%s", worker->dir, JOBID(work->spool));
}

/* A batch tends to append to one spool many times, so that stays open. */
static int append(struct worker *worker, struct work *work, struct error *err)
{
    AUTO(free) char *path = spool_path(worker, work);
    const struct blob *bulk = work->request->bulk;

    if (worker->spool != work->spool)
        auto_fd(&worker->spool_fd);
    worker->spool = work->spool;
    if (worker->spool_fd < 0 &&
        (worker->spool_fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) <
            0)
        return fail_code(err, errno, "cannot open %s: %m", path);
    for (size_t done = 0; done < blob_size(bulk);) {
        ssize_t count = pwrite(worker->spool_fd, bulk->data + done,
                               bulk->size - done, work->offset + (off_t)done);
        if (count < 0)
            return fail_code(err, errno, "cannot write %s: %m", path);
        done += count;
    }
    return 0;
}

static int read_back(struct worker *worker, struct work *work,
                     struct error *err)
{
    AUTO(free) char *path = spool_path(worker, work);
    AUTO(fd) int fd = open(path, O_RDONLY | O_CLOEXEC);

    work->bytes = blob_create(NULL, work->size);
    ssize_t count =
        fd < 0 ? -1 : pread(fd, work->bytes->data, work->size, work->offset);
    if (count < 0)
        return fail_code(err, EIO, "cannot read %s: %m", path);
    if (count == 0)
        return fail_code(err, EIO,
                         "the stored output ends early: %s was cut "
                         "short, perhaps by a full disk",
                         path);
    work->bytes->size = count;
    work->bytes->data[count] = '\0';
    return 0;
}

static int remove_spool(struct worker *worker, struct work *work,
                        struct error *err)
{
    AUTO(free) char *path = spool_path(worker, work);

    if (unlink(path) < 0 && errno != ENOENT)
        return fail_code(err, errno, "cannot remove %s: %m", path);
    return 0;
}

static void note_failure(struct work *work, const struct error *err)
{
    if (!work->failure)
        work->failure = memcpy(xmalloc(sizeof(*err)), err, sizeof(*err));
}

static void do_batch(struct worker *worker, struct work *batch)
{
    static int (*const perform[])(struct worker *, struct work *,
                                  struct error *) = {
        [WORK_QUERY] = query,
        [WORK_APPEND] = append,
        [WORK_READ] = read_back,
        [WORK_REMOVE] = remove_spool,
    };
    struct error err;
    struct work *work;

    DL_FOREACH (batch, work)
        if (perform[work->kind](worker, work, &err) < 0)
            note_failure(work, &err);
    auto_fd(&worker->spool_fd);
    if (worker->db && database_commit(worker->db, &err) < 0)
        DL_FOREACH (batch, work)
            if (work->kind == WORK_QUERY)
                note_failure(work, &err);
}

/* Returns NULL once there is no more to come. */
static struct work *await_batch(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->inbox && !worker->closing)
        pthread_cond_wait(&worker->wake, &worker->lock);
    struct work *batch = STEAL(worker->inbox);
    pthread_mutex_unlock(&worker->lock);
    return batch;
}

static void *run(void *arg)
{
    struct worker *worker = arg;

    for (struct work *batch; (batch = await_batch(worker));) {
        do_batch(worker, batch);
        pthread_mutex_lock(&worker->lock);
        DL_CONCAT(worker->outbox, batch);
        pthread_mutex_unlock(&worker->lock);
        ev_async_send(worker->loop, &worker->finished);
    }
    return NULL;
}

static void hand_over(struct worker *worker, bool closing)
{
    pthread_mutex_lock(&worker->lock);
    DL_CONCAT(worker->inbox, worker->staged);
    worker->staged = NULL;
    worker->patient = 0;
    worker->closing = closing;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->wake);
}

static void take_back(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    struct work *batch = STEAL(worker->outbox), *work, *next;
    pthread_mutex_unlock(&worker->lock);
    DL_FOREACH_SAFE (batch, work, next) {
        /* Its sender may give up, and never send what would end the wait. */
        if (work->failure)
            ev_feed_event(worker->loop, &worker->hand_over, EV_IDLE);
        worker->done(worker->arg, work);
    }
}

static void on_hand_over(struct ev_loop *loop, ev_idle *watcher, int events)
{
    hand_over(watcher->data, false);
}

static void on_finished(struct ev_loop *loop, ev_async *watcher, int events)
{
    take_back(watcher->data);
}

/* What one callback adds goes over together, and so into one transaction. */
void worker_add(struct worker *worker, struct work *work)
{
    DL_APPEND(worker->staged, work);
    if (!work->patient || ++worker->patient >= MOST_PATIENT)
        ev_feed_event(worker->loop, &worker->hand_over, EV_IDLE);
}

static void release(struct worker *worker)
{
    ev_async_stop(worker->loop, &worker->finished);
    ev_clear_pending(worker->loop, &worker->hand_over);
    database_close(worker->db);
    free(worker->dir);
    free(worker);
}

DEFINE_AUTO(unstarted, struct worker *, release)

struct worker *worker_create(struct ev_loop *loop, const char *dir,
                             bool durable,
                             void (*done)(void *arg, struct work *work),
                             void *arg, struct error *err)
{
    AUTO(unstarted) struct worker *worker = xmalloc(sizeof(*worker));

    *worker = (struct worker){.loop = loop,
                              .done = done,
                              .arg = arg,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .wake = PTHREAD_COND_INITIALIZER,
                              .dir = xstrdup(dir),
                              .durable = durable,
                              .spool_fd = -1};
    ev_idle_init(&worker->hand_over, on_hand_over);
    ev_set_priority(&worker->hand_over, EV_MINPRI); /* after replies go out */
    ev_async_init(&worker->finished, on_finished);
    worker->hand_over.data = worker->finished.data = worker;
    ev_async_start(loop, &worker->finished);
    if (durable && open_database(worker, err) < 0)
        return NULL;
    if ((errno = pthread_create(&worker->thread, NULL, run, worker)))
        return fail_null(err, "cannot start the store's thread: %m");
    return STEAL(worker);
}

void worker_destroy(struct worker *worker)
{
    hand_over(worker, true);
    pthread_join(worker->thread, NULL);
    take_back(worker);
    release(worker);
}
