#include "cmd/support/feeder.h"

#include "cmd/complain.h"
#include "common/base/buffer.h"

/* Nothing tells a process that `fg` has moved it, so it has to look. */
#define RECHECK_S 0.2

static bool in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void on_readable(struct ev_loop *loop, ev_io *reader, int events)
{
    struct feeder *feeder = reader->data;
    AUTO(buffer) struct buffer piece = {0};

    if (in_background()) {
        ev_io_stop(loop, reader);
        ev_timer_again(loop, &feeder->recheck);
        return;
    }
    ssize_t count = buffer_read(&piece, STDIN_FILENO, FEEDER_PIECE_BYTES);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    /* nohup leaves a descriptor that cannot be read, to mean "no input". */
    if ((feeder->failed = count < 0 && errno != EBADF))
        complain("cannot read standard input: %m");
    ev_io_stop(loop, reader);
    feeder->callback(feeder->arg, piece.data, piece.size);
}

static void on_recheck(struct ev_loop *loop, ev_timer *recheck, int events)
{
    ev_timer_stop(loop, recheck);
    feeder_ask(recheck->data);
}

void feeder_init(struct feeder *feeder, struct ev_loop *loop,
                 feeder_fn *callback, void *arg)
{
    *feeder = (struct feeder){.loop = loop, .callback = callback, .arg = arg};
    ev_io_init(&feeder->reader, on_readable, STDIN_FILENO, EV_READ);
    ev_timer_init(&feeder->recheck, on_recheck, 0, RECHECK_S);
    feeder->reader.data = feeder->recheck.data = feeder;
}

void feeder_ask(struct feeder *feeder)
{
    ev_io_start(feeder->loop, &feeder->reader);
}

void feeder_stop(struct feeder *feeder)
{
    ev_io_stop(feeder->loop, &feeder->reader);
    ev_timer_stop(feeder->loop, &feeder->recheck);
}
