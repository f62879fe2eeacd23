#include "common/format/jobspec.h"

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/format/braces.h"
#include "common/format/ensemble.h"
#include "common/format/memory.h"

bool demand_equal(const struct demand *a, const struct demand *b)
{
    return a->nodes == b->nodes && a->slots == b->slots &&
           a->cores == b->cores && a->gpus == b->gpus &&
           a->exclusive == b->exclusive && a->duration == b->duration &&
           a->node_memory == b->node_memory &&
           a->core_memory == b->core_memory && a->graphs == b->graphs;
}

json_t *demand_encode(const struct demand *demand)
{
    return xpack("[i i i i b f I I b]", demand->nodes, demand->slots,
                 demand->cores, demand->gpus, demand->exclusive,
                 demand->duration, demand->node_memory, demand->core_memory,
                 demand->graphs);
}

int demand_decode(struct demand *demand, json_t *json, struct error *err)
{
    int exclusive, graphs;

    if (json_take_apart(json, "demand", err, "[i i i i b F I I b]",
                        &demand->nodes, &demand->slots, &demand->cores,
                        &demand->gpus, &exclusive, &demand->duration,
                        &demand->node_memory, &demand->core_memory,
                        &graphs) < 0)
        return -1;
    if (demand->nodes < 0 || demand->slots < 1 || demand->cores < 1 ||
        demand->gpus < 0 ||
        (int64_t)demand->slots * demand->nodes > JOBSPEC_MAX_COUNT ||
        demand->node_memory < 0 || demand->core_memory < 0)
        return fail(err, "malformed demand: a count is out of range");
    demand->exclusive = exclusive;
    demand->graphs = graphs;
    return 0;
}

struct vertex {
    const char *type, *label;
    int count, exclusive;
    json_t *with;
};

static int check_count(json_int_t count, const char *what, struct error *err)
{
    if (count < 1)
        return fail(err, "the %s count must be at least 1", what);
    if (count > JOBSPEC_MAX_COUNT)
        return fail(err, "too many %ss: the limit is %d", what,
                    JOBSPEC_MAX_COUNT);
    return 0;
}

static int decode_vertex(struct vertex *vertex, json_t *json, struct error *err)
{
    json_int_t count;
    const char *unit;

    *vertex = (struct vertex){0};
    if (json_take_apart(json, "jobspec resources", err,
                        "{s:s s:I s?o s?s s?s s?b !}", "type", &vertex->type,
                        "count", &count, "with", &vertex->with, "label",
                        &vertex->label, "unit", &unit, "exclusive",
                        &vertex->exclusive) < 0 ||
        check_count(count, vertex->type, err) < 0)
        return -1;
    vertex->count = (int)count;
    return 0;
}

static int decode_only_vertex(struct vertex *vertex, json_t *list,
                              struct error *err)
{
    if (json_array_size(list) != 1)
        return fail(err, "jobspec resources must be one slot, "
                         "or one node with one slot");
    return decode_vertex(vertex, json_array_get(list, 0), err);
}

static int decode_slot_contents(struct demand *demand, json_t *list,
                                struct error *err)
{
    size_t index;
    json_t *json;

    json_array_foreach (list, index, json) {
        struct vertex part;
        if (decode_vertex(&part, json, err) < 0)
            return -1;
        int *count = streq(part.type, "core")  ? &demand->cores
                     : streq(part.type, "gpu") ? &demand->gpus
                                               : NULL;
        if (!count || *count || part.with)
            return fail(err, "jobspec resources: a slot holds one core entry "
                             "and at most one gpu entry, and nothing else");
        *count = part.count;
    }
    return demand->cores ? 0
                         : fail(err, "jobspec resources: a slot needs cores");
}

static int decode_resources(struct demand *demand, const char **label,
                            json_t *list, struct error *err)
{
    struct vertex vertex;

    if (decode_only_vertex(&vertex, list, err) < 0)
        return -1;
    if (streq(vertex.type, "node")) {
        demand->nodes = vertex.count;
        demand->exclusive = vertex.exclusive;
        if (decode_only_vertex(&vertex, vertex.with, err) < 0)
            return -1;
    }
    if (!streq(vertex.type, "slot") || !vertex.label)
        return fail(err, "jobspec resources need a slot with a label");
    *label = vertex.label;
    demand->slots = vertex.count;
    json_int_t total = (json_int_t)demand->slots * demand->nodes;
    if (demand->nodes && check_count(total, "slot", err) < 0)
        return -1;
    return decode_slot_contents(demand, vertex.with, err);
}

static int decode_tasks(struct jobspec *jobspec, const char *label,
                        json_t *tasks, struct error *err)
{
    const char *slot;
    json_t *count;
    json_int_t per_slot = 1, total = demand_total_slots(&jobspec->demand);

    if (json_take_apart(tasks, "jobspec tasks", err, "[{s:o s:s s:o} !]",
                        "command", &jobspec->invocation.command, "slot", &slot,
                        "count", &count) < 0 ||
        json_take_apart(count, "jobspec task count", err, "{s?I s?I !}",
                        "per_slot", &per_slot, "total", &total) < 0 ||
        check_count(total, "task", err) < 0)
        return -1;
    if (json_object_size(count) != 1 || per_slot != 1)
        return fail(err, "jobspec tasks need a count of either "
                         "\"per_slot\": 1 or a \"total\"");
    if (!streq(slot, label))
        return fail(err, "jobspec tasks name the slot '%s', but it is '%s'",
                    slot, label);
    if (total < jobspec->demand.nodes)
        return fail(err, "the node count (%d) is above the task count (%d)",
                    jobspec->demand.nodes, (int)total);
    jobspec->ntasks = (int)total;
    return 0;
}

static int decode_memory(struct demand *demand, json_t *memory,
                         struct error *err)
{
    if (!memory)
        return 0;
    if (json_take_apart(memory, "jobspec attributes.system.memory", err,
                        "{s?I s?I !}", "per-node", &demand->node_memory,
                        "per-core", &demand->core_memory) < 0)
        return -1;
    json_int_t bytes =
        demand->node_memory ? demand->node_memory : demand->core_memory;
    if (json_object_size(memory) != 1 || bytes < 0 || bytes > MEMORY_MAX)
        return fail(err, "attributes.system.memory needs a number of bytes, "
                         "either per-node or per-core");
    return 0;
}

static int decode_attributes(struct jobspec *jobspec, json_t *attributes,
                             struct error *err)
{
    struct invocation_json *invocation = &jobspec->invocation;
    json_t *options = NULL;
    const char *name;

    if (json_take_apart(attributes, "jobspec attributes", err, "{s:o s?{} !}",
                        "system", &jobspec->system, "user") < 0 ||
        json_take_apart(jobspec->system, "jobspec attributes.system", err,
                        "{s:F s?o s?o s?o s?{s?s} s?{s?o}}", "duration",
                        &jobspec->demand.duration, "environment",
                        &invocation->environment, "cwd", &invocation->cwd,
                        "raw", &invocation->raw, "job", "name", &name, "shell",
                        "options", &options) < 0)
        return -1;
    if (jobspec->demand.duration < 0)
        return fail(err, "the duration must not be negative");
    if (options && !json_is_object(options))
        return fail(err, "attributes.system.shell.options must be an object");
    jobspec->demand.graphs = json_object_get(jobspec->system, "placement");
    return decode_memory(&jobspec->demand,
                         json_object_get(jobspec->system, "memory"), err);
}

int jobspec_decode(struct jobspec *jobspec, json_t *json, struct error *err)
{
    json_t *resources, *tasks, *attributes;
    json_int_t version;
    const char *label;

    *jobspec = (struct jobspec){0};
    if (json_take_apart(json, "jobspec", err, "{s:I s:o s:o s:o}", "version",
                        &version, "resources", &resources, "tasks", &tasks,
                        "attributes", &attributes) < 0)
        return -1;
    if (version != 1)
        return fail(err, "jobspec version %lld is not supported (use 1)",
                    version);
    if (decode_resources(&jobspec->demand, &label, resources, err) < 0 ||
        decode_tasks(jobspec, label, tasks, err) < 0)
        return -1;
    return decode_attributes(jobspec, attributes, err);
}

static json_t *encode_resources(const struct demand *demand)
{
    json_t *parts =
        xpack("[{s:s s:i}]", "type", "core", "count", demand->cores);
    if (demand->gpus)
        json_array_append_new(
            parts, xpack("{s:s s:i}", "type", "gpu", "count", demand->gpus));

    json_t *slot = xpack("[{s:s s:i s:o s:s}]", "type", "slot", "count",
                         demand->slots, "with", parts, "label", "task");
    if (!demand->nodes)
        return slot;
    return xpack("[{s:s s:i s:o* s:o}]", "type", "node", "count", demand->nodes,
                 "exclusive", demand->exclusive ? json_true() : NULL, "with",
                 slot);
}

static void set_invocation(json_t *json, const struct invocation *invocation)
{
    struct invocation_json parts = invocation_encode(invocation);

    json_object_set_new(json_array_get(json_object_get(json, "tasks"), 0),
                        "command", parts.command);
    json_object_update_new(json_path_get(json, "attributes.system"),
                           xpack("{s:o s:o* s:o*}", "environment",
                                 parts.environment, "cwd", parts.cwd, "raw",
                                 parts.raw));
}

json_t *jobspec_encode(const struct demand *demand, int ntasks,
                       const struct invocation *invocation)
{
    bool one_each =
        ntasks == (int64_t)demand->slots * (demand->nodes ? demand->nodes : 1);
    json_t *json = xpack(
        "{s:o s:[{s:[] s:s s:{s:i}}] s:{s:{s:f}} s:i}", "resources",
        encode_resources(demand), "tasks", "command", "slot", "task", "count",
        one_each ? "per_slot" : "total", one_each ? 1 : ntasks, "attributes",
        "system", "duration", demand->duration, "version", 1);

    set_invocation(json, invocation);
    return json;
}

int jobspec_decode_count(const char *text, int least, int *count,
                         struct error *err)
{
    int64_t value;

    if (text_to_int(text, least, JOBSPEC_MAX_COUNT, &value, err) < 0)
        return -1;
    *count = (int)value;
    return 0;
}

int jobspec_decode_copies(struct idset *copies, const char *text,
                          struct error *err)
{
    if (idset_decode(copies, text, err) < 0)
        return -1;
    if (idset_empty(copies))
        return fail(err, "an ensemble needs at least one number");
    if (idset_count(copies) > JOBSPEC_MAX_COPIES)
        return fail(err, "too many jobs in one ensemble: the limit is %d",
                    JOBSPEC_MAX_COPIES);
    return 0;
}

char *jobspec_expand_cc(const char *text, int cc)
{
    return cc == JOBSPEC_NO_CC ? xstrdup(text) : braces_expand_cc(text, cc);
}

static void expand_arguments(struct strv *argv, int cc)
{
    for (size_t i = 0; i < argv->count; i++) {
        AUTO(free) char *template = argv->items[i];
        argv->items[i] = jobspec_expand_cc(template, cc);
    }
}

void jobspec_apply_cc(struct invocation *invocation, int cc)
{
    if (cc == JOBSPEC_NO_CC)
        return;
    expand_arguments(&invocation->argv, cc);
    env_set_number(&invocation->env, "FLUX_JOB_CC", cc);
}

json_t *jobspec_with_environment(json_t *json, json_t *environment)
{
    json_t *copy = json_copy(json);
    json_t *attributes = json_copy(json_object_get(json, "attributes"));
    json_t *system = json_copy(json_object_get(attributes, "system"));

    if (environment)
        json_object_set(system, "environment", environment);
    else
        json_object_del(system, "environment");
    json_object_set_new(attributes, "system", system);
    json_object_set_new(copy, "attributes", attributes);
    return copy;
}

json_t *jobspec_for_cc(json_t *json, int cc)
{
    json_t *copy = json_deep_copy(json);
    AUTO(invocation) struct invocation invocation = {0};
    struct jobspec jobspec;

    if (cc == JOBSPEC_NO_CC || jobspec_decode(&jobspec, copy, NULL) < 0)
        return copy;
    bool blind = ensemble_is_blind(&jobspec);
    ensemble_expand(json_object_get(copy, "attributes"), cc);
    if (invocation_decode(&invocation, jobspec.invocation, NULL) < 0)
        return copy;
    if (blind)
        expand_arguments(&invocation.argv, cc);
    else
        jobspec_apply_cc(&invocation, cc);
    set_invocation(copy, &invocation);
    return copy;
}

char *jobspec_name(const struct jobspec *jobspec, int cc)
{
    char *given = ensemble_string(jobspec, "job.name", cc);
    if (given)
        return given;

    json_t *command = jobspec->invocation.command;
    const char *program = json_string_value(
        json_is_array(command) ? json_array_get(command, 0) : command);
    return jobspec_expand_cc(program ? basename(program) : "", cc);
}
