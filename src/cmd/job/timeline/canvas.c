#include "cmd/job/timeline/canvas.h"

#include <math.h>

#include "cmd/job/timeline/words.h"
#include "common/base/text.h"
#include "common/format/jobid.h"

const char *canvas_class(enum outcome outcome)
{
    return outcome == OUTCOME_TIMEOUT ? "timeout" : outcome_name(outcome);
}

static size_t character_size(const char *text)
{
    size_t size = 1;

    while ((text[size] & 0xc0) == 0x80)
        size++;
    return size;
}

void canvas_escape(struct canvas *canvas, const char *text, size_t most)
{
    for (size_t size, taken = 0; *text; text += size) {
        size = character_size(text);
        taken += size < 3 ? 1 : 2; /* most of the longer ones are wide */
        if (taken + (text[size] ? 1 : 0) > most) {
            buffer_printf(canvas->out, "…");
            return;
        }
        if (strchr("<>&", *text))
            buffer_printf(canvas->out, "&#%d;", *text);
        else if (text_after(text, "\xef\xbf\xbe") || /* not allowed in XML */
                 text_after(text, "\xef\xbf\xbf"))
            buffer_printf(canvas->out, "?");
        else
            buffer_append(canvas->out, text, size);
    }
}

static double tenths(double length)
{
    return round(length * 10) / 10;
}

void canvas_text(struct canvas *canvas, const char *class, double x, double y,
                 const char *text, size_t most)
{
    buffer_printf(canvas->out, "<text class=\"%s\" x=\"%g\" y=\"%g\">", class,
                  tenths(x), tenths(y));
    canvas_escape(canvas, text, most);
    buffer_printf(canvas->out, "</text>");
}

void canvas_rect(struct canvas *canvas, const char *class, double x, double y,
                 double width, double height)
{
    buffer_printf(canvas->out, "<rect");
    if (class)
        buffer_printf(canvas->out, " class=\"%s\"", class);
    buffer_printf(canvas->out,
                  " x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\"/>", tenths(x),
                  tenths(y), tenths(x + width) - tenths(x),
                  tenths(y + height) - tenths(y));
}

void canvas_open_job(struct canvas *canvas, const char *class, size_t job)
{
    const struct timeline_job *named = &canvas->timeline->jobs[job];

    buffer_printf(canvas->out, "<g class=\"%s\"><title>%s ", class,
                  JOBID(named->id));
    canvas_escape(canvas, named->name, 64);
}

double canvas_tick_step(const struct canvas *canvas)
{
    return round_step((canvas->timeline->end - canvas->timeline->start) / 11);
}

void canvas_panel(struct canvas *canvas, double height)
{
    const struct timeline *timeline = canvas->timeline;
    double step = canvas_tick_step(canvas);

    canvas_rect(canvas, "panel", PLOT_LEFT, canvas->y, PLOT_WIDTH, height);
    buffer_printf(canvas->out, "<path class=\"rule\" d=\"");
    for (int i = 0; timeline->start + i * step <= timeline->end; i++)
        buffer_printf(canvas->out, "M%.1f %gv%g",
                      canvas_x(canvas, timeline->start + i * step), canvas->y,
                      height);
    buffer_printf(canvas->out, "\"/>\n");
}
