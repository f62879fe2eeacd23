#include "cmd/support/console.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "common/base/auto.h"

static struct termios original, raw;
static atomic_bool taken;

void console_restore(void)
{
    if (atomic_exchange(&taken, false))
        tcsetattr(STDIN_FILENO, TCSANOW, &original);
}

static void on_fatal_signal(int signum)
{
    console_restore();
    raise(signum);
}

static void guard_exits(void)
{
    static const int signums[] = {SIGQUIT, SIGPIPE, SIGABRT, SIGSEGV,
                                  SIGBUS,  SIGXCPU, SIGXFSZ};
    struct sigaction action = {.sa_handler = on_fatal_signal,
                               .sa_flags = SA_RESETHAND};

    for (size_t i = 0; i < ARRAY_SIZE(signums); i++)
        sigaction(signums[i], &action, NULL);
    atexit(console_restore);
}

bool console_take(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);

    if (foreground > 0 && foreground != getpgrp())
        return true;
    if (!taken) {
        if (tcgetattr(STDIN_FILENO, &original) < 0)
            return false;
        raw = original;
        cfmakeraw(&raw);
        guard_exits();
        taken = true;
    }
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    return true;
}

void console_cook(bool cooked)
{
    struct termios modes = raw;

    if (cooked)
        modes.c_oflag = original.c_oflag;
    if (taken)
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
}

bool console_size(int *rows, int *columns)
{
    struct winsize size;

    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_row ||
        !size.ws_col)
        return false;
    *rows = size.ws_row;
    *columns = size.ws_col;
    return true;
}

int console_columns(int fd)
{
    struct winsize size;
    return ioctl(fd, TIOCGWINSZ, &size) < 0 ? 0 : size.ws_col;
}
