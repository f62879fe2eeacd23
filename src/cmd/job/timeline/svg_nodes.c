/* svg_nodes.c - the panel of nodes.  A bar that can be seen is drawn as itself,
 * with a tooltip, and the others are summed into the cells behind. */
#include <math.h>

#include "cmd/job/timeline/bins.h"
#include "cmd/job/timeline/canvas.h"
#include "cmd/job/timeline/words.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

enum {
    MOST_BARS = 4000,
    MOST_ENLARGED = 300, /* of the bars that are under a pixel */
};

struct panel {
    struct canvas *canvas;
    double height, node_height;
    double least; /* a bar that is narrower or lower is summed */
};

struct box {
    double x, y, width, height;
};

static struct box box_of(const struct panel *panel, const struct bar *bar)
{
    double x = canvas_x(panel->canvas, bar->run->period.start);

    return (struct box){x, panel->canvas->y + bar->top * panel->node_height,
                        canvas_x(panel->canvas, bar->run->period.end) - x,
                        (bar->bottom - bar->top) * panel->node_height};
}

static bool is_drawn(const struct panel *panel, const struct bar *bar)
{
    struct box box = box_of(panel, bar);
    return fmin(box.width, box.height) >= panel->least;
}

static size_t count_drawn(const struct panel *panel)
{
    const struct timeline *timeline = panel->canvas->timeline;
    size_t count = 0;

    for (size_t i = 0; i < timeline->nbars; i++)
        count += is_drawn(panel, &timeline->bars[i]);
    return count;
}

static void choose_least(struct panel *panel)
{
    size_t all = panel->canvas->timeline->nbars;

    panel->least = 1;
    bool all_fit =
        all <= MOST_BARS && all - count_drawn(panel) <= MOST_ENLARGED;
    /* Among cells, a bar that is thinner than they are is only noise. */
    panel->least = all_fit ? 0 : CELL_SIZE;
    while (count_drawn(panel) > MOST_BARS)
        panel->least *= 2;
}

/* Cells */

/* Cells that look alike have the same number, and idle ones 0. */
static int look_of(const struct grid *grid, const struct cell *cell)
{
    if (!cell->main)
        return 0;
    enum outcome outcome = grid_outcome(grid, cell);
    return (int)outcome * SHADES +
           (outcome_is_bad(outcome) ? SHADES : cell_shade(cell));
}

/* One path, in units of cells, with a line for each stretch of them. */
static void draw_look(struct canvas *canvas, const struct grid *grid, int look)
{
    AUTO(buffer) struct buffer path = {0};

    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0, pen = -1; column < grid->columns; column++) {
            int from = column;
            while (column < grid->columns &&
                   look_of(grid, grid_cell(grid, row, column)) == look)
                column++;
            if (column == from)
                continue;
            if (pen < 0)
                buffer_printf(&path, "M%d %d.5h%d", from, row, column - from);
            else
                buffer_printf(&path, "m%d 0h%d", from - pen, column - from);
            pen = column;
        }
    }
    if (path.size > 0)
        buffer_printf(
            canvas->out, "<path class=\"%s\" opacity=\"%g\" d=\"%s\"/>\n",
            canvas_class((look - 1) / SHADES),
            (double)((look - 1) % SHADES + 1) / SHADES, buffer_string(&path));
}

static void draw_cells(const struct panel *panel)
{
    struct canvas *canvas = panel->canvas;
    const struct timeline *timeline = canvas->timeline;
    double per_node = floor(panel->node_height / CELL_SIZE);
    AUTO(grid) struct grid grid = {0};

    grid_init(&grid, timeline, PLOT_WIDTH / CELL_SIZE,
              per_node >= 1
                  ? 1 / per_node
                  : timeline->nrows / floor(panel->height / CELL_SIZE));
    for (size_t i = 0; i < timeline->nbars; i++)
        grid_add(&grid, &timeline->bars[i],
                 is_drawn(panel, &timeline->bars[i]));
    buffer_printf(canvas->out,
                  "<g class=\"cells\" transform=\"translate(%d %g) "
                  "scale(%d %g)\">\n",
                  PLOT_LEFT, canvas->y, CELL_SIZE, panel->height / grid.rows);
    for (int look = 1; look <= OUTCOME_PENDING * SHADES; look++)
        draw_look(canvas, &grid, look);
    buffer_printf(canvas->out, "</g>\n");
}

/* Bars */

static char *hosts_of(const struct timeline *timeline, const struct run *run)
{
    AUTO(idset) struct idset ranks = {0};
    AUTO(strv) struct strv hosts = {0};

    for (size_t i = 0; i < run->nshares; i++)
        idset_unite(&ranks, &run->shares[i].ranks);
    IDSET_FOREACH (rank, &ranks)
        strv_add(&hosts, timeline->nodes[rank].host);
    return hostlist_encode(hosts.items, hosts.count);
}

static void open_run(struct canvas *canvas, const struct run *run)
{
    const struct period *period = &run->period;
    AUTO(free) char *hosts = hosts_of(canvas->timeline, run);
    AUTO(free) char *class =
        period->outcome == OUTCOME_COMPLETED
            ? xasprintf("completed t%d",
                        canvas->timeline->jobs[period->job].tint)
            : xstrdup(canvas_class(period->outcome));

    canvas_open_job(canvas, class, period->job);
    buffer_printf(canvas->out, ": %s", outcome_name(period->outcome));
    if (run->attempt > 0 || period->outcome == OUTCOME_RETRIED)
        buffer_printf(canvas->out, " (attempt %d)", run->attempt);
    buffer_printf(canvas->out, "\n%d core%s", run->ncores, plural(run->ncores));
    if (run->ngpus)
        buffer_printf(canvas->out, ", %d GPU%s", run->ngpus,
                      plural(run->ngpus));
    buffer_printf(canvas->out, " on ");
    canvas_escape(canvas, hosts, 64);
    buffer_printf(canvas->out, "\nwaited %s, ran %s</title>",
                  word_duration(run->waited).text,
                  word_duration(period->length).text);
}

/* A gap sets a bar apart from its neighbours, where it can spare one.
 * One that would not be seen is enlarged. */
static struct box trim(struct box box, double least)
{
    double across = fmin(box.width / 6, 1), down = fmin(box.height / 6, 1);

    return (struct box){box.x, box.y + down / 2,
                        fmax(box.width - across, least),
                        fmax(box.height - down, least / 2)};
}

static void draw_name(struct canvas *canvas, struct box box, const char *name)
{
    bool large = box.height >= 22;
    double room = (box.width - 7) / (large ? 6.6 : 5.4);

    if (box.height >= 10 && room >= fmin(10, (double)strlen(name)))
        canvas_text(canvas, large ? "name" : "name small", box.x + 4,
                    box.y + box.height / 2 + (large ? 4.2 : 3.4), name,
                    (size_t)room);
}

static void draw_run(const struct panel *panel, const struct bar *bars,
                     size_t count)
{
    struct canvas *canvas = panel->canvas;
    const struct period *period = &bars->run->period;
    bool opened = false;

    for (size_t i = 0; i < count; i++) {
        struct box box = trim(box_of(panel, &bars[i]),
                              outcome_is_bad(period->outcome) ? 3 : 1.5);
        if (!is_drawn(panel, &bars[i]))
            continue;
        if (!opened)
            open_run(canvas, bars->run);
        opened = true;
        canvas_rect(canvas, NULL, box.x, box.y, box.width, box.height);
        draw_name(canvas, box, canvas->timeline->jobs[period->job].name);
    }
    if (opened)
        buffer_printf(canvas->out, "</g>\n");
}

/* The bad ones go last, since an enlarged bar may cover its neighbour. */
static void draw_runs(const struct panel *panel, bool bad)
{
    const struct timeline *timeline = panel->canvas->timeline;
    const struct bar *bars = timeline->bars;

    for (size_t i = 0, end = 0; i < timeline->nbars; i = end) {
        while (end < timeline->nbars && bars[end].run == bars[i].run)
            end++;
        if (outcome_is_bad(bars[i].run->period.outcome) == bad)
            draw_run(panel, &bars[i], end - i);
    }
}

static void draw_hosts(const struct panel *panel)
{
    struct canvas *canvas = panel->canvas;
    const struct timeline *timeline = canvas->timeline;
    int step = panel->node_height >= 13
                   ? 1
                   : (int)round_count(24 / panel->node_height);

    for (int row = 0; row < timeline->nrows; row += step) {
        double y = canvas->y + row * panel->node_height;
        canvas_text(canvas, "end", LABEL_RIGHT, y + panel->node_height / 2 + 4,
                    word_host(timeline->hosts[row], 14).text, SIZE_MAX);
        if (step == 1)
            buffer_printf(canvas->out,
                          "<path class=\"rule\" d=\"M%d %.1fH%d\"/>\n",
                          PLOT_LEFT - 5, y, PLOT_RIGHT);
        else
            buffer_printf(canvas->out,
                          "<path class=\"axis\" d=\"M%d %.1fh4\"/>\n",
                          PLOT_LEFT - 4, y + panel->node_height / 2);
    }
}

bool svg_nodes(struct canvas *canvas)
{
    const struct timeline *timeline = canvas->timeline;
    double height =
        timeline->nrows <= 24 ? fmin(176 + 48 * timeline->nrows, 384) : 480;
    struct panel panel = {canvas, height, height / timeline->nrows};

    choose_least(&panel);
    bool summed = count_drawn(&panel) < timeline->nbars;
    canvas_panel(canvas, height);
    draw_hosts(&panel);
    if (summed)
        draw_cells(&panel);
    buffer_printf(canvas->out, "<g id=\"runs\"%s>\n",
                  summed ? " class=\"raised\"" : "");
    draw_runs(&panel, false);
    draw_runs(&panel, true);
    buffer_printf(canvas->out, "</g>\n");
    canvas->y += height;
    return summed;
}
