#include "cmd/support/relay.h"

#include <pthread.h>
#include <signal.h>

#include "cmd/complain.h"
#include "common/base/signals.h"

/* Most short jobs are over before they need the thread. */
#define LATEST_START_S 0.01

/* For a command that is signalled after its job, to end with the true status.
 */
enum { LAST_WORDS_S = 1 };

/* Once started, the thread lasts as long as the process. */
static struct {
    pthread_mutex_t lock;
    relay_fn *callback;
    void *arg;
    struct ev_loop *loop;
    ev_timer delay;
    bool started;
} relay = {PTHREAD_MUTEX_INITIALIZER};

static sigset_t relayed(void)
{
    static const int signums[] = {SIGINT, SIGTERM, SIGALRM, SIGUSR1, SIGUSR2};
    struct sigaction hangup;
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_SIZE(signums); i++)
        sigaddset(&set, signums[i]);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* as it is under nohup */
        sigaddset(&set, SIGHUP);
    return set;
}

void relay_hold_signals(void)
{
    sigset_t set = relayed();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
}

static void pass_on(int signum)
{
    struct error err;
    AUTO(client) struct client *client =
        client_connect(getenv("FLUX_URI"), &err);

    if (!client)
        die("%s", err.text);
    relay.callback(relay.arg, client, signum);
}

static void *run(void *unused)
{
    sigset_t set = relayed();
    int signum;

    /* These are for the main thread, which may read them from a descriptor. */
    signals_block((int[]){SIGWINCH, SIGCONT, 0});
    while (sigwait(&set, &signum) == 0) {
        pthread_mutex_lock(&relay.lock);
        bool over = !relay.callback;
        if (!over)
            pass_on(signum);
        pthread_mutex_unlock(&relay.lock);
        if (over) {
            sleep(LAST_WORDS_S);
            _exit(128 + signum);
        }
    }
    return NULL;
}

static void set_callback(relay_fn *callback, void *arg)
{
    pthread_mutex_lock(&relay.lock);
    relay.callback = callback;
    relay.arg = arg;
    pthread_mutex_unlock(&relay.lock);
}

void relay_hurry(void)
{
    pthread_t thread;

    if (relay.started || !relay.loop)
        return;
    relay.started = true;
    if ((errno = pthread_create(&thread, NULL, run, NULL)))
        die("cannot start a thread: %m");
}

static void on_delay(struct ev_loop *loop, ev_timer *delay, int events)
{
    relay_hurry();
}

void relay_start(struct ev_loop *loop, relay_fn *callback, void *arg)
{
    relay_hold_signals();
    set_callback(callback, arg);
    relay.loop = loop;
    complain_forewarning(relay_hurry);
    ev_timer_init(&relay.delay, on_delay, LATEST_START_S, 0);
    ev_timer_start(loop, &relay.delay);
}

void relay_stop(void)
{
    sigset_t set = relayed();
    int signum =
        relay.started ? -1 : sigtimedwait(&set, NULL, &(struct timespec){0});

    if (signum > 0)
        pass_on(signum);
    ev_timer_stop(relay.loop, &relay.delay);
    set_callback(NULL, NULL);
}
