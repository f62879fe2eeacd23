/* view.h - one instance on the screen: which of its jobs show, and which is
 * selected.  It draws nothing. */
#pragma once

#include "top/feed.h"

struct pane {
    int first;  /* the place in its list of the top row */
    int height; /* in jobs, without its heading */
};

struct view {
    struct view *parent; /* where we came from; may be NULL */
    struct feed *feed;
    char *path;  /* how the user came here, like "f1/f2"; may be "" */
    char *queue; /* NULL for all */
    struct pane panes[LIST_COUNT];
    enum list list;      /* the cursor is in this, */
    int index;           /* at this place; */
    json_int_t followed; /* and moves with this job, unless that is 0 */
};

/* Takes path.  queue may be NULL. */
struct view *view_open(struct ev_loop *loop, const char *uri, char *path,
                       const char *queue, struct error *err);
void view_close(struct view *view);

/* Shares the rows between the panes and their headings, scrolls to the cursor,
 * and asks for what is then missing. */
void view_fit(struct view *view, int rows);

/* The cursor goes on from one list into the other. */
void view_move(struct view *view, int steps);
void view_switch_list(struct view *view);

/* To the next queue (1) or the one before (-1), with all of them between the
 * last and the first. */
void view_turn_queue(struct view *view, int direction);

/* Borrowed; NULL if there is none. */
json_t *view_selected(const struct view *view);

/* The URI of a job that is a running instance; otherwise NULL. */
const char *job_uri(const json_t *job);
