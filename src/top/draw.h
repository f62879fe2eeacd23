/* draw.h - the parts of a frame. */
#pragma once

#include "top/screen.h"
#include "top/view.h"

/* summary.c: starts at the top, and returns how many rows it took. */
int draw_summary(const struct view *view, bool with_results);

/* joblist.c */

void draw_jobs(const struct view *view, int row);

/* What its row has too little room for. */
void draw_job_details(const json_t *job, int row);
