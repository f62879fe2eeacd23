/* canvas.h - what the parts of the SVG picture share.  Lengths are pixels. */
#pragma once

#include "cmd/job/timeline/model.h"
#include "common/base/buffer.h"

enum {
    PLOT_LEFT = 104,
    PLOT_WIDTH = 870,
    PLOT_RIGHT = PLOT_LEFT + PLOT_WIDTH,
    LABEL_RIGHT = PLOT_LEFT - 8,
    CELL_SIZE = 3,
};

struct canvas {
    const struct timeline *timeline;
    struct buffer *out;
    double y; /* where the next panel begins */
};

static inline double canvas_x(const struct canvas *canvas, double time)
{
    return PLOT_LEFT + timeline_scale(canvas->timeline, time, PLOT_WIDTH);
}

/* Its class in the style sheet. */
const char *canvas_class(enum outcome outcome);

/* Writes printable text as XML, and cuts it to about `most` letters' width. */
void canvas_escape(struct canvas *canvas, const char *text, size_t most);
void canvas_text(struct canvas *canvas, const char *class, double x, double y,
                 const char *text, size_t most);
void canvas_rect(struct canvas *canvas, const char *class, double x, double y,
                 double width, double height);

/* Opens a group with a tooltip that names the job.  The caller goes on with
 * that, and closes both. */
void canvas_open_job(struct canvas *canvas, const char *class, size_t job);

/* A panel's background at canvas->y, with a line at each tick. */
void canvas_panel(struct canvas *canvas, double height);
double canvas_tick_step(const struct canvas *canvas);

/* The panel of nodes.  Returns whether any bars were summed into cells. */
bool svg_nodes(struct canvas *canvas);
