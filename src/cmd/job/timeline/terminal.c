/* terminal.c - a timeline in characters.  Every outcome has a character of its
 * own, so colour adds nothing that is needed. */
#include <langinfo.h>
#include <math.h>
#include <sys/param.h>
#include <wchar.h>

#include "cmd/job/timeline/bins.h"
#include "cmd/job/timeline/draw.h"
#include "cmd/job/timeline/words.h"
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/hostlist.h"

enum {
    MOST_ROWS = 16,
    MOST_ROWS_A_NODE = 8,
    MOST_TICKS = 16,
    LEVELS = 8,
    LEAST_GUTTER = 10,
};

struct glyphs {
    const char *shades[SHADES + 1], *levels[LEVELS + 1];
    const char *edge, *corner, *line, *tick;
};

static const struct glyphs unicode = {
    {" ", "░", "▒", "▓", "█"},
    {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
    "│",
    "└",
    "─",
    "┬"};

static const struct glyphs ascii = {
    {" ", ".", ":", "=", "#"},
    {" ", "1", "2", "3", "4", "5", "6", "7", "8"},
    "|",
    "+",
    "-",
    "+"};

static const struct {
    const char *mark, *colour;
} paints[OUTCOME_COUNT] = {
    [OUTCOME_COMPLETED] = {NULL, "38;5;74"},
    [OUTCOME_RUNNING] = {">", "38;5;36"},
    [OUTCOME_FAILED] = {"X", "1;38;5;166"},
    [OUTCOME_TIMEOUT] = {"T", "1;38;5;178"},
    [OUTCOME_CANCELED] = {"/", "38;5;245"},
    [OUTCOME_RETRIED] = {"R", "1;38;5;175"},
    [OUTCOME_PENDING] = {NULL, "38;5;137"},
};

struct screen {
    const struct timeline *timeline;
    struct buffer *out;
    const struct glyphs *glyphs;
    int width, gutter, columns;
    bool coloured;
    const char *colour; /* the one in force, or NULL */
    int filled;         /* columns of a paragraph's present line */
};

static void put(struct screen *screen, const char *colour, const char *text)
{
    if (screen->coloured && colour != screen->colour)
        buffer_printf(screen->out, "\033[0%s%sm", colour ? ";" : "",
                      colour ? colour : "");
    screen->colour = colour;
    buffer_printf(screen->out, "%s", text);
}

/* Appends as much of printable text as fits, and returns the columns taken. */
static int fit(const struct screen *screen, struct buffer *out,
               const char *text, int room)
{
    int taken = 0;

    for (size_t size; *text; text += size) {
        wchar_t wide = (unsigned char)*text;
        for (size = 1; (text[size] & 0xc0) == 0x80;)
            size++;
        bool known = size == 1 || (screen->glyphs == &unicode &&
                                   mbtowc(&wide, text, size) > 0);
        int width = known ? wcwidth(wide) : -1;
        if (taken + abs(width) > room)
            break;
        if (width != 0) /* which leaves out those that turn text around */
            buffer_append(out, width < 0 ? "?" : text, width < 0 ? 1 : size);
        taken += abs(width);
    }
    return taken;
}

/* Paragraphs */

static void add_phrase(struct screen *screen, const char *colour,
                       const char *mark, const char *text)
{
    int width = (int)strlen(text) + (mark ? 2 : 0);

    if (screen->filled > 0 && screen->filled + 3 + width > screen->width) {
        put(screen, NULL, "\n");
        screen->filled = 0;
    }
    put(screen, NULL, screen->filled > 0 ? "   " : "");
    if (mark) {
        put(screen, colour, mark);
        put(screen, NULL, " ");
    }
    fit(screen, screen->out, text, screen->width - (mark ? 2 : 0));
    screen->filled += width + (screen->filled > 0 ? 3 : 0);
}

static void end_paragraph(struct screen *screen)
{
    put(screen, NULL, "\n");
    screen->filled = 0;
}

static void draw_heading(struct screen *screen)
{
    AUTO(free) char *headline = words_headline(screen->timeline);
    AUTO(free) char *origin =
        xasprintf("from %s", word_origin(screen->timeline).text);
    AUTO(strv) struct strv phrases = {0};

    add_phrase(screen, NULL, NULL, headline);
    add_phrase(screen, NULL, NULL, origin);
    end_paragraph(screen);
    words_summary(screen->timeline, &phrases);
    for (size_t i = 0; i < phrases.count; i++)
        add_phrase(screen, NULL, NULL, phrases.items[i]);
    end_paragraph(screen);
    end_paragraph(screen);
}

static const char *mark_of(const struct screen *screen, enum outcome outcome,
                           int shade)
{
    return outcome == OUTCOME_COMPLETED ? screen->glyphs->shades[shade]
                                        : paints[outcome].mark;
}

static void draw_legend(struct screen *screen)
{
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++)
        if (screen->timeline->counts[i] > 0)
            add_phrase(screen, paints[i].colour, mark_of(screen, i, SHADES),
                       word_outcome(screen->timeline, i).text);
    end_paragraph(screen);
}

/* Rows */

static void begin_row(struct screen *screen, const char *label,
                      const char *edge)
{
    AUTO(buffer) struct buffer text = {0};
    int width = fit(screen, &text, label, screen->gutter);

    buffer_printf(screen->out, "%*s%s %s", screen->gutter - width, "",
                  buffer_string(&text), edge);
}

static void end_row(struct screen *screen)
{
    while (screen->out->data[screen->out->size - 1] == ' ')
        screen->out->size--;
    put(screen, NULL, "\n");
}

static const char *colour_of(const struct screen *screen, enum outcome outcome,
                             const struct run *run)
{
    static const char *const tints[TINTS] = {"38;5;74", "38;5;110", "38;5;68",
                                             "38;5;117"};

    return outcome == OUTCOME_COMPLETED
               ? tints[screen->timeline->jobs[run->period.job].tint]
               : paints[outcome].colour;
}

/* Whether the cell is drawn as a part of this run's bar. */
static bool shows(const struct grid *grid, int row, int column,
                  const struct run *run)
{
    const struct cell *cell = grid_cell(grid, row, column);

    return cell->main == run && cell->main_busy > cell->busy / 2 &&
           grid_outcome(grid, cell) == run->period.outcome;
}

/* Writes a job's name if its bar has room here, and leaves the bar's end to
 * show its outcome.  Returns the columns taken. */
static int draw_name(struct screen *screen, const struct grid *grid, int row,
                     int column, bool *named)
{
    const struct timeline *timeline = screen->timeline;
    const struct run *run = grid_cell(grid, row, column)->main;
    const char *name = timeline->jobs[run->period.job].name;
    AUTO(buffer) struct buffer text = {0};
    int room = 0;

    if (column > 0 && shows(grid, row, column - 1, run))
        return 0;
    while (column + room < grid->columns &&
           shows(grid, row, column + room, run))
        room++;
    if (room - 3 < MAX(1, MIN(5, (int)strlen(name))))
        return 0;
    if (named[run - timeline->runs] && row > 0 &&
        shows(grid, row - 1, column + room / 2, run))
        return 0;
    named[run - timeline->runs] = true;
    int width = fit(screen, &text, name, room - 3);
    put(screen, colour_of(screen, run->period.outcome, run), "[");
    buffer_printf(screen->out, "%s]", buffer_string(&text));
    return width + 2;
}

static void draw_cells(struct screen *screen, const struct grid *grid, int row,
                       bool *named)
{
    for (int column = 0; column < grid->columns;) {
        const struct cell *cell = grid_cell(grid, row, column);
        int taken =
            cell->main ? draw_name(screen, grid, row, column, named) : 0;
        if (!cell->main) {
            put(screen, screen->colour, " ");
        } else if (taken == 0) {
            enum outcome outcome = grid_outcome(grid, cell);
            put(screen, colour_of(screen, outcome, cell->main),
                mark_of(screen, outcome, cell_shade(cell)));
        }
        column += MAX(taken, 1);
    }
}

/* How many rows a node gets: as many as its smallest bar needs. */
static int rows_a_node(const struct timeline *timeline)
{
    double least = 1;

    for (size_t i = 0; i < timeline->nbars; i++)
        least = fmin(least, timeline->bars[i].bottom - timeline->bars[i].top);
    int room = MIN(MOST_ROWS / timeline->nrows, MOST_ROWS_A_NODE);
    int rows = 1;
    /* Cores mostly come, and are asked for, in powers of two. */
    while (rows * 2 <= room && rows * least < 0.99)
        rows *= 2;
    return rows;
}

static void label_rows(struct screen *screen, int nodes, int rows,
                       struct strv *labels)
{
    const struct timeline *timeline = screen->timeline;
    int most = screen->width / 4;

    for (int first = 0; first < timeline->nrows; first += nodes) {
        char *label = hostlist_encode((char *const *)&timeline->hosts[first],
                                      MIN(nodes, timeline->nrows - first));
        if ((int)strlen(label) > most) {
            free(label);
            label = xasprintf(
                "%s%s",
                word_host(timeline->hosts[first], most - (nodes > 1)).text,
                nodes > 1 ? "+" : "");
        }
        screen->gutter = MAX(screen->gutter, (int)strlen(label));
        strv_take(labels, label);
        for (int i = 1; i < rows; i++)
            strv_add(labels, "");
    }
    screen->columns = screen->width - screen->gutter - 2;
}

static void draw_nodes(struct screen *screen)
{
    const struct timeline *timeline = screen->timeline;
    int nodes = howmany(timeline->nrows, MOST_ROWS);
    int rows = rows_a_node(timeline);
    AUTO(free) bool *named = xcalloc(timeline->nruns, sizeof(bool));
    AUTO(strv) struct strv labels = {0};
    AUTO(grid) struct grid grid = {0};

    label_rows(screen, nodes, rows, &labels);
    grid_init(&grid, timeline, screen->columns, (double)nodes / rows);
    for (size_t i = 0; i < timeline->nbars; i++)
        grid_add(&grid, &timeline->bars[i], false);
    for (int row = 0; row < grid.rows; row++) {
        begin_row(screen, labels.items[row], screen->glyphs->edge);
        draw_cells(screen, &grid, row, named);
        end_row(screen);
    }
    begin_row(screen, "", screen->glyphs->edge);
    end_row(screen);
}

static void draw_chart(struct screen *screen, enum measure measure,
                       enum outcome paint, const char *label)
{
    AUTO(free) double *values =
        series_create(screen->timeline, measure, screen->columns);
    bool is_part = measure == MEASURE_CORES || measure == MEASURE_GPUS;
    double max = series_max(values, screen->columns);
    double least = is_part ? 1e-3 : 0.5; /* that is worth a mark */

    if (max < least)
        return;
    max = is_part ? 1 : round(max);
    AUTO(free) char *scaled =
        xasprintf("%s %s", label, is_part ? "100%" : word_count(max).text);
    begin_row(screen, (int)strlen(scaled) <= screen->gutter ? scaled : label,
              screen->glyphs->edge);
    for (int i = 0; i < screen->columns; i++) {
        double level = fmin(round(values[i] / max * LEVELS), LEVELS);
        put(screen, paints[paint].colour,
            screen->glyphs->levels[(int)fmax(level, values[i] >= least)]);
    }
    end_row(screen);
}

static void draw_axis(struct screen *screen)
{
    const struct timeline *timeline = screen->timeline;
    double span = timeline->end - timeline->start;
    double step = round_step(span / fmin(screen->columns / 8.0, MOST_TICKS));
    AUTO(buffer) struct buffer labels = {0};

    begin_row(screen, "", screen->glyphs->corner);
    for (int column = 0, i = 0; column < screen->columns; column++) {
        struct word word = word_tick(i * step, step);
        bool is_tick = i * step / span * screen->columns < column + 1;
        put(screen, NULL,
            is_tick ? screen->glyphs->tick : screen->glyphs->line);
        if (is_tick && column + (int)strlen(word.text) <= screen->columns)
            buffer_printf(&labels, "%*s%s", column - (int)labels.size, "",
                          word.text);
        i += is_tick;
    }
    end_row(screen);
    begin_row(screen, "", " ");
    put(screen, NULL, buffer_string(&labels));
    end_row(screen);
}

void draw_terminal(struct buffer *out, const struct timeline *timeline,
                   int width, bool coloured)
{
    int gutter = MAX(LEAST_GUTTER,
                     MIN((int)strlen(word_count((double)timeline->njobs).text) +
                             (int)strlen("waiting "),
                         width / 4));
    struct screen screen = {
        timeline,
        out,
        streq(nl_langinfo(CODESET), "UTF-8") ? &unicode : &ascii,
        width,
        gutter,
        width - gutter - 2,
        coloured};

    draw_heading(&screen);
    if (timeline->nrows > 0)
        draw_nodes(&screen);
    draw_chart(&screen, MEASURE_CORES, OUTCOME_COMPLETED, "cores");
    draw_chart(&screen, MEASURE_GPUS, OUTCOME_RUNNING, "GPUs");
    draw_chart(&screen, MEASURE_WAITING, OUTCOME_PENDING, "waiting");
    draw_chart(&screen, MEASURE_FAILURES, OUTCOME_FAILED, "failed");
    draw_axis(&screen);
    draw_legend(&screen);
}
