/* svg.c - a timeline as one SVG file, with no script, font or link.
 *
 * The colours are Okabe and Ito's, which the colour-blind can tell apart, and
 * each bad outcome has its own hatching too. */
#include <math.h>
#include <string.h>

#include "cmd/job/timeline/bins.h"
#include "cmd/job/timeline/canvas.h"
#include "cmd/job/timeline/draw.h"
#include "cmd/job/timeline/words.h"
#include "common/base/alloc.h"

enum {
    WIDTH = PLOT_RIGHT + 26,
    MARGIN = 24,
    GAP = 14,
    CHART_HEIGHT = 52,
    MOST_WAIT_ROWS = 12,
    MOST_WAITS = 100,
    WAIT_ROW_HEIGHT = 15,
};

static const struct {
    const char *colour, *hatching;
} paints[OUTCOME_COUNT] = {
    [OUTCOME_COMPLETED] = {"#6fb1de"},
    [OUTCOME_RUNNING] = {"#5cc8a5"},
    [OUTCOME_FAILED] = {"#d55e00", "M0 0l8 8M8 0l-8 8"},
    [OUTCOME_TIMEOUT] = {"#f0c93a", "M2 0v8M6 0v8"},
    [OUTCOME_CANCELED] = {"#aab0b8", "M-1 1l2-2M0 8l8-8M7 9l2-2"},
    [OUTCOME_RETRIED] = {"#cc79a7", "M0 2h8M0 6h8"},
    [OUTCOME_PENDING] = {"#d9c9a3"},
};

static const char style[] =
    "text{font:12px Helvetica,Arial,sans-serif;fill:#4b5563}\n"
    ".headline{font-size:19px;font-weight:bold;fill:#111827}\n"
    ".note{font-size:13px}.small{font-size:10px}\n"
    ".end{text-anchor:end}.tick{text-anchor:middle}\n"
    ".caption{text-anchor:end;font-weight:bold;fill:#1f2937}\n"
    ".name{fill:#0b2239}.failed .name{fill:#fff;font-weight:bold}\n"
    ".page{fill:#fff;stroke:#d5d9df}.panel{fill:#f5f6f8}\n"
    ".rule{stroke:#e0e3e8;fill:none}.axis{stroke:#6b7280;fill:none}\n"
    ".cells{shape-rendering:crispEdges}\n"
    ".raised rect{stroke:#fff;stroke-width:.6}\n"
    ".cores{fill:#a9d0ec;stroke:#0072b2}\n"
    ".gpus{fill:#a5dccb;stroke:#009e73}\n"
    ".waiting{fill:#e8dcc0;stroke:#9c7f3c}.failures{fill:#d55e00}\n";

static void draw_style(struct canvas *canvas)
{
    buffer_printf(canvas->out, "<style>\n%s", style);
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++) {
        const char *class = canvas_class(i);
        if (paints[i].hatching)
            buffer_printf(canvas->out, ".%s{fill:url(#%s)}", class, class);
        else
            buffer_printf(canvas->out, ".%s{fill:%s}", class, paints[i].colour);
        buffer_printf(canvas->out, ".cells .%s{fill:none;stroke:%s}\n", class,
                      paints[i].colour);
    }
    buffer_printf(canvas->out,
                  ".t1{fill:#8fc4e8}.t2{fill:#569fd3}.t3{fill:#acd3ee}\n"
                  "</style>\n");
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++)
        if (paints[i].hatching)
            buffer_printf(canvas->out,
                          "<pattern id=\"%s\" width=\"8\" height=\"8\" "
                          "patternUnits=\"userSpaceOnUse\">"
                          "<path fill=\"%s\" d=\"M-1-1h10v10H-1z\"/>"
                          "<path stroke=\"#000\" opacity=\".17\" d=\"%s\"/>"
                          "</pattern>\n",
                          canvas_class(i), paints[i].colour,
                          paints[i].hatching);
}

static void draw_heading(struct canvas *canvas, const char *headline)
{
    AUTO(strv) struct strv phrases = {0};
    double x = MARGIN;

    words_summary(canvas->timeline, &phrases);
    AUTO(free) char *summary = strv_join(&phrases, " · ");
    canvas_text(canvas, "headline", MARGIN, 35, headline, SIZE_MAX);
    canvas_text(canvas, "note", MARGIN, 55, summary, SIZE_MAX);
    buffer_printf(canvas->out, "\n<g id=\"legend\">");
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++) {
        struct word word = word_outcome(canvas->timeline, i);
        if (canvas->timeline->counts[i] == 0)
            continue;
        canvas_rect(canvas, canvas_class(i), x, 69, 16, 13);
        canvas_text(canvas, "key", x + 21, 80, word.text, SIZE_MAX);
        /* Where there is no Helvetica, Linux has the wider DejaVu Sans. */
        x += 34 + 7 * (double)strlen(word.text);
    }
    buffer_printf(canvas->out, "</g>\n");
    canvas->y = 92 - GAP;
}

static void draw_area(struct canvas *canvas, const char *class,
                      const double *values, int columns, double max)
{
    double base = canvas->y + CHART_HEIGHT, level = 0;

    buffer_printf(canvas->out, "<path class=\"%s\" d=\"M%d %g", class,
                  PLOT_LEFT, base);
    for (int i = 0; i <= columns; i++) {
        double part = i < columns ? fmin(values[i] / max, 1) : 0;
        double height = round(part * CHART_HEIGHT * 10) / 10;
        if (height != level || i == columns)
            buffer_printf(canvas->out, "H%dV%g",
                          PLOT_LEFT + i * PLOT_WIDTH / columns, base - height);
        level = height;
    }
    buffer_printf(canvas->out, "\"/>\n");
}

/* The least whole number with one digit and zeros, from value up. */
static double chart_top(double value)
{
    double power = power_of_ten(fmax(value, 1));
    return fmax(ceil(value / power - 1e-6), 1) * power;
}

static void draw_chart(struct canvas *canvas, enum measure measure,
                       const char *class, const char *caption)
{
    int columns = PLOT_WIDTH / (measure == MEASURE_FAILURES ? 6 : 2);
    AUTO(free) double *values =
        series_create(canvas->timeline, measure, columns);
    bool is_part = measure == MEASURE_CORES || measure == MEASURE_GPUS;
    double max = series_max(values, columns);

    if (max == 0)
        return;
    max = is_part ? 1 : chart_top(max);
    canvas->y += GAP;
    canvas_panel(canvas, CHART_HEIGHT);
    canvas_text(canvas, "end small", LABEL_RIGHT, canvas->y + 7,
                is_part ? "100%" : word_count(max).text, SIZE_MAX);
    canvas_text(canvas, "caption", LABEL_RIGHT,
                canvas->y + CHART_HEIGHT / 2.0 + 4, caption, SIZE_MAX);
    canvas_text(canvas, "end small", LABEL_RIGHT, canvas->y + CHART_HEIGHT, "0",
                SIZE_MAX);
    draw_area(canvas, class, values, columns, max);
    canvas->y += CHART_HEIGHT;
}

/* One that led to no run is all that can be seen of its job. */
static bool is_notable(const struct canvas *canvas, const struct period *wait)
{
    return wait->outcome != OUTCOME_RUNNING ||
           canvas_x(canvas, wait->end) - canvas_x(canvas, wait->start) >= 2;
}

static void draw_wait(struct canvas *canvas, const struct period *wait)
{
    bool ran = wait->outcome == OUTCOME_RUNNING;
    double x = canvas_x(canvas, wait->start);
    AUTO(free) char *class = xasprintf(
        "wait %s", canvas_class(ran ? OUTCOME_PENDING : wait->outcome));

    canvas_open_job(canvas, class, wait->job);
    buffer_printf(canvas->out, ": waited %s, %s %s</title>",
                  word_duration(wait->length).text,
                  wait->outcome == OUTCOME_PENDING ? "still" : "then",
                  ran ? "ran" : outcome_name(wait->outcome));
    canvas_rect(canvas, NULL, x, canvas->y + 3,
                fmax(canvas_x(canvas, wait->end) - x, 2), WAIT_ROW_HEIGHT - 6);
    canvas_text(canvas, "end", LABEL_RIGHT, canvas->y + 11.5,
                canvas->timeline->jobs[wait->job].name, 13);
    buffer_printf(canvas->out, "</g>\n");
    canvas->y += WAIT_ROW_HEIGHT;
}

static int compare_periods(const void *left, const void *right)
{
    const struct period *a = left, *b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* A row for each wait if there are few, or else the length of the queue. */
static void draw_waits(struct canvas *canvas)
{
    const struct timeline *timeline = canvas->timeline;
    struct period waits[MOST_WAIT_ROWS];
    int count = 0;

    for (size_t i = 0; i < timeline->nwaits; i++) {
        bool notable = is_notable(canvas, &timeline->waits[i]);
        /* Many waits that are too short to see may still make a queue. */
        if (i == MOST_WAITS || (notable && count == MOST_WAIT_ROWS)) {
            draw_chart(canvas, MEASURE_WAITING, "waiting", "Jobs waiting");
            return;
        }
        if (notable)
            waits[count++] = timeline->waits[i];
    }
    if (count == 0)
        return;
    qsort(waits, count, sizeof(*waits), compare_periods);
    canvas->y += GAP;
    canvas_panel(canvas, (count + 1) * WAIT_ROW_HEIGHT);
    canvas_text(canvas, "caption", LABEL_RIGHT, canvas->y + 11, "Waits",
                SIZE_MAX);
    canvas->y += WAIT_ROW_HEIGHT;
    for (int i = 0; i < count; i++)
        draw_wait(canvas, &waits[i]);
}

static void draw_axis(struct canvas *canvas, bool summed)
{
    const struct timeline *timeline = canvas->timeline;
    double step = canvas_tick_step(canvas);
    AUTO(free) char *origin =
        xasprintf("Time since %s", word_origin(timeline).text);

    buffer_printf(canvas->out,
                  "<g id=\"axis\"><path class=\"axis\" d=\"M%d %gH%d\"/>\n",
                  PLOT_LEFT, canvas->y + 0.5, PLOT_RIGHT);
    for (int i = 0; timeline->start + i * step <= timeline->end; i++) {
        double x = canvas_x(canvas, timeline->start + i * step);
        buffer_printf(canvas->out, "<path class=\"axis\" d=\"M%.1f %gv5\"/>", x,
                      canvas->y);
        canvas_text(canvas, "tick", x, canvas->y + 19,
                    word_tick(i * step, step).text, SIZE_MAX);
    }
    buffer_printf(canvas->out, "</g>\n");
    canvas->y += 38;
    canvas_text(canvas, "end small", PLOT_RIGHT, canvas->y, origin, SIZE_MAX);
    if (summed)
        canvas_text(canvas, "small", PLOT_LEFT, canvas->y,
                    "Small jobs are summed: paler is less busy, and failures "
                    "are marked where they stand out.",
                    SIZE_MAX);
    canvas->y += GAP;
}

void draw_svg(struct buffer *out, const struct timeline *timeline)
{
    AUTO(buffer) struct buffer body = {0};
    AUTO(free) char *headline = words_headline(timeline);
    struct canvas canvas = {timeline, &body};
    bool summed = false;

    draw_heading(&canvas, headline);
    if (timeline->nrows > 0) {
        canvas.y += GAP;
        summed = svg_nodes(&canvas);
    }
    draw_chart(&canvas, MEASURE_CORES, "cores", "Cores used");
    draw_chart(&canvas, MEASURE_GPUS, "gpus", "GPUs used");
    draw_waits(&canvas);
    if (summed)
        draw_chart(&canvas, MEASURE_FAILURES, "failures", "Failures");
    draw_axis(&canvas, summed);

    /* Only now is the height known. */
    canvas.out = out;
    buffer_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
                  "height=\"%g\" viewBox=\"0 0 %d %g\" role=\"img\">\n"
                  "<title>%s</title>\n",
                  WIDTH, canvas.y, WIDTH, canvas.y, headline);
    draw_style(&canvas);
    buffer_printf(out,
                  "<rect class=\"page\" x=\".5\" y=\".5\" width=\"%d\" "
                  "height=\"%g\" rx=\"8\"/>\n%s\n</svg>\n",
                  WIDTH - 1, canvas.y - 1, buffer_string(&body));
}
