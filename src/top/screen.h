/* screen.h - the terminal, through ncurses.  A process has one, so the state is
 * global.  It is put back at any signal that ends or stops us. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

enum style {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_USED,
    STYLE_BAD,
    STYLE_GOOD,
    STYLE_INSTANCE,
    STYLE_HEADING,
    STYLE_CURSOR,
};

/* Fails if TERM is unknown, or cannot move its cursor. */
int screen_open(bool coloured, struct error *err);
void screen_close(void);

/* Gives the terminal back until the next screen_show. */
void screen_leave(void);

/* Takes in the terminal's size. */
void screen_resize(void);
int screen_rows(void);
int screen_columns(void);

/* A frame is drawn between these. */
void screen_erase(void);
void screen_show(void);

/* Has the next screen_show assume nothing of what the terminal shows. */
void screen_distrust(void);

/* Where text goes: it moves right as it writes, and stops at `end`. */
struct pen {
    int row, column, end;
};

struct pen pen_at(int row);

/* Text may be anybody's: what the terminal cannot print becomes '?'.  If it is
 * too long it is cut, and ends in '+'. */
void pen_write(struct pen *pen, enum style style, const char *format, ...)
    PRINTF(3);

/* The same, padded or cut to a width, which is negative to align left. */
void pen_cell(struct pen *pen, enum style style, int width, const char *text);

void pen_repeat(struct pen *pen, enum style style, char letter, int count);

static inline int pen_room(const struct pen *pen)
{
    return pen->end - pen->column;
}
