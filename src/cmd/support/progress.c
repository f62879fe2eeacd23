#include "cmd/support/progress.h"

#include <sys/param.h>

#include "cmd/complain.h"
#include "cmd/support/console.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/format/duration.h"

#define ERASE_LINE "\r\033[K"
#define REDRAW_S 0.1
#define TICK_S 0.5

enum { USUAL_COLUMNS = 80, BAR_MIN = 5 };

/* The time left assumes that the rest go at the average rate so far. */
static void describe_pace(const struct progress *progress, double elapsed,
                          struct buffer *text)
{
    double rate = (double)progress->done / elapsed;
    bool foreseeable = progress->done > 0 && progress->done < progress->total;
    AUTO(free) char *time = duration_encode_clock(
        foreseeable ? (double)(progress->total - progress->done) / rate
                    : elapsed);

    if (progress->done > 0)
        buffer_printf(text, rate < 1 ? ", %.2g job/s" : ", %.1f job/s", rate);
    buffer_printf(text, ", %s %s", time, foreseeable ? "left" : "elapsed");
}

static void draw(struct progress *progress)
{
    AUTO(buffer) struct buffer text = {0}, line = {0};
    double now = clock_steady();
    double share = (double)progress->done / (double)MAX(progress->total, 1);

    buffer_printf(&text, "%5.1f%% %zu of %zu %s", 100 * share, progress->done,
                  progress->total, progress->verb);
    if (progress->failed)
        buffer_printf(&text, ", %zu failed", progress->failed);
    describe_pace(progress, now - progress->start, &text);
    /* A line that wraps cannot be erased. */
    int room = (console_columns(STDERR_FILENO) ?: USUAL_COLUMNS) - 1;
    int width = room - (int)(text.size + strlen("[] "));
    if (width >= BAR_MIN) {
        buffer_printf(&line, "[");
        for (int i = 0; i < width; i++)
            buffer_append(&line, i < (int)(share * width) ? "#" : " ", 1);
        buffer_printf(&line, "] ");
    }
    buffer_append(&line, text.data, text.size);
    fprintf(stderr, ERASE_LINE "%.*s", room, buffer_string(&line));
    complain_after(ERASE_LINE);
    progress->drawn = now;
}

void progress_advance(struct progress *progress, size_t count, bool failed)
{
    progress->done += count;
    progress->failed += failed ? count : 0;
    if (progress->verb && progress->total > 0 && !progress->at_end_only &&
        clock_steady() - progress->drawn >= REDRAW_S)
        draw(progress);
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    progress_advance(timer->data, 0, false);
}

void progress_keep_ticking(struct progress *progress, struct ev_loop *loop)
{
    if (!progress->verb || progress->loop)
        return;
    progress->loop = loop;
    ev_timer_init(&progress->tick, on_tick, 0, TICK_S);
    progress->tick.data = progress;
    ev_timer_start(loop, &progress->tick);
}

void progress_erase(struct progress *progress)
{
    if (progress->drawn > 0)
        fputs(ERASE_LINE, stderr);
    complain_after("");
    progress->drawn = 0;
}

void progress_finish(struct progress *progress)
{
    if (!progress->verb)
        return;
    if (progress->loop)
        ev_timer_stop(STEAL(progress->loop), &progress->tick);
    if (progress->total == 0) { /* every job was refused */
        progress_erase(progress);
        return;
    }
    draw(progress);
    fputc('\n', stderr);
    complain_after("");
    progress->drawn = 0;
}
