/* survey.c - tells clients about the tree.
 *
 *     overlay.topology  rank  ->  the shape from there down
 *     overlay.health          ->  of this broker's subtree and its children's;
 *                                 as a stream, again when the first changes */
#include <utlist.h>

#include "broker/overlay/overlay.h"
#include "common/base/alloc.h"

struct watcher {
    struct survey *survey;
    struct held *held;
    enum health told;
    struct watcher *prev, *next;
};

struct survey {
    struct module *module;
    const struct tree *tree;
    struct watcher *watchers;
    ev_prepare each_turn; /* while there are watchers */
};

static int send_health(struct survey *survey, struct msg *request)
{
    json_t *children = json_array();

    for (size_t i = 0; i < tree_count_children(survey->tree); i++) {
        const struct link *child = tree_child(survey->tree, i);
        json_array_append_new(children,
                              xpack("{s:i s:s}", "rank", child->peer.rank,
                                    "status", health_name(child->health)));
    }
    return module_respond(
        survey->module, request,
        xpack("{s:i s:s s:o}", "rank", module_rank(survey->module), "status",
              health_name(tree_health(survey->tree)), "children", children));
}

static void on_turn(struct ev_loop *loop, ev_prepare *each_turn, int events)
{
    struct survey *survey = each_turn->data;
    enum health health = tree_health(survey->tree);
    struct watcher *watcher;

    DL_FOREACH (survey->watchers, watcher) {
        if (watcher->told != health)
            send_health(survey, held_request(watcher->held));
        watcher->told = health;
    }
}

static void drop_watcher(void *arg)
{
    struct watcher *watcher = arg;
    struct survey *survey = watcher->survey;

    DL_DELETE(survey->watchers, watcher);
    if (!survey->watchers)
        ev_prepare_stop(module_loop(survey->module), &survey->each_turn);
    held_release(watcher->held);
    free(watcher);
}

static int on_health(void *self, struct msg *request, struct error *err)
{
    struct survey *survey = self;

    if (request->flags & MSG_STREAMING) {
        struct watcher *watcher = xmalloc(sizeof(*watcher));
        *watcher = (struct watcher){
            survey, module_hold(survey->module, request, drop_watcher, watcher),
            tree_health(survey->tree)};
        DL_APPEND(survey->watchers, watcher);
        ev_prepare_start(module_loop(survey->module), &survey->each_turn);
    }
    return send_health(survey, request);
}

static json_t *describe_subtree(struct tree_shape shape, uint32_t rank)
{
    json_t *children = json_array();
    json_int_t size = 1;

    for (uint32_t child = 0;
         (child = tree_shape_next_child(shape, rank, child));) {
        json_t *subtree = describe_subtree(shape, child);
        size += json_integer_value(json_object_get(subtree, "size"));
        json_array_append_new(children, subtree);
    }
    return xpack("{s:i s:I s:o}", "rank", rank, "size", size, "children",
                 children);
}

static int on_topology(void *self, struct msg *request, struct error *err)
{
    struct survey *survey = self;
    struct tree_shape shape =
        overlay_shape(module_broker(survey->module)->overlay);
    json_int_t rank;

    if (msg_unpack(request, err, "{s:I}", "rank", &rank) < 0)
        return -1;
    if (rank < 0 || rank >= shape.size)
        return fail_code(err, ENOENT, "there is no rank %lld", rank);
    return module_respond(survey->module, request,
                          describe_subtree(shape, rank));
}

static void *load(struct module *module, struct error *err)
{
    struct survey *survey = xmalloc(sizeof(*survey));

    *survey =
        (struct survey){module, overlay_tree(module_broker(module)->overlay)};
    ev_prepare_init(&survey->each_turn, on_turn);
    survey->each_turn.data = survey;
    return survey;
}

const struct module_type survey_service = {
    .name = "survey",
    .load = load,
    .unload = free,
    .handlers =
        (const struct handler[]){
            {"overlay.health", on_health},
            {"overlay.topology", on_topology},
            {0},
        },
};
