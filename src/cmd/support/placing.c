#include "cmd/support/placing.h"

#include "common/topology/arrangement.h"
#include "common/topology/drawing.h"

const struct flag placing_flags[] = {
    {FLAG_MAP_BY, "map-by", "POLICY", "Like slot, node, numa or ppr:2:package"},
    {FLAG_BIND_TO, "bind-to", "OBJECT", "Like none, core, numa or package"},
    {FLAG_RANK_BY, "rank-by", "ORDER", "slot, node, fill or span"},
    {FLAG_REPORT_BINDINGS, "report-bindings", NULL,
     "Draw the placement as the tasks start"},
    {FLAG_DO_NOT_LAUNCH, "do-not-launch", NULL, "Draw it, and submit nothing"},
    {FLAG_PLACING_JSON, "json", NULL, "With either, print it as JSON"},
    {0},
};

json_t *placing_read(const struct request *request, int cc, struct error *err)
{
    AUTO(json) json_t *json = json_object();
    bool as_json = request_value(request, FLAG_PLACING_JSON) != NULL;

    for (const struct flag *flag = placing_flags; flag->value; flag++) {
        const char *given = request_value(request, flag->key);
        AUTO(free) char *value = given ? jobspec_expand_cc(given, cc) : NULL;
        if (value)
            json_object_set_new(json, flag->name, json_text(value));
    }
    if (request_value(request, FLAG_REPORT_BINDINGS) ||
        request_value(request, FLAG_DO_NOT_LAUNCH))
        json_object_set_new(json, "report",
                            json_string(as_json ? "json" : "text"));
    else if (as_json)
        return fail_null(err,
                         "--json needs --do-not-launch or --report-bindings");
    return map_policy_load(json, err) < 0 ? NULL : STEAL(json);
}

void placing_adjust_demand(const struct request *request, int cc,
                           const struct sizes *sizes, struct demand *demand)
{
    const char *given = request_value(request, FLAG_MAP_BY);
    struct map_policy policy;
    struct error err; /* which placing_attach reports */

    if (!given || !sizes->nodes || !sizes->ntasks || sizes->gpus_per_task)
        return;
    AUTO(free) char *map_by = jobspec_expand_cc(given, cc);
    AUTO(json) json_t *json = xpack("{s:o}", "map-by", json_text(map_by));
    if (map_policy_decode(&policy, json, &err) == 0 && policy.oversubscribe) {
        demand->slots = 1;
        demand->exclusive = true;
    }
}

int placing_attach(const struct request *request, int cc,
                   const struct sizes *sizes, json_t *jobspec,
                   struct error *err)
{
    AUTO(json) json_t *json = placing_read(request, cc, err);
    struct jobspec decoded;
    struct map_policy policy;

    if (json_object_size(json) == 0)
        return json ? 0 : -1;
    if (map_policy_decode(&policy, json, err) < 0)
        return -1;
    if (policy.map_by == BY_SEQ && !policy.places)
        return fail(err, "--map-by: write seq:file=PATH");
    if (map_policy_counts_tasks(&policy) && !sizes->nodes && !sizes->ntasks &&
        !sizes->cores)
        return fail(err, "--map-by: ppr, seq and rankfile need -N, to say how "
                         "many nodes the job has");
    if (sizes->cores_per_task > 1)
        json_object_set_new(json, "cores-per-task",
                            json_integer(sizes->cores_per_task));
    if (map_policy_counts_tasks(&policy) && !sizes->ntasks &&
        !sizes->tasks_per_node && !sizes->tasks_per_core)
        json_object_set_new(json, "counts", json_true());
    if (json_path_set(jobspec, "attributes.system.placement", STEAL(json),
                      err) < 0 ||
        jobspec_decode(&decoded, jobspec, err) < 0)
        return -1;
    return arrangement_check(&decoded, err);
}

void placing_print(const struct request *request,
                   const struct placement *placement)
{
    AUTO(free) char *text = request_value(request, FLAG_PLACING_JSON)
                                ? drawing_json(placement)
                                : drawing_text(placement);

    fputs(text, stdout);
}
