#include "cmd/support/progress.h"

#include <sys/ioctl.h>
#include <sys/param.h>

#include "common/base/buffer.h"
#include "common/base/clock.h"

#define ERASE_LINE "\r\033[K"
#define REDRAW_S 0.1

enum { USUAL_COLUMNS = 80 };

static void draw(struct progress *progress)
{
    AUTO(buffer) struct buffer text = {0}, bar = {0};
    struct winsize window = {0};
    double now = clock_steady();
    double share = (double)progress->done / (double)MAX(progress->total, 1);

    buffer_printf(&text, "%5.1f%% %zu of %zu %s", 100 * share, progress->done,
                  progress->total, progress->verb);
    if (progress->failed)
        buffer_printf(&text, ", %zu failed", progress->failed);
    if (progress->with_rate)
        buffer_printf(&text, ", %.1f job/s",
                      (double)progress->done / (now - progress->start));
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int width = (window.ws_col ? window.ws_col : USUAL_COLUMNS) -
                (int)(text.size + sizeof("[] "));
    for (int i = 0; i < width; i++)
        buffer_append(&bar, i < (int)(share * width) ? "#" : " ", 1);
    fprintf(stderr, ERASE_LINE "[%s] %s", buffer_string(&bar),
            buffer_string(&text));
    progress->drawn = now;
}

void progress_advance(struct progress *progress, size_t count, bool failed)
{
    progress->done += count;
    progress->failed += failed ? count : 0;
    if (progress->verb && !progress->at_end_only &&
        clock_steady() - progress->drawn >= REDRAW_S)
        draw(progress);
}

void progress_erase(struct progress *progress)
{
    if (progress->drawn > 0)
        fputs(ERASE_LINE, stderr);
    progress->drawn = 0;
}

void progress_finish(struct progress *progress)
{
    if (!progress->verb)
        return;
    draw(progress);
    fputc('\n', stderr);
    progress->drawn = 0;
}
