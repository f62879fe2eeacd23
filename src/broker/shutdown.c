/* shutdown.c - ends the instance at a client's request.
 *
 * shutdown.start is answered at once, or if it is a stream, ended when the
 * other brokers have gone. */
#include "broker/lifecycle.h"
#include "common/base/alloc.h"

struct shutdown {
    struct module *module;
    struct msg *request; /* only one can succeed */
};

static int on_start(void *self, struct msg *request, struct error *err)
{
    struct shutdown *shutdown = self;

    if (lifecycle_hang_up(module_broker(shutdown->module)->lifecycle, err) < 0)
        return -1;
    module_log(shutdown->module, LOG_INFO, "a client has asked for it");
    if (!(request->flags & MSG_STREAMING))
        return module_respond(shutdown->module, request, NULL);
    shutdown->request = msg_ref(request);
    return 0;
}

static bool stopped(void *self)
{
    struct shutdown *shutdown = self;

    if (!shutdown->request)
        return true;
    module_end_stream(shutdown->module, shutdown->request);
    msg_unref(STEAL(shutdown->request));
    return false;
}

static void *load(struct module *module, struct error *err)
{
    struct shutdown *shutdown = xmalloc(sizeof(*shutdown));

    *shutdown = (struct shutdown){module};
    return shutdown;
}

const struct module_type shutdown_service = {
    .name = "shutdown",
    .leader_only = true,
    .load = load,
    .unload = free,
    .stopped = stopped,
    .handlers = (const struct handler[]){{"shutdown.start", on_start}, {0}},
};
