/* loop.c - as much of libev as the product's logic uses, on a fake clock. */
#include <assert.h>
#include <math.h>
#include <time.h>

#include "sim.h"

#define EPOCH_S 1.7e9

enum { MOST_TIMERS = 1024, MOST_FED = 8 };

struct ev_loop {
    char name[24];
    void (*ended)(void *arg);
    void *arg;
    double stopped_until;
    bool broken;
    ev_timer wake;
    ev_prepare *prepare;
    ev_io *reader;
    ev_watcher *fed[MOST_FED];
    int nfed;
};

/* A timer's `active` is its place here, counted from 1. */
static struct {
    ev_timer *timer;
    struct ev_loop *loop;
} timers[MOST_TIMERS];
static int ntimers;
static struct ev_loop *running;

/* The C library's own stays, for the sanitizers. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    double seconds, fraction = modf(sim.now, &seconds);

    *time =
        (struct timespec){(time_t)(EPOCH_S + seconds), (long)(fraction * 1e9)};
    return 0;
}

ev_tstamp ev_now(struct ev_loop *loop)
{
    return EPOCH_S + sim.now;
}

void ev_now_update(struct ev_loop *loop)
{
}

void ev_timer_start(struct ev_loop *loop, ev_timer *timer)
{
    if (timer->active)
        return;
    assert(ntimers < MOST_TIMERS);
    timer->at += sim.now;
    timers[ntimers].timer = timer;
    timers[ntimers].loop = loop;
    timer->active = ++ntimers;
}

void ev_timer_stop(struct ev_loop *loop, ev_timer *timer)
{
    if (!timer->active)
        return;
    timers[timer->active - 1] = timers[--ntimers];
    timers[timer->active - 1].timer->active = timer->active;
    timer->active = 0;
    timer->at -= sim.now;
}

void ev_timer_again(struct ev_loop *loop, ev_timer *timer)
{
    ev_timer_stop(loop, timer);
    timer->at = timer->repeat;
    if (timer->repeat > 0)
        ev_timer_start(loop, timer);
}

ev_tstamp ev_timer_remaining(struct ev_loop *loop, ev_timer *timer)
{
    return timer->at - (timer->active ? sim.now : 0);
}

void sim_after(struct ev_loop *loop, ev_timer *timer, double seconds,
               sim_timer_fn *callback, void *data)
{
    ev_timer_stop(loop, timer);
    ev_timer_init(timer, callback, seconds, 0);
    timer->data = data;
    ev_timer_start(loop, timer);
}

static void on_wake(struct ev_loop *loop, ev_timer *timer, int events)
{
}

/* It returns at once, and the loop goes on in sim_step. */
int ev_run(struct ev_loop *loop, int flags)
{
    sim_after(loop, &loop->wake, 0, on_wake, NULL);
    return 0;
}

void ev_break(struct ev_loop *loop, int how)
{
    loop->broken = true;
}

void ev_feed_event(struct ev_loop *loop, void *watcher, int events)
{
    ev_watcher *fed = watcher;

    if (fed->pending)
        return;
    assert(loop->nfed < MOST_FED);
    fed->pending = events;
    loop->fed[loop->nfed++] = fed;
    if (loop != running)
        ev_run(loop, 0);
}

int ev_clear_pending(struct ev_loop *loop, void *watcher)
{
    int events = ev_is_pending(watcher);

    for (int i = 0; i < loop->nfed; i++)
        if (loop->fed[i] == watcher)
            loop->fed[i] = loop->fed[--loop->nfed];
    ((ev_watcher *)watcher)->pending = 0;
    return events;
}

void ev_prepare_start(struct ev_loop *loop, ev_prepare *prepare)
{
    assert(!loop->prepare);
    loop->prepare = prepare;
}

void ev_prepare_stop(struct ev_loop *loop, ev_prepare *prepare)
{
    loop->prepare = NULL;
}

void ev_io_start(struct ev_loop *loop, ev_io *io)
{
    assert(!loop->reader);
    loop->reader = io;
    io->active = 1;
}

void ev_io_stop(struct ev_loop *loop, ev_io *io)
{
    if (io->active)
        loop->reader = NULL;
    io->active = 0;
}

ev_io *sim_loop_reader(const struct ev_loop *loop)
{
    return loop->reader;
}

struct ev_loop *sim_loop_create(const char *kind, int rank,
                                void (*ended)(void *arg), void *arg)
{
    struct ev_loop *loop = xmalloc(sizeof(*loop));

    *loop = (struct ev_loop){.ended = ended, .arg = arg};
    snprintf(loop->name, sizeof(loop->name), rank < 0 ? "%s" : "%s %d", kind,
             rank);
    return loop;
}

void sim_loop_destroy(struct ev_loop *loop)
{
    sim_pipes_sever(loop);
    for (int i = ntimers - 1; i >= 0; i--)
        if (timers[i].loop == loop)
            ev_timer_stop(loop, timers[i].timer);
    free(loop);
}

const char *sim_loop_name(const struct ev_loop *loop)
{
    return loop->name;
}

void sim_loop_stop_until(struct ev_loop *loop, double time)
{
    loop->stopped_until = fmax(loop->stopped_until, time);
}

bool sim_loop_is_stopped(const struct ev_loop *loop)
{
    return loop->stopped_until > sim.now;
}

void *sim_running(void)
{
    return running->arg;
}

static void finish_turn(struct ev_loop *loop)
{
    do {
        while (loop->nfed > 0) {
            ev_watcher *fed = loop->fed[0];
            fed->cb(loop, fed, ev_clear_pending(loop, fed));
        }
        if (loop->prepare)
            loop->prepare->cb(loop, loop->prepare, EV_PREPARE);
    } while (loop->nfed > 0);
}

void sim_step(void)
{
    double soonest = INFINITY;
    int next = 0;

    assert(ntimers > 0);
    for (int i = 0; i < ntimers; i++) {
        double due = timers[i].timer->at;
        if (due < timers[i].loop->stopped_until)
            due = timers[i].loop->stopped_until;
        if (due < soonest) {
            soonest = due;
            next = i;
        }
    }
    ev_timer *timer = timers[next].timer;
    struct ev_loop *loop = running = timers[next].loop;

    sim.now = fmax(sim.now, soonest);
    ev_timer_again(loop, timer);
    timer->cb(loop, timer, EV_TIMER);
    finish_turn(loop);
    running = NULL;
    if (loop->broken)
        loop->ended(loop->arg);
}
