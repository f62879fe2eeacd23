/* queues.c - admission to the queues, and their switches.
 *
 *     job-manager.queue-list    ->  queues
 *     job-manager.queue-status  name  ->  STATUS
 *     job-manager.queue-enable  enable, name or all, reason, nocheckpoint
 *     job-manager.queue-start   start, name or all, reason, nocheckpoint
 *
 * A STATUS is enable, start, and perhaps disable_reason and stop_reason.  With
 * a statedir, a change is answered after its commit. */
#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/constraint.h"
#include "modules/jobs/catalog.h"
#include "modules/jobs/jobs.h"

#define STATE_KEY "queues.settings"

struct queues {
    struct catalog catalog;
    /* By name, the parts of a STATUS that have been set: all of them, and those
     * that outlast a restart.  They outlast their queue's configuration too. */
    json_t *settings, *saved;
    bool restored;
};

/* One of a queue's two switches, by its keys in a request and a STATUS. */
struct lever {
    const char *key, *reason_key;
};

static const struct lever enabling = {"enable", "disable_reason"},
                          starting = {"start", "stop_reason"};

static json_t *setting(const struct queues *queues, const char *name,
                       const char *key)
{
    return json_object_get(json_object_get(queues->settings, name), key);
}

static bool is_enabled(const struct queues *queues, const char *name)
{
    return !json_is_false(setting(queues, name, enabling.key));
}

/* As in flux-core, a named queue is stopped until it is started. */
static bool is_started(const struct queues *queues, const char *name)
{
    json_t *value = setting(queues, name, starting.key);
    return value ? json_is_true(value) : !*name;
}

/* Jobs whose queue is no longer configured start while any queue is started. */
static bool is_any_started(const struct queues *queues)
{
    for (size_t i = 0; i < queues->catalog.count; i++)
        if (is_started(queues, queues->catalog.queues[i].name))
            return true;
    return false;
}

static void tell_scheduler(struct jobs *jobs)
{
    const struct queues *queues = jobs->queues;
    json_t *started = json_object();

    for (size_t i = 0; i < queues->catalog.count; i++) {
        const char *name = queues->catalog.queues[i].name;
        json_object_set(started, name, json_boolean(is_started(queues, name)));
    }
    module_send(jobs->module,
                msg_notice(0, "sched.started",
                           xpack("{s:o s:b}", "queues", started, "others",
                                 is_any_started(queues))));
    overview_outdate(jobs);
}

static void on_restored(struct errand *errand, struct msg *response)
{
    struct queues *queues = errand->jobs->queues;
    struct error err;
    json_t *rows;

    if (msg_unpack(response, &err, "{s:o}", "rows", &rows) < 0) {
        error_set(&err, err.code, "cannot restore the queues: %s", err.text);
        module_fail(errand->jobs->module, &err);
        return;
    }
    json_t *saved = json_object_get(json_array_get(rows, 0), "value");
    json_object_update_new(queues->saved, json_deep_copy(saved));
    json_object_update_new(queues->settings, json_deep_copy(saved));
    queues->restored = true;
    tell_scheduler(errand->jobs);
}

void queues_create(struct jobs *jobs)
{
    jobs->queues = xmalloc(sizeof(*jobs->queues));
    *jobs->queues = (struct queues){.settings = json_object(),
                                    .saved = json_object(),
                                    .restored = !jobs->durable};
    if (jobs->durable) {
        struct errand *errand = xmalloc(sizeof(*errand));
        *errand = (struct errand){.resume = on_restored};
        errand_send(jobs, errand,
                    store_query("state.get", xpack("[s]", STATE_KEY)));
    }
}

void queues_destroy(struct queues *queues)
{
    if (!queues)
        return;
    catalog_clear(&queues->catalog);
    json_decref(queues->settings);
    json_decref(queues->saved);
    free(queues);
}

int queues_configure(struct jobs *jobs, struct error *err)
{
    AUTO(catalog) struct catalog catalog = {0};

    if (catalog_load(&catalog, jobs->module, err) < 0)
        return -1;
    catalog_clear(&jobs->queues->catalog);
    jobs->queues->catalog = catalog;
    catalog = (struct catalog){0};
    tell_scheduler(jobs);
    return 0;
}

bool queues_ready(const struct jobs *jobs)
{
    return jobs->queues->restored;
}

static const char *queue_name(const json_t *system)
{
    const char *name = json_string_value(json_object_get(system, "queue"));
    return name ? name : "";
}

/* Takes constraint. */
static void set_constraint(json_t *system, json_t *constraint)
{
    if (constraint)
        json_object_set_new(system, "constraints", constraint);
    else
        json_object_del(system, "constraints");
}

static void drop_constraint(json_t *system, const struct queue *queue)
{
    if (queue && queue->constraint)
        set_constraint(system,
                       constraint_unjoin(json_object_get(system, "constraints"),
                                         queue->constraint));
}

static int check_enabled(const struct queues *queues, const char *name,
                         struct error *err)
{
    const char *why =
        json_string_value(setting(queues, name, enabling.reason_key));

    if (is_enabled(queues, name))
        return 0;
    return fail(err, "job submission%s%s is disabled: %s", *name ? " to " : "",
                name, why);
}

int queues_admit(struct jobs *jobs, json_t *jobspec, struct error *err)
{
    struct jobspec parsed;

    if (jobspec_decode(&parsed, jobspec, err) < 0)
        return -1;
    json_t *system = parsed.system, *name = json_object_get(system, "queue");
    if (name && !json_is_string(name))
        return fail(err, "attributes.system.queue must be a string");
    if (constraint_check(json_object_get(system, "constraints"), err) < 0)
        return fail(err, "attributes.system.constraints: %s", err->text);
    const struct queue *queue =
        catalog_find(&jobs->queues->catalog, queue_name(system), err);
    if (!queue || check_enabled(jobs->queues, queue->name, err) < 0)
        return -1;

    if (*queue->name)
        json_object_set_new(system, "queue", json_string(queue->name));
    if (queue->constraint) {
        drop_constraint(system, queue);
        set_constraint(system,
                       constraint_join(json_object_get(system, "constraints"),
                                       queue->constraint));
    }
    if (parsed.demand.duration == 0 && queue->policy.default_duration > 0) {
        parsed.demand.duration = queue->policy.default_duration;
        json_object_set_new(system, "duration",
                            json_real(parsed.demand.duration));
    }
    return policy_check(&queue->policy, queue->name, &parsed.demand, err);
}

int queues_move(struct jobs *jobs, json_t *jobspec, const char *queue,
                struct error *err)
{
    json_t *system = json_path_get(jobspec, "attributes.system");
    const char *from = queue_name(system);

    if (*from)
        drop_constraint(system,
                        catalog_find(&jobs->queues->catalog, from, NULL));
    json_object_set_new(system, "queue", json_text(queue));
    return queues_admit(jobs, jobspec, err);
}

json_t *queues_request(struct jobs *jobs, const struct spec *spec)
{
    json_t *constraint = json_object_get(spec->parsed.system, "constraints");
    const char *name = queue_name(spec->parsed.system);

    return xpack("{s:o s:O* s:s*}", "demand",
                 demand_encode(&spec->parsed.demand), "constraint",
                 json_object_size(constraint) ? constraint : NULL, "queue",
                 *name ? name : NULL);
}

bool queues_hold_back(const struct jobs *jobs, const struct job *job)
{
    const struct queues *queues = jobs->queues;
    const char *name = queue_name(job->spec->parsed.system);

    for (size_t i = 0; i < queues->catalog.count; i++)
        if (streq(name, queues->catalog.queues[i].name))
            return !is_started(queues, name);
    return !is_any_started(queues);
}

json_t *queues_describe(const struct jobs *jobs)
{
    const struct queues *queues = jobs->queues;
    json_t *list = json_array();

    for (size_t i = 0; i < queues->catalog.count; i++) {
        const char *name = queues->catalog.queues[i].name;
        json_array_append_new(list,
                              xpack("{s:s s:b s:b}", "name", name, enabling.key,
                                    is_enabled(queues, name), starting.key,
                                    is_started(queues, name)));
    }
    return list;
}

int queues_get_constraint(const struct jobs *jobs, const char *name,
                          json_t **constraint, struct error *err)
{
    const struct queue *queue = catalog_find(&jobs->queues->catalog, name, err);

    if (!queue)
        return -1;
    *constraint = queue->constraint;
    return 0;
}

static void on_node_drained(struct errand *errand, struct msg *response)
{
    struct module *module = errand->jobs->module;
    struct error err;

    if (msg_check(response, &err) < 0)
        module_log(module, LOG_ERR, "draining a node: %s", err.text);
    module_send(module,
                msg_notice(0, "sched.resume", xpack("{s:b}", "brief", true)));
}

void queues_drain_node(struct jobs *jobs, int rank, const char *reason)
{
    struct errand *errand = xmalloc(sizeof(*errand));

    *errand = (struct errand){.resume = on_node_drained};
    module_send(jobs->module,
                msg_notice(0, "sched.pause", xpack("{s:b}", "brief", true)));
    errand_send(
        jobs, errand,
        msg_request(0, "resource.drain",
                    xpack("{s:o s:o s:s}", "targets", json_sprintf("%d", rank),
                          "reason", json_text(reason), "mode", "update")));
}

static int on_list(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    const struct catalog *catalog = &jobs->queues->catalog;
    json_t *names = json_array();

    for (size_t i = 0; catalog_has_names(catalog) && i < catalog->count; i++)
        json_array_append_new(names, json_string(catalog->queues[i].name));
    return module_respond(jobs->module, request,
                          xpack("{s:o}", "queues", names));
}

static int on_status(void *self, struct msg *request, struct error *err)
{
    struct jobs *jobs = self;
    const struct queues *queues = jobs->queues;
    const struct queue *queue = catalog_find(
        &queues->catalog,
        json_string_value(json_object_get(msg_json(request), "name")), err);

    if (!queue)
        return -1;
    return module_respond(
        jobs->module, request,
        xpack("{s:b s:b s:O* s:O*}", enabling.key,
              is_enabled(queues, queue->name), starting.key,
              is_started(queues, queue->name), enabling.reason_key,
              setting(queues, queue->name, enabling.reason_key),
              starting.reason_key,
              setting(queues, queue->name, starting.reason_key)));
}

/* Replaces the queue's object, since the store may be reading the old one. */
static void set_lever(json_t *settings, const char *name, struct lever lever,
                      bool on, const char *reason)
{
    json_t *status = xpack("{s:b}", lever.key, on);

    json_object_update_missing(status, json_object_get(settings, name));
    json_object_del(status, lever.reason_key);
    if (!on && reason)
        json_object_set_new(status, lever.reason_key, json_string(reason));
    json_object_set_new(settings, name, status);
}

static int pull_lever(struct jobs *jobs, struct msg *request,
                      struct lever lever, const char *reason, struct error *err)
{
    struct queues *queues = jobs->queues;
    const struct catalog *catalog = &queues->catalog;
    int on, all = false, transient = false;
    const char *name = NULL;

    if (msg_unpack(request, err, "{s:b s?b s?s s?s s?b}", lever.key, &on, "all",
                   &all, "name", &name, "reason", &reason, "nocheckpoint",
                   &transient) < 0 ||
        (name && !catalog_find(catalog, name, err)))
        return -1;
    if ((!name || !*name) && !all && catalog_has_names(catalog))
        return fail(err, "named queues are defined: name one, or use --all");
    for (size_t i = 0; i < catalog->count; i++) {
        const char *each = catalog->queues[i].name;
        if (name && *name && !streq(name, each))
            continue;
        set_lever(queues->settings, each, lever, on, reason);
        if (!transient)
            set_lever(queues->saved, each, lever, on, reason);
    }
    tell_scheduler(jobs);
    if (transient || !jobs->durable)
        return module_respond(jobs->module, request, NULL);

    store_tell(jobs, store_keep(store_query(
                         "state.put",
                         xpack("[s o]", STATE_KEY, json_copy(queues->saved)))));
    return job_acknowledge(jobs, NULL, request, NULL);
}

static int on_enable(void *self, struct msg *request, struct error *err)
{
    return pull_lever(self, request, enabling, "no reason given", err);
}

static int on_start(void *self, struct msg *request, struct error *err)
{
    return pull_lever(self, request, starting, NULL, err);
}

const struct handler queues_handlers[] = {
    {"job-manager.queue-list", on_list},
    {"job-manager.queue-status", on_status},
    {"job-manager.queue-enable", on_enable},
    {"job-manager.queue-start", on_start},
    {0},
};
