#include "cmd/job/timeline/bins.h"

#include <math.h>

#include "common/base/alloc.h"

/* Of a cell.  Less than this is rounding, as where a bar ends on an edge. */
#define SLIVER 1e-6

static int bin_of(double place, int count)
{
    return (int)fmax(0, fmin(place, count - 1));
}

static double overlap(double from, double to, int bin)
{
    return fmax(0, fmin(to, bin + 1) - fmax(from, bin));
}

void grid_init(struct grid *grid, const struct timeline *timeline, int columns,
               double row_height)
{
    int rows = (int)ceil(timeline->nrows / row_height - SLIVER);

    *grid =
        (struct grid){timeline, columns, rows, row_height,
                      xcalloc((size_t)rows * columns + 1, sizeof(struct cell))};
}

void grid_clear(struct grid *grid)
{
    free(grid->cells);
}

static void add_to_cell(struct cell *cell, const struct run *run, double busy)
{
    if (cell->last != run)
        cell->counts[run->period.outcome]++;
    cell->last = run;
    if (!cell->main || busy > cell->main_busy) {
        cell->main = run;
        cell->main_busy = busy;
    }
}

void grid_add(struct grid *grid, const struct bar *bar, bool drawn_over)
{
    const struct timeline *timeline = grid->timeline;
    const struct period *period = &bar->run->period;
    double left = timeline_scale(timeline, period->start, grid->columns);
    double right = timeline_scale(timeline, period->end, grid->columns);
    double top = bar->top / grid->row_height;
    double bottom = bar->bottom / grid->row_height;
    int last_row = bin_of(fmax(top + SLIVER, bottom - SLIVER), grid->rows);

    for (int row = bin_of(top + SLIVER, grid->rows); row <= last_row; row++) {
        double height = overlap(top, bottom, row) /
                        overlap(0, timeline->nrows / grid->row_height, row);
        for (int column = bin_of(left, grid->columns);
             column <= bin_of(right, grid->columns); column++) {
            struct cell *cell = grid_cell(grid, row, column);
            double busy = height * overlap(left, right, column);
            cell->busy += busy;
            if (!drawn_over)
                add_to_cell(cell, bar->run, busy);
        }
    }
}

enum outcome grid_outcome(const struct grid *grid, const struct cell *cell)
{
    const struct timeline *timeline = grid->timeline;
    double runs = 0;

    for (int i = 0; i < OUTCOME_COUNT; i++)
        runs += cell->counts[i];
    for (enum outcome i = 0; i < OUTCOME_COUNT; i++) {
        double usual = (double)timeline->counts[i] / (double)timeline->nruns;
        if (outcome_is_bad(i) && cell->counts[i] > 0 &&
            cell->counts[i] >= runs * fmin(0.25, 4 * usual))
            return i;
    }
    if (!outcome_is_bad(cell->main->period.outcome))
        return cell->main->period.outcome;
    return cell->counts[OUTCOME_RUNNING] > cell->counts[OUTCOME_COMPLETED]
               ? OUTCOME_RUNNING
               : OUTCOME_COMPLETED;
}

int cell_shade(const struct cell *cell)
{
    return cell->main ? (int)fmax(1, fmin(round(cell->busy * SHADES), SHADES))
                      : 0;
}

struct series {
    const struct timeline *timeline;
    int columns;
    double *values;
    double *steps; /* what each column adds to itself and all after it */
};

static void add_step(struct series *series, double time, double weight)
{
    double place = timeline_scale(series->timeline, time, series->columns);
    int column = bin_of(place, series->columns);

    series->values[column] += weight * (column + 1 - place);
    series->steps[column + 1] += weight;
}

static void add_period(struct series *series, const struct period *period,
                       double weight)
{
    add_step(series, period->start, weight);
    add_step(series, period->end, -weight);
}

static void add_failure(struct series *series, const struct period *period)
{
    const struct timeline *timeline = series->timeline;
    double place = timeline_scale(timeline, period->end, series->columns);

    if (outcome_is_bad(period->outcome) &&
        period->outcome != OUTCOME_CANCELED && period->end > timeline->start)
        series->values[bin_of(place, series->columns)]++;
}

double *series_create(const struct timeline *timeline, enum measure measure,
                      int columns)
{
    AUTO(free) double *steps = xcalloc(columns + 1, sizeof(double));
    struct series series = {timeline, columns, xcalloc(columns, sizeof(double)),
                            steps};
    double level = 0;

    for (size_t i = 0; i < timeline->nruns; i++) {
        const struct run *run = &timeline->runs[i];
        if (measure == MEASURE_CORES && run->ncores)
            add_period(&series, &run->period, run->ncores / timeline->ncores);
        else if (measure == MEASURE_GPUS && run->ngpus)
            add_period(&series, &run->period, run->ngpus / timeline->ngpus);
        else if (measure == MEASURE_FAILURES)
            add_failure(&series, &run->period);
    }
    for (size_t i = 0; i < timeline->nwaits; i++) {
        if (measure == MEASURE_WAITING)
            add_period(&series, &timeline->waits[i], 1);
        else if (measure == MEASURE_FAILURES)
            add_failure(&series, &timeline->waits[i]);
    }
    for (int i = 0; i < columns; i++) {
        level += steps[i];
        series.values[i] = fmax(series.values[i] + level, 0);
    }
    return series.values;
}

double series_max(const double *values, int columns)
{
    double max = 0;

    for (int i = 0; i < columns; i++)
        max = fmax(max, values[i]);
    return max;
}

double series_overall(const struct timeline *timeline, enum measure measure)
{
    AUTO(free) double *values = series_create(timeline, measure, 1);
    return values[0];
}
