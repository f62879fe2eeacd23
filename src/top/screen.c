#include "top/screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <term.h>
#include <wchar.h>
#include <wctype.h>

#include "common/base/alloc.h"

enum { ESCAPE_DELAY_MS = 50 };

static const struct {
    attr_t attributes;
    short colour; /* 0 for the terminal's own */
} styles[] = {
    [STYLE_PLAIN] = {A_NORMAL},
    [STYLE_STRONG] = {A_BOLD},
    [STYLE_USED] = {A_NORMAL, COLOR_YELLOW},
    [STYLE_BAD] = {A_NORMAL, COLOR_RED},
    [STYLE_GOOD] = {A_NORMAL, COLOR_GREEN},
    [STYLE_INSTANCE] = {A_BOLD, COLOR_BLUE},
    [STYLE_HEADING] = {A_BOLD | A_UNDERLINE},
    [STYLE_CURSOR] = {A_REVERSE},
};

static SCREEN *terminal;
static bool has_palette;

static void on_fatal_signal(int signum)
{
    screen_leave();
    raise(signum);
}

/* These are no events of the loop, which is held up while we connect. */
static void guard_exits(void)
{
    static const int signums[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT};
    struct sigaction action = {.sa_handler = on_fatal_signal,
                               .sa_flags = SA_RESETHAND};

    for (size_t i = 0; i < ARRAY_SIZE(signums); i++)
        sigaction(signums[i], &action, NULL);
}

static void mix_colours(void)
{
    start_color();
    short background = use_default_colors() == OK ? -1 : COLOR_BLACK;

    for (size_t i = 0; i < ARRAY_SIZE(styles); i++)
        if (styles[i].colour)
            init_pair(styles[i].colour, styles[i].colour, background);
    has_palette = true;
}

static int check_type(const char *type, struct error *err)
{
    int status;

    if (!type || !*type)
        return fail(err, "TERM is not set (try TERM=xterm)");
    if (setupterm(type, STDOUT_FILENO, &status) != OK)
        return fail(
            err, "TERM: the terminal '%s' is not known here (try TERM=xterm)",
            type);
    bool addressable = cursor_address != NULL;
    del_curterm(cur_term);
    if (!addressable)
        return fail(
            err,
            "TERM: the terminal '%s' cannot move its cursor ('flux jobs' "
            "needs none)",
            type);
    return 0;
}

int screen_open(bool coloured, struct error *err)
{
    setlocale(LC_CTYPE, "");
    use_tioctl(true); /* LINES and COLUMNS may be of an earlier size */
    if (check_type(getenv("TERM"), err) < 0)
        return -1;
    if (!(terminal = newterm(NULL, stdout, stdin)))
        return fail(err, "cannot set up the terminal");
    guard_exits();
    if (coloured && has_colors())
        mix_colours();
    cbreak();
    noecho();
    nodelay(stdscr, true);
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    return 0;
}

void screen_leave(void)
{
    if (terminal && !isendwin())
        endwin();
}

void screen_close(void)
{
    screen_leave();
    if (terminal)
        delscreen(STEAL(terminal));
}

void screen_resize(void)
{
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row &&
        size.ws_col)
        resize_term(size.ws_row, size.ws_col);
    screen_distrust();
}

int screen_rows(void)
{
    return LINES;
}

int screen_columns(void)
{
    return COLS;
}

void screen_erase(void)
{
    erase();
}

void screen_show(void)
{
    refresh();
}

void screen_distrust(void)
{
    clearok(curscr, true);
}

/* Text */

/* A character of no width may only add to the one before.  Others of that
 * kind would, for one, turn the rest of the line around. */
static bool is_showable(wchar_t letter, bool is_first)
{
    return wcwidth(letter) > 0 || (!is_first && wcwidth(letter) == 0 &&
                                   iswctype(letter, wctype("combining")));
}

/* The caller frees it. */
static wchar_t *widen(const char *text)
{
    wchar_t *wide = xcalloc(strlen(text) + 1, sizeof(*wide));

    for (size_t count = 0; *text; count++) {
        int size = mbtowc(&wide[count], text, MB_CUR_MAX);
        if (size < 0 || !is_showable(wide[count], count == 0))
            wide[count] = L'?';
        text += MAX(size, 1);
        while (size < 0 && (*text & 0xc0) == 0x80) /* the rest of its UTF-8 */
            text++;
    }
    return wide;
}

static void set_style(enum style style)
{
    attr_set(styles[style].attributes,
             (short)(has_palette ? styles[style].colour : 0), NULL);
}

struct pen pen_at(int row)
{
    return (struct pen){row, 0, row < LINES ? COLS : 0};
}

void pen_repeat(struct pen *pen, enum style style, char letter, int count)
{
    set_style(style);
    for (; count > 0 && pen_room(pen) > 0; count--)
        mvaddch(pen->row, pen->column++, (chtype)letter);
}

static void put(struct pen *pen, enum style style, const wchar_t *text)
{
    bool cut = wcswidth(text, SIZE_MAX) > pen_room(pen);
    int count = 0, width = 0;

    if (pen_room(pen) <= 0)
        return;
    while (text[count] && width + wcwidth(text[count]) <= pen_room(pen) - cut)
        width += wcwidth(text[count++]);
    set_style(style);
    if (count > 0)
        mvaddnwstr(pen->row, pen->column, text, count);
    pen->column += width;
    if (cut) {
        pen_repeat(pen, style, '+', 1);
        pen_repeat(pen, style, ' ', pen_room(pen));
    }
}

void pen_write(struct pen *pen, enum style style, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    AUTO(free) wchar_t *wide = widen(text);
    put(pen, style, wide);
}

void pen_cell(struct pen *pen, enum style style, int width, const char *text)
{
    AUTO(free) wchar_t *wide = widen(text);
    struct pen cell = {pen->row, pen->column,
                       MIN(pen->column + abs(width), pen->end)};

    if (width > 0)
        pen_repeat(&cell, style, ' ', width - wcswidth(wide, SIZE_MAX));
    put(&cell, style, wide);
    pen_repeat(&cell, style, ' ', pen_room(&cell));
    pen->column = cell.column;
}
