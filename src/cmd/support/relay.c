#include "cmd/support/relay.h"

#include <signal.h>

#include "cmd/complain.h"
#include "common/base/signals.h"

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

static void *run(void *arg)
{
    struct relay *relay = arg;
    sigset_t set = relayed();
    struct error err;
    siginfo_t info;

    /* These are for the main thread, which may read them from a descriptor. */
    signals_block((int[]){SIGWINCH, SIGCONT, 0});
    for (;;) {
        if (sigwaitinfo(&set, &info) < 0)
            continue;
        if (info.si_pid == getpid()) /* from relay_stop */
            return NULL;
        AUTO(client) struct client *client =
            client_connect(getenv("FLUX_URI"), &err);
        if (!client)
            die("%s", err.text);
        relay->callback(relay->arg, client, info.si_signo);
    }
}

void relay_start(struct relay *relay, relay_fn *callback, void *arg)
{
    *relay = (struct relay){.callback = callback, .arg = arg};
    relay_hold_signals();
    if ((errno = pthread_create(&relay->thread, NULL, run, relay)))
        die("cannot start a thread: %m");
}

void relay_stop(struct relay *relay)
{
    pthread_kill(relay->thread, SIGUSR2);
    pthread_join(relay->thread, NULL);
}
