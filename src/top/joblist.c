/* joblist.c - the running and the pending jobs, in columns that they share. */
#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"
#include "top/draw.h"

/* Columns give way until the last has this much. */
enum { INFO_MIN = 25, NAME_WIDTH_MAX = 32, COLUMNS_PER_NAME_LETTER = 6 };

static bool is_pending(const json_t *job)
{
    return json_integer_at(job, "state") & JOB_PENDING;
}

/* Each returns a cell's text, which the caller frees. */

static char *show_id(const json_t *job, const char *attr)
{
    return xasprintf("%s%s", JOBID(id_of(job)), job_uri(job) ? "/" : "");
}

static char *show_plain(const json_t *job, const char *attr)
{
    const json_t *value = json_object_get(job, attr);

    return value ? json_to_plain(value) : xstrdup("-");
}

static char *show_state(const json_t *job, const char *attr)
{
    return xstrdup(
        job_state_label((int)json_integer_at(job, attr))->abbreviation);
}

static char *show_time(const json_t *job, const char *attr)
{
    return duration_encode_clock(
        clock_wall() -
        json_number_at(job, is_pending(job) ? "t_submit" : "t_run"));
}

static char *show_limit(const json_t *job, const char *attr)
{
    double limit =
        json_number_at(job, is_pending(job) ? "duration" : "expiration");

    if (limit == 0)
        return xstrdup("-");
    return duration_encode_clock(is_pending(job) ? limit
                                                 : limit - clock_wall());
}

static char *show_dependencies(const json_t *job)
{
    struct buffer text = {0};
    const json_t *item;
    size_t index;

    json_array_foreach (json_object_get(job, "dependencies"), index, item) {
        const char *dependency = json_string_value(item) ?: "";
        const char *begin = text_after(dependency, "begin-time=");
        AUTO(free) char *delay =
            begin ? duration_encode_clock(strtod(begin, NULL) - clock_wall())
                  : NULL;
        buffer_printf(&text, "%s%s%s", index ? ", " : "",
                      delay ? "begins in " : "", delay ?: dependency);
    }
    return buffer_finish(&text);
}

static char *show_reason(const json_t *job)
{
    double estimate = json_number_at(job, "annotations.sched.t_estimate");
    AUTO(free) char *delay = duration_encode_clock(estimate - clock_wall());
    double ahead = json_number_at(job, "ahead");

    if (json_integer_at(job, "state") == JOB_DEPEND)
        return show_dependencies(job);
    if (!json_object_get(job, "ahead"))
        return xstrdup(json_string_at(job, "annotations.sched.reason_pending"));
    if (ahead > 0)
        return xasprintf("behind %.0f job%s", ahead, plural((int64_t)ahead));
    if (estimate > 0)
        return xasprintf("next, within %s", delay);
    return xstrdup("next, when there is room");
}

static char *show_info(const json_t *job, const char *attr)
{
    return is_pending(job) ? show_reason(job) : show_plain(job, attr);
}

enum {
    ID,
    QUEUE,
    NAME,
    STATE,
    NTASKS,
    NNODES,
    TIME,
    LIMIT,
    INFO,
    COLUMN_COUNT
};

static const struct {
    const char *headings[LIST_COUNT];
    int width; /* negative to align left */
    char *(*show)(const json_t *job, const char *attr);
    const char *attr;
} columns[COLUMN_COUNT] = {
    [ID] = {{"RUNNING", "PENDING"}, -8, show_id},
    [QUEUE] = {{"QUEUE", "QUEUE"}, -8, show_plain, "queue"},
    [NAME] = {{"NAME", "NAME"}, -10, show_plain, "name"},
    [STATE] = {{"ST", "ST"}, -2, show_state, "state"},
    [NTASKS] = {{"NTASKS", "NTASKS"}, 6, show_plain, "ntasks"},
    [NNODES] = {{"NNODES", "NNODES"}, 6, show_plain, "nnodes"},
    [TIME] = {{"TIME", "WAITED"}, 7, show_time},
    [LIMIT] = {{"LEFT", "LIMIT"}, 7, show_limit},
    [INFO] = {{"NODELIST", "REASON"}, -1, show_info, "nodelist"},
};

/* Ids and numbers are never cut. */
static void widen_for(int widths[COLUMN_COUNT], const json_t *job)
{
    static const int whole[] = {ID, NTASKS, NNODES, TIME, LIMIT};

    for (size_t i = 0; i < ARRAY_SIZE(whole); i++) {
        int column = whole[i];
        AUTO(free) char *text = columns[column].show(job, columns[column].attr);
        widths[column] = MAX(widths[column], (int)strlen(text));
    }
}

/* A column that is left out has the width 0. */
static void choose_widths(const struct view *view, int widths[COLUMN_COUNT])
{
    static const int expendable[] = {STATE, LIMIT, NTASKS, NNODES, QUEUE, TIME};
    const struct snapshot *snapshot = feed_snapshot(view->feed);
    const json_t *queues = json_object_get(snapshot->overview, "queues");
    int room = screen_columns() - 1; /* the cursor has the first */

    for (int i = 0; i < COLUMN_COUNT; i++)
        widths[i] = abs(columns[i].width);
    widths[NAME] =
        MAX(widths[NAME], MIN(room / COLUMNS_PER_NAME_LETTER, NAME_WIDTH_MAX));
    if (snapshot->queue || !*json_string_at(json_array_get(queues, 0), "name"))
        widths[QUEUE] = 0;
    for (enum list list = 0; list < LIST_COUNT; list++)
        for (int i = 0; i < view->panes[list].height; i++) {
            const json_t *job =
                snapshot_job(snapshot, list, view->panes[list].first + i);
            if (job)
                widen_for(widths, job);
        }
    for (int i = 0; i < INFO; i++)
        room -= widths[i] ? widths[i] + 1 : 0;
    for (size_t i = 0; i < ARRAY_SIZE(expendable) && room < INFO_MIN; i++) {
        int *width = &widths[expendable[i]];
        room += *width ? *width + 1 : 0;
        *width = 0;
    }
    widths[INFO] = MAX(room, 0);
}

/* With no job, it is the list's heading. */
static void draw_row(struct pen *pen, enum style style, const int *widths,
                     enum list list, const json_t *job)
{
    for (int i = 0; i < COLUMN_COUNT; i++) {
        if (widths[i] == 0)
            continue;
        AUTO(free) char *text = job ? columns[i].show(job, columns[i].attr)
                                    : xstrdup(columns[i].headings[list]);
        pen_cell(pen, style, columns[i].width < 0 ? -widths[i] : widths[i],
                 text);
        pen_repeat(pen, style, ' ', 1);
    }
}

/* "21-40 of 100", at the end of the heading, if not all show. */
static void draw_position(struct pane pane, int total, int room, int row)
{
    AUTO(free) char *text =
        xasprintf("%d-%d of %d", pane.first + 1,
                  MIN(pane.first + pane.height, total), total);
    struct pen pen = pen_at(row);

    pen.column = pen.end - (int)strlen(text);
    if (total > pane.height && (int)strlen(text) < room)
        pen_write(&pen, STYLE_HEADING, "%s", text);
}

static void draw_pane(const struct view *view, enum list list,
                      const int *widths, int row)
{
    const struct snapshot *snapshot = feed_snapshot(view->feed);
    struct pane pane = view->panes[list];
    struct pen pen = pen_at(row);

    pen_repeat(&pen, STYLE_HEADING, ' ', 1);
    draw_row(&pen, STYLE_HEADING, widths, list, NULL);
    draw_position(pane, snapshot_total(snapshot, list),
                  widths[INFO] - (int)strlen(columns[INFO].headings[list]),
                  row);
    for (int index = pane.first; index < pane.first + pane.height; index++) {
        const json_t *job = snapshot_job(snapshot, list, index);
        bool selected = list == view->list && index == view->index;
        enum style style = selected       ? STYLE_CURSOR
                           : job_uri(job) ? STYLE_INSTANCE
                                          : STYLE_PLAIN;
        pen = pen_at(++row);
        if (!job)
            continue;
        pen_repeat(&pen, style, selected ? '>' : ' ', 1);
        draw_row(&pen, style, widths, list, job);
    }
}

void draw_jobs(const struct view *view, int row)
{
    const struct snapshot *snapshot = feed_snapshot(view->feed);
    int widths[COLUMN_COUNT];

    if (snapshot->overview && view->panes[view->list].height > 0 &&
        snapshot_total(snapshot, view->list) == 0) {
        struct pen pen = pen_at(row);
        pen_write(&pen, STYLE_PLAIN, " No job is running or pending.");
    }
    choose_widths(view, widths);
    for (enum list list = 0; list < LIST_COUNT; list++) {
        if (view->panes[list].height == 0 ||
            snapshot_total(snapshot, list) == 0)
            continue;
        draw_pane(view, list, widths, row);
        row += view->panes[list].height + 2;
    }
}

void draw_job_details(const json_t *job, int row)
{
    AUTO(free) char *info = show_info(job, columns[INFO].attr);
    struct pen pen = pen_at(row);

    pen_write(&pen, STYLE_STRONG, "%s: ", json_string_at(job, "name"));
    if (json_object_get(job, "needs"))
        pen_write(&pen, STYLE_PLAIN, "needs %s%s", json_string_at(job, "needs"),
                  json_is_true(json_object_get(job, "exclusive"))
                      ? ", to itself"
                      : "");
    else
        pen_write(&pen, STYLE_PLAIN, "%s%s", is_pending(job) ? "" : "on ",
                  info);
}
