/* bins.h - a timeline summed into cells, so that the size of a picture does
 * not follow the number of its jobs. */
#pragma once

#include "cmd/job/timeline/model.h"

struct cell {
    double busy; /* the part of its cores' time that was allocated */
    int counts[OUTCOME_COUNT];     /* of the runs that touch it */
    const struct run *main, *last; /* that cover most of it; were added last */
    double main_busy;
};

struct grid {
    const struct timeline *timeline;
    int columns, rows;
    double row_height; /* in nodes; the last row may have fewer */
    struct cell *cells;
};

void grid_init(struct grid *grid, const struct timeline *timeline, int columns,
               double row_height);
void grid_clear(struct grid *grid);
#define auto_grid grid_clear

/* A bar that is drawn over the cells counts only towards their being busy. */
void grid_add(struct grid *grid, const struct bar *bar, bool drawn_over);

static inline struct cell *grid_cell(const struct grid *grid, int row,
                                     int column)
{
    return &grid->cells[row * grid->columns + column];
}

/* What to show in a cell that is not idle.  A bad outcome wins if a quarter of
 * the cell's runs had it, or four times as many as in the whole timeline.  So
 * a lone failure shows, and a steady trickle does not hide a faulty node. */
enum outcome grid_outcome(const struct grid *grid, const struct cell *cell);

/* From 0, for idle, to SHADES. */
enum { SHADES = 4 };
int cell_shade(const struct cell *cell);

enum measure {
    MEASURE_CORES,    /* the mean part that was allocated, from 0 to 1 */
    MEASURE_GPUS,     /* the same */
    MEASURE_WAITING,  /* the mean number of jobs */
    MEASURE_FAILURES, /* runs and waits that ended badly, uncancelled */
};

/* Returns the value in each of this many columns; the caller frees it. */
double *series_create(const struct timeline *timeline, enum measure measure,
                      int columns);
double series_max(const double *values, int columns);

/* The value for the whole timeline. */
double series_overall(const struct timeline *timeline, enum measure measure);
