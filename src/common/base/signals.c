#include "common/base/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

const int signals_passed_on[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                 SIGUSR1, SIGUSR2, SIGALRM, 0};

static sigset_t block(const int *signums)
{
    sigset_t set;

    sigemptyset(&set);
    while (*signums)
        sigaddset(&set, *signums++);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return set;
}

void signals_block(const int *signums)
{
    block(signums);
}

int signals_open(const int *signums, struct error *err)
{
    sigset_t set = block(signums);
    int fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);

    return fd < 0 ? fail(err, "cannot watch signals: %m") : fd;
}

static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    struct signals *signals = reader->data;
    struct signalfd_siginfo info;

    if (read(reader->fd, &info, sizeof(info)) != sizeof(info))
        return;
    signals->sender = (pid_t)info.ssi_pid;
    signals->callback(signals->arg, (int)info.ssi_signo,
                      info.ssi_code == SI_KERNEL);
}

int signals_start(struct signals *signals, struct ev_loop *loop,
                  const int *signums, signal_fn *callback, void *arg,
                  struct error *err)
{
    int fd = signals_open(signums, err);
    if (fd < 0)
        return -1;
    signals->callback = callback;
    signals->arg = arg;
    ev_io_init(&signals->reader, on_readable, fd, EV_READ);
    signals->reader.data = signals;
    ev_io_start(loop, &signals->reader);
    return 0;
}

void signals_stop(struct signals *signals, struct ev_loop *loop)
{
    if (!ev_is_active(&signals->reader))
        return;
    ev_io_stop(loop, &signals->reader);
    close(signals->reader.fd);
}

void signals_reset(void)
{
    sigset_t none;

    /* glibc's posix_spawn leaves its own two signals ignored, and its sigaction
     * refuses to touch them.  All zeros is the default on any processor. */
    for (int signum = 1; signum < NSIG; signum++)
        syscall(SYS_rt_sigaction, signum, &(struct sigaction){0}, NULL,
                NSIG / 8);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}
