/* summary.c - the top of the screen: which instance it is, what is in use, and
 * how many jobs there are. */
#include <math.h>
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "top/draw.h"

enum {
    ROWS_FOR_BARS = 12, /* a lower screen keeps its rows for jobs */
    LABEL_WIDTH = 7,
    BAR_MIN = 10,
    BAR_MAX = 80,
};

#define SILENCE_S 3.0

static const char *const kinds[] = {"nodes", "cores", "gpus"};

static void draw_title(const struct view *view)
{
    const struct snapshot *snapshot = feed_snapshot(view->feed);
    const json_t *instance = json_object_get(snapshot->overview, "instance");
    double start =
        json_number_value(json_object_get(instance, "broker.starttime"));
    double end = json_number_at(instance, "expiration"), now = clock_wall();
    AUTO(free) char *age = duration_encode_clock(now - start);
    AUTO(free) char *left = duration_encode_clock(end - now);
    AUTO(buffer) struct buffer facts = {0};
    struct pen pen = pen_at(0);

    pen_write(&pen, STYLE_STRONG, "flux top%s%s", *view->path ? "  " : "",
              view->path);
    if (snapshot->queue)
        pen_write(&pen, STYLE_STRONG, "  queue %s", snapshot->queue);
    if (feed_silence(view->feed) >= SILENCE_S) {
        pen_write(&pen, STYLE_BAD, "  no answer for %.0fs",
                  feed_silence(view->feed));
        return;
    }
    if (!instance)
        return;
    buffer_printf(&facts, "size %.0f", json_number_at(instance, "size"));
    if (json_number_at(instance, "instance-level") > 0)
        buffer_printf(&facts, ", depth %.0f",
                      json_number_at(instance, "instance-level"));
    buffer_printf(&facts, ", up %s", age);
    if (end > 0)
        buffer_printf(&facts, ", %s left", left);
    if (pen_room(&pen) > (int)facts.size + 1)
        pen_cell(&pen, STYLE_PLAIN, pen_room(&pen), buffer_string(&facts));
}

/* Resources */

static char *describe_use(const json_t *counts, int digits)
{
    return xasprintf(" %*.0f/%-*.0f used", digits,
                     json_number_at(counts, "used"), digits,
                     json_number_at(counts, "all"));
}

static char *describe_trouble(const json_t *counts)
{
    static const char *const states[] = {"drained", "down"};
    struct buffer text = {0};

    for (size_t i = 0; i < ARRAY_SIZE(states); i++)
        if (json_number_at(counts, states[i]) > 0)
            buffer_printf(&text, "  %.0f %s", json_number_at(counts, states[i]),
                          states[i]);
    return buffer_finish(&text);
}

/* However small a part is, it shows. */
static int scale(double part, double all, int width)
{
    return part > 0 ? MAX((int)lround(width * part / all), 1) : 0;
}

static void draw_bar(struct pen *pen, const json_t *counts, int width)
{
    double all = json_number_at(counts, "all"),
           used = json_number_at(counts, "used");
    double idle = json_number_at(counts, "free");
    int most = width - (idle > 0);
    int lost = MIN(scale(all - used - idle, all, width), most - (used > 0));
    int busy = idle > 0 || used == 0 ? MIN(scale(used, all, width), most - lost)
                                     : most - lost;

    pen_write(pen, STYLE_PLAIN, "[");
    pen_repeat(pen, STYLE_USED, '|', busy);
    pen_repeat(pen, STYLE_PLAIN, ' ', width - busy - lost);
    pen_repeat(pen, STYLE_BAD, 'x', lost);
    pen_write(pen, STYLE_PLAIN, "]");
}

/* Returns the next row. */
static int draw_resources(const json_t *resources, int row)
{
    int digits = snprintf(NULL, 0, "%.0f",
                          fmax(json_number_at(resources, "cores.all"),
                               json_number_at(resources, "gpus.all")));
    int width = MIN(screen_columns() / 2, BAR_MAX);

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        const json_t *counts = json_object_get(resources, kinds[i]);
        AUTO(free) char *use = describe_use(counts, digits);
        AUTO(free) char *trouble = describe_trouble(counts);
        width = MIN(width, screen_columns() - LABEL_WIDTH - (int)strlen("[]") -
                               (int)(strlen(use) + strlen(trouble)));
    }
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        const json_t *counts = json_object_get(resources, kinds[i]);
        if (json_number_at(counts, "all") == 0)
            continue;
        AUTO(free) char *use = describe_use(counts, digits);
        AUTO(free) char *trouble = describe_trouble(counts);
        struct pen pen = pen_at(row++);
        pen_cell(&pen, STYLE_STRONG, -LABEL_WIDTH, kinds[i]);
        if (width >= BAR_MIN)
            draw_bar(&pen, counts, width);
        pen_write(&pen, STYLE_PLAIN, "%s", use);
        pen_write(&pen, STYLE_BAD, "%s", trouble);
    }
    return row;
}

/* Jobs and queues */

static void draw_count(struct pen *pen, enum style style, double count,
                       const char *what)
{
    pen_write(pen, STYLE_PLAIN, ", ");
    pen_write(pen, count > 0 ? style : STYLE_PLAIN, "%.0f %s", count, what);
}

static void draw_counts(const struct snapshot *snapshot, bool with_results,
                        int row)
{
    static const char *const failures[][2] = {{"failed", "failed"},
                                              {"canceled", "canceled"},
                                              {"timeout", "timed out"}};
    const json_t *stats = snapshot->stats;
    struct pen pen = pen_at(row);

    pen_cell(&pen, STYLE_STRONG, -LABEL_WIDTH, "jobs");
    pen_write(&pen, STYLE_PLAIN, "%d running, %d pending",
              snapshot_total(snapshot, LIST_RUNNING),
              snapshot_total(snapshot, LIST_PENDING));
    if (!with_results) {
        draw_count(&pen, STYLE_PLAIN,
                   json_number_at(stats, "job_states.inactive"), "inactive");
        return;
    }
    draw_count(&pen, STYLE_GOOD, json_number_at(stats, "successful"),
               "completed");
    for (size_t i = 0; i < ARRAY_SIZE(failures); i++)
        if (i == 0 || json_number_at(stats, failures[i][0]) > 0)
            draw_count(&pen, STYLE_BAD, json_number_at(stats, failures[i][0]),
                       failures[i][1]);
}

/* NULL if all is well with it. */
static const char *queue_trouble(const json_t *queue)
{
    bool stopped = json_is_false(json_object_get(queue, "start"));
    bool disabled = json_is_false(json_object_get(queue, "enable"));

    if (stopped)
        return disabled ? "stopped, disabled" : "stopped";
    return disabled ? "disabled" : NULL;
}

/* The one queue of an instance that names none shows only if it is in trouble.
 * Returns the next row. */
static int draw_queues(const struct snapshot *snapshot, int row)
{
    const json_t *queues = json_object_get(snapshot->overview, "queues");
    const json_t *queue = json_array_get(queues, 0);
    struct pen pen = pen_at(row);
    size_t index;

    if (!*json_string_at(queue, "name")) {
        if (!queue_trouble(queue))
            return row;
        pen_cell(&pen, STYLE_STRONG, -LABEL_WIDTH, "queue");
        pen_write(&pen, STYLE_BAD, "%s", queue_trouble(queue));
        return row + 1;
    }
    pen_cell(&pen, STYLE_STRONG, -LABEL_WIDTH, "queues");
    json_array_foreach (queues, index, queue) {
        const char *name = json_string_at(queue, "name");
        pen_write(&pen, STYLE_PLAIN, "%s", index ? "  " : "");
        pen_write(&pen,
                  streq(name, snapshot->queue ?: "") ? STYLE_CURSOR
                                                     : STYLE_PLAIN,
                  "%s", name);
        if (queue_trouble(queue))
            pen_write(&pen, STYLE_BAD, " (%s)", queue_trouble(queue));
    }
    return row + 1;
}

int draw_summary(const struct view *view, bool with_results)
{
    const struct snapshot *snapshot = feed_snapshot(view->feed);
    bool roomy = screen_rows() >= ROWS_FOR_BARS;
    int row = 1;

    draw_title(view);
    if (!snapshot->overview)
        return row;
    if (roomy)
        row = draw_resources(json_object_get(snapshot->overview, "resources"),
                             row);
    draw_counts(snapshot, with_results, row++);
    return roomy ? draw_queues(snapshot, row) + 1 : row;
}
