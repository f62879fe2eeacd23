#include "modules/store/worker.h"

#include <math.h>
#include <pthread.h>
#include <utlist.h>

#include "common/base/alloc.h"
#include "common/base/process.h"
#include "modules/store/clerk.h"

enum { MOST_PATIENT = 64 };

struct worker {
    /* The loop's. */
    struct ev_loop *loop;
    struct work *staged;
    int patient;       /* how much of that is */
    ev_idle hand_over; /* never started, only fed */
    ev_async finished;
    struct worker_hooks hooks;
    bool troubled; /* as the hook last heard */
    pthread_t thread;

    /* Under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct work *inbox, *outbox;
    struct error trouble; /* its code is 0 if there is none */
    bool closing;

    /* The thread's. */
    struct clerk *clerk;
};

/* Returns false if it is time to try the disk again. */
static bool sleep_on(struct worker *worker)
{
    if (!clerk_trouble(worker->clerk))
        return pthread_cond_wait(&worker->wake, &worker->lock) == 0;
    double seconds, fraction = modf(clerk_due(worker->clerk), &seconds);
    struct timespec due = {(time_t)seconds, (long)(fraction * 1e9)};
    return pthread_cond_clockwait(&worker->wake, &worker->lock, CLOCK_MONOTONIC,
                                  &due) == 0;
}

/* Returns false once there is no more to come. */
static bool await_batch(struct worker *worker, struct work **batch)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->inbox && !worker->closing && sleep_on(worker))
        continue;
    *batch = STEAL(worker->inbox);
    bool more = *batch || !worker->closing;
    pthread_mutex_unlock(&worker->lock);
    return more;
}

static void *run(void *arg)
{
    struct worker *worker = arg;

    process_ask_for_short_turns();
    for (struct work *batch; await_batch(worker, &batch);) {
        struct work *finished = clerk_do(worker->clerk, batch);
        const struct error *trouble = clerk_trouble(worker->clerk);

        pthread_mutex_lock(&worker->lock);
        DL_CONCAT(worker->outbox, finished);
        worker->trouble = trouble ? *trouble : (struct error){0};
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
    struct error trouble = worker->trouble;
    pthread_mutex_unlock(&worker->lock);
    if (worker->troubled != (trouble.code != 0)) {
        worker->troubled = !worker->troubled;
        worker->hooks.troubled(worker->hooks.arg,
                               worker->troubled ? &trouble : NULL);
    }
    DL_FOREACH_SAFE (batch, work, next) {
        /* Its sender may give up, and never send what would end the wait. */
        if (work->failure)
            ev_feed_event(worker->loop, &worker->hand_over, EV_IDLE);
        worker->hooks.done(worker->hooks.arg, work);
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
    clerk_destroy(worker->clerk);
    free(worker);
}

DEFINE_AUTO(unstarted, struct worker *, release)

struct worker *worker_create(struct ev_loop *loop, const char *dir,
                             bool durable, struct worker_hooks hooks,
                             struct error *err)
{
    AUTO(unstarted) struct worker *worker = xmalloc(sizeof(*worker));

    *worker = (struct worker){.loop = loop,
                              .hooks = hooks,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .wake = PTHREAD_COND_INITIALIZER};
    ev_idle_init(&worker->hand_over, on_hand_over);
    if (!durable) /* nothing waits for the commit, so replies go out first */
        ev_set_priority(&worker->hand_over, EV_MINPRI);
    ev_async_init(&worker->finished, on_finished);
    worker->hand_over.data = worker->finished.data = worker;
    ev_async_start(loop, &worker->finished);
    if (!(worker->clerk = clerk_create(dir, durable, err)))
        return NULL;
    if ((errno = pthread_create(&worker->thread, NULL, run, worker)))
        return fail_null(err, "cannot start the store's thread: %m");
    return STEAL(worker);
}

void worker_destroy(struct worker *worker)
{
    hand_over(worker, true);
    pthread_join(worker->thread, NULL);
    struct work *kept = clerk_finish(worker->clerk);
    DL_CONCAT(worker->outbox, kept);
    take_back(worker);
    release(worker);
}
