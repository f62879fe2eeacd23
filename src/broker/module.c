/* module.c - what a module asks of its broker.  host.c has the calls and the
 * held requests, and settings.c the configuration. */
#include "broker/attrs.h"
#include "broker/host.h"
#include "broker/lifecycle.h"
#include "broker/log.h"
#include "broker/overlay/overlay.h"
#include "broker/router.h"
#include "common/base/alloc.h"

struct broker *module_broker(struct module *module)
{
    return module->broker;
}

struct ev_loop *module_loop(struct module *module)
{
    return module->broker->loop;
}

struct children *module_children(struct module *module)
{
    return module->broker->children;
}

uint32_t module_rank(struct module *module)
{
    return module->broker->rank;
}

uint32_t module_size(struct module *module)
{
    return module->broker->size;
}

const char *module_attr(struct module *module, const char *name)
{
    return env_get(&module->broker->attrs, name);
}

void module_log(struct module *module, int level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO(free) char *text = xvasprintf(format, args);
    va_end(args);
    log_append(module->broker, level, module->type->name, text);
}

void module_fail(struct module *module, const struct error *why)
{
    lifecycle_fail(module->broker->lifecycle, "%s", why->text);
}

static void ignore_end(void *arg, int wait_status)
{
}

bool module_leave_behind(struct module *module, pid_t pid)
{
    struct broker *broker = module->broker;

    if (!broker->stranded)
        return false;
    children_unwatch(broker->children, pid);
    children_watch(broker->children, pid, ignore_end, NULL);
    env_set(&broker->attrs, "rundir-cleanup", "0");
    return true;
}

const struct idset *module_reach(struct module *module)
{
    return tree_online(overlay_tree(module->broker->overlay));
}

double module_duration(struct module *module, const char *name)
{
    return module_attr(module, name) ? attrs_duration(module->broker, name) : 0;
}

void module_send(struct module *module, struct msg *msg)
{
    struct broker *broker = module->broker;

    module_count(module, module->sent, msg);
    msg->userid = broker->userid;
    msg->rolemask = ROLE_OWNER | ROLE_MODULE;
    if (msg->type == MSG_REQUEST) {
        msg->nhops = 0;
        msg_push_hop(msg, HOP_MODULE, broker->rank);
    }
    router_enqueue(broker->router, msg);
}

int module_respond(struct module *module, struct msg *request, json_t *json)
{
    if (request->flags & MSG_NORESPONSE)
        json_decref(json);
    else
        module_send(module, msg_response(request, json));
    return 0;
}

void module_respond_error(struct module *module, struct msg *request,
                          const struct error *err)
{
    if (!(request->flags & MSG_NORESPONSE))
        module_send(module, msg_error(request, err->code ? err->code : EINVAL,
                                      err->text));
}

void module_end_stream(struct module *module, struct msg *request)
{
    module_send(module, msg_error(request, ENODATA, NULL));
}

void module_fan_out(struct module *module, struct msg *notice,
                    const struct idset *ranks)
{
    const struct tree *tree = overlay_tree(module->broker->overlay);

    for (size_t i = 0; i < tree_count_children(tree); i++) {
        const struct link *child = tree_child(tree, i);
        AUTO(idset) struct idset branch = {0};

        idset_assign(&branch, &child->reach);
        idset_intersect(&branch, ranks);
        if (idset_empty(&branch))
            continue;
        json_t *json = json_copy(msg_json(notice));
        json_object_set_new(json, "ranks", idset_to_json(&branch));
        module_send(module, msg_with_bulk(msg_notice(child->peer.rank,
                                                     notice->topic, json),
                                          blob_ref(notice->bulk)));
    }
}
