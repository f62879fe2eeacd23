#include "broker/catalog.h"

#include <sys/resource.h>

#include "broker/host.h"
#include "common/base/alloc.h"
#include "common/base/clock.h"
#include "common/base/text.h"

/* The modules that an instance can do without for a while. */
static const struct optional {
    const char *name, *flux_name;
    const char *on_remove, *on_load; /* notices that it gets; may be NULL */
} optionals[] = {
    {"sched", "sched-simple", "sched.pause", "sched.resume"},
    {"kvs", "kvs"},
};

static const struct optional *find_optional(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(optionals); i++)
        if (streq(name, optionals[i].name) ||
            streq(name, optionals[i].flux_name))
            return &optionals[i];
    return NULL;
}

static struct module *find(struct host *host, const char *name)
{
    const struct optional *optional = find_optional(name);
    return host_find(host, optional ? optional->name : name);
}

static struct module *find_addressee(struct host *host, const char *topic)
{
    AUTO(free) char *name = xstrndup(topic, strcspn(topic, "."));
    return find(host, name);
}

const char *catalog_topic(struct host *host, const char *topic)
{
    static const char *const topics[] = {"module.stats-get",
                                         "module.stats-clear", "module.rusage"};
    const char *method = strchr(topic, '.');

    for (size_t i = 0; method && i < ARRAY_SIZE(topics); i++)
        if (streq(method, strchr(topics[i], '.')))
            return find_addressee(host, topic) ? topics[i] : NULL;
    return NULL;
}

static json_t *describe(const struct module *module, double now)
{
    enum { RUNNING = 1 };
    AUTO(strv) struct strv services = {0};
    json_t *names = json_array();

    host_list_services(module->type, &services);
    for (size_t i = 0; i < services.count; i++)
        json_array_append_new(names, json_string(services.items[i]));
    return xpack("{s:s s:s s:i s:i s:o s:i s:i}", "name", module->type->name,
                 "path", "builtin", "idle", (int)(now - module->last_active),
                 "status", RUNNING, "services", names, "sendqueue", 0,
                 "recvqueue", 0);
}

static int on_list(void *self, struct msg *request, struct error *err)
{
    struct host *host = module_broker(self)->host;
    const struct module *module;
    json_t *list = json_array();

    for (size_t i = 0; (module = host_module(host, i)); i++)
        if (!module->removed)
            json_array_append_new(list,
                                  describe(module, ev_now(module_loop(self))));
    return module_respond(self, request, xpack("{s:o}", "mods", list));
}

static void notify(struct module *module, const char *topic)
{
    if (topic)
        module_send(module, msg_notice(module_rank(module), topic, NULL));
}

static int on_remove(void *self, struct msg *request, struct error *err)
{
    const char *name;

    if (msg_unpack(request, err, "{s:s}", "name", &name) < 0)
        return -1;
    struct module *module = find(module_broker(self)->host, name);
    const struct optional *optional = find_optional(name);
    if (!module || module->removed)
        return fail_code(err, ENOENT, "no module '%s' is loaded on rank %u",
                         name, module_rank(self));
    if (!optional)
        return fail_code(err, EPERM,
                         "%s cannot be removed: it is built in, and running "
                         "jobs depend on it (only sched and kvs can be; 'flux "
                         "config reload' reconfigures any module)",
                         name);
    module->removed = true;
    notify(self, optional->on_remove);
    module_log(self, LOG_INFO, "removed %s", optional->name);
    return module_respond(self, request, NULL);
}

static int on_load(void *self, struct msg *request, struct error *err)
{
    const char *name;
    json_t *args = NULL;

    if (msg_unpack(request, err, "{s:s s?o}", "path", &name, "args", &args) < 0)
        return -1;
    struct module *module = find(module_broker(self)->host, name);
    const struct optional *optional = find_optional(name);
    if (!module)
        return fail_code(err, ENOENT,
                         "rank %u has no module '%s' (all are built in, and "
                         "none is loaded from a file)",
                         module_rank(self), name);
    if (!module->removed || !optional)
        return fail_code(err, EEXIST, "%s is already loaded", name);
    if (json_array_size(args) > 0)
        return fail(err, "%s takes no arguments", name);
    module->removed = false;
    notify(self, optional->on_load);
    module_log(self, LOG_INFO, "loaded %s", optional->name);
    return module_respond(self, request, NULL);
}

static json_t *encode_counts(const json_int_t counts[MSG_KINDS])
{
    return xpack("{s:I s:I s:I s:I}", "request", counts[0], "response",
                 counts[1], "event", counts[2], "control", counts[3]);
}

static int on_stats_get(void *self, struct msg *request, struct error *err)
{
    const struct module *module =
        find_addressee(module_broker(self)->host, request->topic);

    return module_respond(self, request,
                          xpack("{s:o s:o}", "tx", encode_counts(module->sent),
                                "rx", encode_counts(module->received)));
}

static int on_stats_clear(void *self, struct msg *request, struct error *err)
{
    struct module *module =
        find_addressee(module_broker(self)->host, request->topic);

    memset(module->sent, 0, sizeof(module->sent));
    memset(module->received, 0, sizeof(module->received));
    return module_respond(self, request, NULL);
}

static int on_rusage(void *self, struct msg *request, struct error *err)
{
    const char *who = "self";
    struct rusage usage;

    if (msg_json(request) && msg_unpack(request, err, "{s?s}", "who", &who) < 0)
        return -1;
    if (streq(who, "self"))
        getrusage(RUSAGE_SELF, &usage);
    else if (streq(who, "children"))
        getrusage(RUSAGE_CHILDREN, &usage);
    else if (streq(who, "thread"))
        getrusage(RUSAGE_THREAD, &usage);
    else
        return fail(err, "'%s' is none of self, children and thread", who);

    json_t *json = xpack("{s:f s:f}", "utime", timeval_seconds(usage.ru_utime),
                         "stime", timeval_seconds(usage.ru_stime));
    const struct {
        const char *name;
        long value;
    } fields[] = {
        {"maxrss", usage.ru_maxrss},   {"ixrss", usage.ru_ixrss},
        {"idrss", usage.ru_idrss},     {"isrss", usage.ru_isrss},
        {"minflt", usage.ru_minflt},   {"majflt", usage.ru_majflt},
        {"nswap", usage.ru_nswap},     {"inblock", usage.ru_inblock},
        {"oublock", usage.ru_oublock}, {"msgsnd", usage.ru_msgsnd},
        {"msgrcv", usage.ru_msgrcv},   {"nsignals", usage.ru_nsignals},
        {"nvcsw", usage.ru_nvcsw},     {"nivcsw", usage.ru_nivcsw},
    };
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
        json_object_set_new(json, fields[i].name,
                            json_integer(fields[i].value));
    return module_respond(self, request, json);
}

const struct module_type catalog_service = {
    .name = "module",
    .handlers =
        (const struct handler[]){
            {"module.list", on_list},
            {"module.load", on_load},
            {"module.remove", on_remove},
            {"module.stats-get", on_stats_get},
            {"module.stats-clear", on_stats_clear},
            {"module.rusage", on_rusage},
            {0},
        },
};
