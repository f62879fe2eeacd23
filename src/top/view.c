#include "top/view.h"

#include <sys/param.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/jobstate.h"

static int total(const struct view *view, enum list list)
{
    return snapshot_total(feed_snapshot(view->feed), list);
}

json_t *view_selected(const struct view *view)
{
    return snapshot_job(feed_snapshot(view->feed), view->list, view->index);
}

const char *job_uri(const json_t *job)
{
    return json_integer_at(job, "state") == JOB_RUN
               ? json_string_value(json_path_get(job, "annotations.user.uri"))
               : NULL;
}

/* A job that has left the screen is let go, and the cursor stays. */
static void follow(void *arg)
{
    struct view *view = arg;
    const struct snapshot *snapshot = feed_snapshot(view->feed);

    for (int list = 0; list < LIST_COUNT && view->followed; list++) {
        const json_t *job;
        for (int index = snapshot->stretches[list].first;
             (job = snapshot_job(snapshot, list, index)); index++) {
            if (id_of(job) != view->followed)
                continue;
            view->list = list;
            view->index = index;
            return;
        }
    }
    view->followed = 0;
}

struct view *view_open(struct ev_loop *loop, const char *uri, char *path,
                       const char *queue, struct error *err)
{
    struct view *view = xmalloc(sizeof(*view));

    *view = (struct view){.path = path, .queue = queue ? xstrdup(queue) : NULL};
    if ((view->feed = feed_open(loop, uri, follow, view, err)))
        return view;
    view_close(view);
    return NULL;
}

void view_close(struct view *view)
{
    feed_close(view->feed);
    free(view->path);
    free(view->queue);
    free(view);
}

static int clamp(int value, int least, int most)
{
    return MAX(least, MIN(value, most));
}

static enum list other(enum list list)
{
    return list == LIST_RUNNING ? LIST_PENDING : LIST_RUNNING;
}

/* Each list has half, and what the other does not need.  Where there is no room
 * for both, the one with the cursor has all. */
static void share_rows(struct view *view, int rows)
{
    enum { OVERHEAD = 3 }; /* two headings, and a blank row between */
    struct pane *panes = view->panes;
    int room = rows - OVERHEAD;

    if (room < LIST_COUNT || total(view, other(view->list)) == 0) {
        panes[view->list].height = MAX(rows - 1, 0);
        panes[other(view->list)].height = 0;
        return;
    }
    panes[LIST_RUNNING].height =
        MIN(total(view, LIST_RUNNING),
            MAX(room / 2, room - total(view, LIST_PENDING)));
    panes[LIST_PENDING].height = room - panes[LIST_RUNNING].height;
}

void view_fit(struct view *view, int rows)
{
    struct stretch wanted[LIST_COUNT];

    if (total(view, view->list) == 0) {
        view->list = total(view, LIST_PENDING) ? LIST_PENDING : LIST_RUNNING;
        view->index = 0;
    }
    view->index = clamp(view->index, 0, total(view, view->list) - 1);
    share_rows(view, rows);
    for (enum list list = 0; list < LIST_COUNT; list++) {
        struct pane *pane = &view->panes[list];
        if (list == view->list)
            pane->first =
                clamp(pane->first, view->index - MAX(pane->height - 1, 0),
                      view->index);
        pane->first = clamp(pane->first, 0, total(view, list) - pane->height);
        /* By the time of the answer, either pane may have all the rows. */
        wanted[list] = (struct stretch){pane->first, MAX(rows, 1)};
    }
    feed_want(view->feed, view->queue, wanted);
}

void view_move(struct view *view, int steps)
{
    int running = total(view, LIST_RUNNING);
    int last = running + total(view, LIST_PENDING) - 1;
    int place = view->index + (view->list == LIST_PENDING ? running : 0);

    place = MAX(place + clamp(steps, -place, last - place), 0);
    view->list = place < running ? LIST_RUNNING : LIST_PENDING;
    view->index = place < running ? place : place - running;
    view->followed = place > 0 ? id_of(view_selected(view)) : 0;
}

void view_switch_list(struct view *view)
{
    if (total(view, other(view->list)) == 0)
        return;
    view->list = other(view->list);
    view->index = view->panes[view->list].first;
    view->followed = id_of(view_selected(view));
}

void view_turn_queue(struct view *view, int direction)
{
    const json_t *queues =
        json_object_get(feed_snapshot(view->feed)->overview, "queues");
    int count = (int)json_array_size(queues), place = 0;

    if (!*json_string_at(json_array_get(queues, 0), "name"))
        return;
    while (place < count &&
           !streq(json_string_at(json_array_get(queues, place), "name"),
                  view->queue ?: ""))
        place++;
    place = (place + direction + count + 1) % (count + 1);
    free(view->queue);
    *view = (struct view){
        view->parent, view->feed, view->path,
        place < count
            ? xstrdup(json_string_at(json_array_get(queues, place), "name"))
            : NULL};
}
