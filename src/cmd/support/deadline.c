#include "cmd/support/deadline.h"

#include <math.h>

#include "common/base/alloc.h"

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    die("%s", (const char *)timer->data);
}

void deadline_start(struct deadline *deadline, struct cli *cli, double seconds,
                    const char *format, ...)
{
    va_list args;

    if (isinf(seconds))
        return;
    deadline->loop = client_loop(cli_client(cli));
    ev_timer_init(&deadline->timer, on_timeout, seconds, 0);
    va_start(args, format);
    deadline->timer.data = xvasprintf(format, args);
    va_end(args);
    ev_timer_start(deadline->loop, &deadline->timer);
}

void deadline_stop(struct deadline *deadline)
{
    if (deadline->loop)
        ev_timer_stop(STEAL(deadline->loop), &deadline->timer);
    free(STEAL(deadline->timer.data));
}
