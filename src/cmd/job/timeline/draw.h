/* draw.h - the two pictures of a finished timeline. */
#pragma once

#include "cmd/job/timeline/model.h"
#include "common/base/buffer.h"

enum { TERMINAL_MIN_WIDTH = 40, TERMINAL_MAX_WIDTH = 1000 };

/* No line is wider than width.  It is ASCII unless LC_CTYPE is UTF-8. */
void draw_terminal(struct buffer *out, const struct timeline *timeline,
                   int width, bool coloured);

void draw_svg(struct buffer *out, const struct timeline *timeline);
