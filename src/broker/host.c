#include "broker/host.h"

#include <uthash.h>

#include "broker/catalog.h"
#include "broker/overlay/overlay.h"
#include "broker/requests.h"
#include "broker/router.h"
#include "common/base/alloc.h"
#include "common/base/text.h"

/* In the order of loading: each may rely on those before it.  A service is a
 * part of the broker itself, and may see all of it. */
#define MODULES(X)                                                             \
    X(log_service)                                                             \
    X(attr_service)                                                            \
    X(settings_service)                                                        \
    X(catalog_service)                                                         \
    X(lifecycle_service)                                                       \
    X(router_service)                                                          \
    X(overlay_service)                                                         \
    X(survey_service)                                                          \
    X(local_service)                                                           \
    X(parent_service)                                                          \
    X(shutdown_service)                                                        \
    X(store_module)                                                            \
    X(resource_module)                                                         \
    X(sched_module)                                                            \
    X(jobs_module)                                                             \
    X(exec_module)                                                             \
    X(rexec_module)                                                            \
    X(perilog_module)                                                          \
    X(inventory_module)                                                        \
    X(kvs_module)                                                              \
    X(rendezvous_module)

#define DECLARE(name) extern const struct module_type name;
#define ADDRESS(name) &name,
MODULES(DECLARE)

static const struct module_type *const types[] = {MODULES(ADDRESS)};

struct route {
    struct module *module;
    const struct handler *handler;
    UT_hash_handle hh;
};

struct call {
    struct module *module;
    uint32_t matchtag;
    reply_fn *callback;
    void *arg;
    UT_hash_handle hh;
};

struct host {
    struct broker *broker;
    struct module modules[ARRAY_SIZE(types)];
    size_t count;
    struct route *routes; /* by topic */
    struct call *calls;   /* by matchtag */
    uint32_t last_matchtag;
    struct requests held;
    /* Until all are ready, rank 0's own modules may not have read the store. */
    bool open;
    struct msg **early; /* what clients have asked them meanwhile */
    size_t early_count;
};

/* The module's own table is number 0.  NULL after the last. */
static const struct handler *table(const struct module_type *type,
                                   size_t number)
{
    if (number == 0)
        return type->handlers;
    return number <= ARRAY_SIZE(type->parts) ? type->parts[number - 1] : NULL;
}

#define FOREACH_HANDLER(handler, type)                                         \
    for (size_t number = 0; table(type, number); number++)                     \
        for (const struct handler *handler = table(type, number);              \
             handler->topic; handler++)

struct host *host_create(struct broker *broker)
{
    struct host *host = xcalloc(1, sizeof(*host));

    host->broker = broker;
    return host;
}

static int load(struct host *host, const struct module_type *type,
                struct error *err)
{
    struct module *module = &host->modules[host->count];

    *module = (struct module){host->broker, type, module,
                              .last_active = ev_now(host->broker->loop)};
    if (type->load && !(module->self = type->load(module, err)))
        return -1;
    host->count++;
    FOREACH_HANDLER (handler, type) {
        if (handler->flags & HANDLER_EVENT)
            continue;
        struct route *route = xmalloc(sizeof(*route));
        *route = (struct route){module, handler};
        HASH_ADD_KEYPTR(hh, host->routes, handler->topic,
                        strlen(handler->topic), route);
    }
    return 0;
}

int host_load(struct host *host, struct error *err)
{
    for (size_t i = 0; i < ARRAY_SIZE(types); i++)
        if ((host->broker->rank == 0 || !types[i]->leader_only) &&
            load(host, types[i], err) < 0)
            return -1;
    return 0;
}

struct module *host_module(struct host *host, size_t index)
{
    return index < host->count ? &host->modules[index] : NULL;
}

static bool contains(const struct strv *list, const char *item)
{
    for (size_t i = 0; i < list->count; i++)
        if (streq(list->items[i], item))
            return true;
    return false;
}

void host_list_services(const struct module_type *type, struct strv *services)
{
    FOREACH_HANDLER (handler, type) {
        AUTO(free) char *service =
            xstrndup(handler->topic, strcspn(handler->topic, "."));
        if (!(handler->flags & (HANDLER_EVENT | HANDLER_INTERNAL)) &&
            !contains(services, service))
            strv_add(services, service);
    }
}

struct module *host_find(struct host *host, const char *name)
{
    for (size_t i = 0; i < host->count; i++)
        if (streq(host->modules[i].type->name, name))
            return &host->modules[i];
    for (size_t i = 0; i < host->count; i++) {
        AUTO(strv) struct strv services = {0};
        host_list_services(host->modules[i].type, &services);
        if (contains(&services, name))
            return &host->modules[i];
    }
    return NULL;
}

int host_configure(struct host *host, struct error *err)
{
    for (size_t i = 0; i < host->count; i++) {
        struct module *module = &host->modules[i];
        if (module->type->configure &&
            module->type->configure(module->self, err) < 0)
            return -1;
    }
    return 0;
}

static void remove_route(struct host *host, struct route *route)
{
    HASH_DEL(host->routes, route);
    free(route);
}

void host_destroy(struct host *host)
{
    if (!host)
        return;
    while (host->early_count > 0)
        msg_unref(host->early[--host->early_count]);
    free(host->early);
    for (struct held *held; (held = requests_any(&host->held));)
        held_abandon(held);
    while (host->count > 0) {
        struct module *module = &host->modules[--host->count];
        if (module->type->unload)
            module->type->unload(module->self);
    }
    while (host->calls)
        call_cancel(host->calls);
    while (host->routes)
        remove_route(host, host->routes);
    free(host);
}

static void open_up(struct host *host)
{
    host->open = true;
    for (size_t i = 0; i < host->early_count; i++)
        router_enqueue(host->broker->router, host->early[i]);
    host->early_count = 0;
}

const char *host_ask(struct host *host, enum host_question question)
{
    const char *holdout = NULL;

    for (size_t i = 0; i < host->count; i++) {
        const struct module_type *type = host->modules[i].type;
        bool (*ask)(void *) = question == HOST_READY     ? type->ready
                              : question == HOST_DRAINED ? type->drained
                                                         : type->stopped;
        if (ask && !ask(host->modules[i].self))
            holdout = type->name;
    }
    if (question == HOST_READY && !holdout)
        open_up(host);
    return holdout;
}

static int admit(const struct module *module, const struct handler *handler,
                 const struct msg *msg, struct error *err)
{
    if (module->removed && !(msg->rolemask & ROLE_MODULE) &&
        text_after(msg->topic, module->type->name))
        return fail_code(err, ENOSYS,
                         "the module %s has been removed ('flux module load "
                         "%s' brings it back)",
                         module->type->name, module->type->name);
    if ((handler->flags & HANDLER_INTERNAL) && !(msg->rolemask & ROLE_MODULE))
        return fail_code(err, EPERM, "%s is for the broker's own use",
                         msg->topic);
    if ((handler->flags & HANDLER_STREAMING) && !(msg->flags & MSG_STREAMING))
        return fail_code(err, EPROTO, "%s needs the streaming flag",
                         msg->topic);
    if (!(msg->rolemask & ROLE_MODULE) && !(msg->flags & MSG_NORESPONSE))
        return requests_check_room(&module->broker->host->held, msg, err);
    return 0;
}

static void invoke(struct module *module, const struct handler *handler,
                   struct msg *msg)
{
    struct error err;

    module_count(module, module->received, msg);
    if (admit(module, handler, msg, &err) == 0 &&
        handler->handle(module->self, msg, &err) == 0)
        return;
    if (msg->type == MSG_REQUEST && !(msg->flags & MSG_NORESPONSE))
        module_respond_error(module, msg, &err);
    else
        module_log(module, msg->rolemask & ROLE_MODULE ? LOG_ERR : LOG_DEBUG,
                   "%s: %s", msg->topic, err.text);
}

static struct held *find_named(struct host *host, struct msg *msg)
{
    json_int_t matchtag;

    if (msg_unpack(msg, NULL, "{s:I}", "matchtag", &matchtag) < 0)
        return NULL;
    return requests_find(&host->held, msg_sender(msg), (uint32_t)matchtag);
}

/* Any held request TOPIC can be ended by TOPIC-cancel. */
static bool cancel(struct host *host, struct msg *request)
{
    const char *suffix = strrchr(request->topic, '-');
    struct held *held;

    if (!suffix || !streq(suffix, "-cancel") ||
        !(held = find_named(host, request)))
        return false;
    bool stream = held_request(held)->flags & MSG_STREAMING;
    router_enqueue(
        host->broker->router,
        msg_error(held_request(held), stream ? ENODATA : ECANCELED, NULL));
    held_abandon(held);
    return true;
}

bool host_dispatch(struct host *host, struct msg *request)
{
    struct route *route;
    const char *generic;

    HASH_FIND_STR(host->routes, request->topic, route);
    if (!route && (generic = catalog_topic(host, request->topic)))
        HASH_FIND_STR(host->routes, generic, route);
    if (!route)
        return cancel(host, request);
    if (!host->open && route->module->type->leader_only &&
        !(request->rolemask & ROLE_MODULE)) {
        host->early =
            xgrow(host->early, host->early_count, sizeof(struct msg *));
        host->early[host->early_count++] = msg_ref(request);
    } else {
        invoke(route->module, route->handler, request);
    }
    return true;
}

bool host_notice_disconnect(struct host *host, struct msg *request)
{
    const char *method = strrchr(request->topic, '.');

    if (!method || !streq(method, ".disconnect"))
        return false;
    requests_abandon_sender(&host->held, msg_sender(request));
    return true;
}

void host_deliver_event(struct host *host, struct msg *event)
{
    AUTO(idset) struct idset online = {0};

    if (overlay_is_online_event(event, &online))
        requests_abandon_unreachable(&host->held, &online);
    for (size_t i = 0; i < host->count; i++)
        FOREACH_HANDLER (handler, host->modules[i].type)
            if ((handler->flags & HANDLER_EVENT) &&
                streq(handler->topic, event->topic))
                invoke(&host->modules[i], handler, event);
}

void host_deliver_response(struct host *host, struct msg *response)
{
    struct call *call;

    HASH_FIND(hh, host->calls, &response->matchtag, sizeof(uint32_t), call);
    if (!call)
        return;
    struct call answered = *call;
    if (msg_is_final(response))
        call_cancel(call);
    module_count(answered.module, answered.module->received, response);
    answered.callback(answered.arg, response);
}

struct call *module_call(struct module *module, struct msg *request,
                         reply_fn *callback, void *arg)
{
    struct host *host = module->broker->host;
    struct call *call = xmalloc(sizeof(*call));

    request->matchtag = ++host->last_matchtag;
    *call = (struct call){module, request->matchtag, callback, arg};
    HASH_ADD(hh, host->calls, matchtag, sizeof(call->matchtag), call);
    module_send(module, request);
    return call;
}

void call_cancel(struct call *call)
{
    if (call)
        HASH_DEL(call->module->broker->host->calls, call);
    free(call);
}

struct held *module_hold(struct module *module, struct msg *request,
                         void (*abandon)(void *arg), void *arg)
{
    return requests_add(&module->broker->host->held, request, abandon, arg);
}

void *module_find_held(struct module *module, struct msg *msg,
                       void (*abandon)(void *arg))
{
    return held_arg(find_named(module->broker->host, msg), abandon);
}
