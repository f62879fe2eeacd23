/* flux-top URI TARGET QUEUE colour|plain - the display of `flux top`, which
 * reads the options and links no ncurses.  TARGET and QUEUE may be empty. */
#include <curses.h>
#include <signal.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/jobid.h"
#include "common/message/uri.h"
#include "top/draw.h"

enum { ARG_URI = 1, ARG_TARGET, ARG_QUEUE, ARG_COLOUR, ARG_COUNT };

/* A lower screen goes without. */
enum { ROWS_FOR_KEYS = 8, ROWS_FOR_DETAILS = 16 };

#define CONTROL(letter) ((letter)&0x1f)

struct top {
    struct ev_loop *loop;
    struct view *view; /* the innermost; NULL once we are to exit */
    char *notice;      /* shown until the next key; may be NULL */
    bool with_results;
    ev_io keyboard;
    ev_signal resized, continued;
    ev_timer tick;
    struct error failure; /* its code is 0 if we end well */
};

/* Takes notice. */
static void notify(struct top *top, char *notice)
{
    free(top->notice);
    top->notice = notice;
}

/* Moving between instances */

static void leave(struct top *top)
{
    struct view *view = top->view;

    top->view = view->parent;
    view_close(view);
    screen_distrust(); /* its ssh may have had a last word */
}

static struct view *open_child(struct top *top, json_int_t id,
                               const char *posted, struct error *err)
{
    AUTO(free) char *uri = uri_to_preferred(posted);
    AUTO(uri) struct uri parts = {0};
    const char *path = top->view->path;

    if (uri_decode(&parts, uri, NULL) == 0 && !uri_is_here(&parts)) {
        screen_leave(); /* ssh may ask for a password */
    } else {
        struct pen pen = pen_at(screen_rows() - 1);
        pen_cell(&pen, STYLE_STRONG, -pen_room(&pen), "Connecting...");
        screen_show();
    }
    return view_open(top->loop, uri,
                     xasprintf("%s%s%s", path, *path ? "/" : "", JOBID(id)),
                     NULL, err);
}

static void enter(struct top *top)
{
    const json_t *job = view_selected(top->view);
    struct error err;

    if (!job)
        return;
    if (!job_uri(job)) {
        notify(top,
               xasprintf("%s is not a running instance", JOBID(id_of(job))));
        return;
    }
    struct view *child = open_child(top, id_of(job), job_uri(job), &err);
    if (!child) {
        notify(top, xstrdup(err.text));
        return;
    }
    top->view->followed = id_of(job);
    child->parent = top->view;
    top->view = child;
}

static void leave_lost_instances(struct top *top)
{
    while (top->view && feed_failure(top->view->feed)) {
        const struct view *view = top->view;
        const struct error *why = feed_failure(view->feed);
        if (!view->parent)
            top->failure = *why;
        else if (why->code != EINVAL && feed_snapshot(view->feed)->overview)
            notify(top,
                   xasprintf("%s has ended, or is out of reach", view->path));
        else
            notify(top, xasprintf("%s: %s", view->path, why->text));
        leave(top);
    }
}

/* Keys */

static void move_cursor(struct view *view, int key)
{
    int page = view->panes[view->list].height;

    if (key == 'j' || key == KEY_DOWN)
        view_move(view, 1);
    else if (key == 'k' || key == KEY_UP)
        view_move(view, -1);
    else if (key == ' ' || key == KEY_NPAGE)
        view_move(view, page);
    else if (key == 'b' || key == KEY_PPAGE)
        view_move(view, -page);
    else if (key == 'G' || key == KEY_END)
        view_move(view, INT32_MAX);
    else if (key == 'g' || key == KEY_HOME)
        view_move(view, -INT32_MAX);
    else if (key == '\t')
        view_switch_list(view);
}

static void obey(struct top *top, int key)
{
    if (key != KEY_RESIZE)
        notify(top, NULL);
    if (key == 'q')
        leave(top);
    else if (key == '\n' || key == KEY_ENTER)
        enter(top);
    else if (key == 'l' || key == KEY_RIGHT)
        view_turn_queue(top->view, 1);
    else if (key == 'h' || key == KEY_LEFT)
        view_turn_queue(top->view, -1);
    else if (key == 'd')
        top->with_results = !top->with_results;
    else if (key == CONTROL('l'))
        screen_distrust();
    else
        move_cursor(top->view, key);
}

static void on_keys(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct top *top = watcher->data;

    /* Only a terminal's own session hears that it has hung up. */
    while (top->view && !isatty(STDIN_FILENO))
        leave(top);
    for (int key; top->view && (key = getch()) != ERR;)
        obey(top, key);
}

/* Frames */

static void draw_footer(const struct top *top, int row)
{
    const json_t *queues =
        json_object_get(feed_snapshot(top->view->feed)->overview, "queues");
    const char *const keys[][2] = {
        {"q", top->view->parent ? "back" : "quit"},
        {"j/k", "move"},
        {"tab", "other list"},
        {"enter", job_uri(view_selected(top->view)) ? "open instance" : NULL},
        {"h/l",
         *json_string_at(json_array_get(queues, 0), "name") ? "queue" : NULL},
        {"d", "results"}};
    struct pen pen = pen_at(row);

    for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
        if (!keys[i][1] ||
            pen_room(&pen) <= (int)(strlen(keys[i][0]) + strlen(keys[i][1])))
            continue;
        pen_write(&pen, STYLE_STRONG, "%s ", keys[i][0]);
        pen_write(&pen, STYLE_PLAIN, "%s", keys[i][1]);
        pen_repeat(&pen, STYLE_PLAIN, ' ', 3);
    }
}

static void draw(struct top *top)
{
    int rows = screen_rows();
    int below = (rows >= ROWS_FOR_KEYS) + (rows >= ROWS_FOR_DETAILS ? 2 : 0);

    screen_erase();
    int above = draw_summary(top->view, top->with_results);
    view_fit(top->view, rows - above - below);
    draw_jobs(top->view, above);
    if (rows >= ROWS_FOR_DETAILS && view_selected(top->view))
        draw_job_details(view_selected(top->view), rows - 2);
    if (top->notice) {
        struct pen pen = pen_at(rows - 1);
        pen_cell(&pen, STYLE_BAD, -pen_room(&pen), top->notice);
    } else if (rows >= ROWS_FOR_KEYS) {
        draw_footer(top, rows - 1);
    }
    screen_show();
}

static void on_resized(struct ev_loop *loop, ev_signal *watcher, int events)
{
    screen_resize();
}

/* Any event is followed by a frame, and this one moves its clocks. */
static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
}

static void start_watchers(struct top *top)
{
    ev_io_init(&top->keyboard, on_keys, STDIN_FILENO, EV_READ);
    top->keyboard.data = top;
    ev_io_start(top->loop, &top->keyboard);
    ev_signal_init(&top->resized, on_resized, SIGWINCH);
    ev_signal_start(top->loop, &top->resized);
    ev_signal_init(&top->continued, on_resized, SIGCONT);
    ev_signal_start(top->loop, &top->continued);
    ev_timer_init(&top->tick, on_tick, 1, 1);
    ev_timer_start(top->loop, &top->tick);
}

static void run(struct top *top)
{
    start_watchers(top);
    screen_resize();
    while (top->view) {
        draw(top);
        /* libev would block after running what was queued outside it. */
        if (ev_pending_count(top->loop) > 0)
            ev_invoke_pending(top->loop);
        else
            ev_run(top->loop, EVRUN_ONCE);
        leave_lost_instances(top);
    }
}

int main(int argc, char **argv)
{
    if (argc != ARG_COUNT) {
        fputs("flux-top: run 'flux top' instead\n", stderr);
        return EXIT_FAILURE;
    }
    struct top top = {ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV),
                      .with_results = true};

    top.view =
        view_open(top.loop, argv[ARG_URI], xstrdup(argv[ARG_TARGET]),
                  *argv[ARG_QUEUE] ? argv[ARG_QUEUE] : NULL, &top.failure);
    if (top.view &&
        screen_open(streq(argv[ARG_COLOUR], "colour"), &top.failure) == 0)
        run(&top);
    if (top.view)
        view_close(top.view);
    screen_close();
    free(top.notice);
    ev_loop_destroy(top.loop);
    if (!top.failure.code)
        return EXIT_SUCCESS;
    AUTO(free) char *line = text_printable(top.failure.text);
    fprintf(stderr, "flux-top: %s\n", line);
    return EXIT_FAILURE;
}
