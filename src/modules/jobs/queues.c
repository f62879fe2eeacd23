#include "modules/jobs/jobs.h"

int queues_admit(struct jobs *jobs, json_t *jobspec, struct error *err)
{
    if (json_object_size(
            json_path_get(jobspec, "attributes.system.constraints")))
        return fail_code(err, ENOTSUP,
                         "attributes.system.constraints is not supported");
    if (json_string_length(json_path_get(jobspec, "attributes.system.queue")))
        return fail_code(err, ENOTSUP,
                         "attributes.system.queue is not supported");
    return 0;
}

json_t *queues_request(struct jobs *jobs, const struct spec *spec)
{
    return xpack("{s:o}", "demand", demand_encode(&spec->parsed.demand));
}
