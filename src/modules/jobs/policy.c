#include "modules/jobs/policy.h"

#include <math.h>

#include "common/base/alloc.h"
#include "common/format/duration.h"

static const char *const size_names[] = {"nnodes", "ncores", "ngpus", NULL};

/* Every table of a policy, before those inside it. */
static const struct {
    const char *path, *const *keys;
} tables[] = {
    {"jobspec", NAMES("defaults")},
    {"jobspec.defaults", NAMES("system")},
    {"jobspec.defaults.system", NAMES("duration", "queue")},
    {"limits", NAMES("duration", "job-size")},
    {"limits.job-size", NAMES("min", "max")},
    {"limits.job-size.min", size_names},
    {"limits.job-size.max", size_names},
};

struct source {
    struct module *module;
    const char *key;
    json_t *table;
    struct error *err;
};

static int refuse(const struct source *source, const char *path,
                  const char *why)
{
    AUTO(free) char *key = xasprintf("%s.%s", source->key, path);
    return module_config_fail(source->module, source->err, key, "%s", why);
}

static int check_keys(const struct source *source)
{
    if (json_object_get(source->table, "access"))
        return refuse(source, "access",
                      "is not supported: an instance has one user");
    if (module_config_keys(source->module, source->err, source->key,
                           source->table,
                           NAMES("jobspec", "limits", "scheduler")) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
        AUTO(free) char *key = xasprintf("%s.%s", source->key, tables[i].path);
        if (module_config_keys(source->module, source->err, key,
                               json_path_get(source->table, tables[i].path),
                               tables[i].keys) < 0)
            return -1;
    }
    return 0;
}

static int load_duration(const struct source *source, const char *path,
                         double *seconds)
{
    json_t *value = json_path_get(source->table, path);

    if (!value)
        return 0;
    if (!json_is_string(value))
        return refuse(source, path,
                      "must be a duration in quotes, like \"30m\"");
    if (duration_decode(json_string_value(value), seconds, source->err) < 0)
        return refuse(source, path, source->err->text);
    *seconds = isinf(*seconds) ? 0 : *seconds;
    return 0;
}

static int load_sizes(const struct source *source, const char *end,
                      json_int_t *sizes)
{
    for (int kind = 0; kind < SIZE_KINDS; kind++) {
        AUTO(free) char *path =
            xasprintf("limits.job-size.%s.%s", end, size_names[kind]);
        json_t *value = json_path_get(source->table, path);
        if (!value)
            continue;
        sizes[kind] = json_integer_value(value);
        if (!json_is_integer(value) || sizes[kind] < POLICY_UNLIMITED)
            return refuse(source, path, "must be a count, or -1 for no limit");
    }
    return 0;
}

struct policy policy_none(void)
{
    return (struct policy){
        .most = {POLICY_UNLIMITED, POLICY_UNLIMITED, POLICY_UNLIMITED}};
}

int policy_load(struct policy *policy, struct module *module, const char *key,
                json_t *table, struct error *err)
{
    const struct source source = {module, key, table, err};

    if (check_keys(&source) < 0 ||
        load_duration(&source, "jobspec.defaults.system.duration",
                      &policy->default_duration) < 0 ||
        load_duration(&source, "limits.duration", &policy->max_duration) < 0 ||
        load_sizes(&source, "min", policy->least) < 0)
        return -1;
    return load_sizes(&source, "max", policy->most);
}

static int check_duration(const struct policy *policy, double seconds,
                          struct error *err)
{
    if (policy->max_duration == 0 ||
        (seconds > 0 && seconds <= policy->max_duration))
        return 0;
    AUTO(free) char *wanted = seconds > 0 ? duration_encode(seconds) : NULL;
    AUTO(free) char *limit = duration_encode(policy->max_duration);
    return fail(err, "requested duration (%s) exceeds policy limit of %s",
                wanted ? wanted : "unlimited", limit);
}

/* A job that leaves the number of nodes open has no such number to limit. */
static int check_sizes(const struct policy *policy, const struct demand *demand,
                       struct error *err)
{
    json_int_t slots = demand_total_slots(demand);
    const json_int_t sizes[] = {demand->nodes, slots * demand->cores,
                                slots * demand->gpus};

    for (int kind = demand->nodes ? SIZE_NODES : SIZE_CORES; kind < SIZE_KINDS;
         kind++) {
        json_int_t least = policy->least[kind], most = policy->most[kind];
        bool over = most != POLICY_UNLIMITED && sizes[kind] > most;
        if (over || sizes[kind] < least)
            return fail(err, "requested %s (%lld) %s policy limit of %lld",
                        size_names[kind], sizes[kind],
                        over ? "exceeds" : "is under", over ? most : least);
    }
    return 0;
}

int policy_check(const struct policy *policy, const char *queue,
                 const struct demand *demand, struct error *err)
{
    if (check_sizes(policy, demand, err) == 0 &&
        check_duration(policy, demand->duration, err) == 0)
        return 0;
    return *queue ? fail(err, "%s for queue %s", err->text, queue) : -1;
}
