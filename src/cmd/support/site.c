#include "cmd/support/site.h"

#include "common/format/constraint.h"

json_t *site_config(struct cli *cli)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, RANK_ANY, "config.get", NULL);
    struct error err;

    check(msg_unpack(response, &err, "{}"), &err);
    return json_incref(msg_json(response));
}

void site_queue_ranks(const json_t *config, const char *name,
                      const struct rset *all, struct idset *ranks)
{
    json_t *queue = json_object_get(json_object_get(config, "queues"), name);
    AUTO(json) json_t *constraint =
        xpack("{s:O*}", "properties", json_object_get(queue, "requires"));

    if (!queue && *name)
        die("there is no queue '%s'", name);
    constraint_select(constraint, all, ranks);
}

void site_queue_names(struct cli *cli, struct strv *names)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, 0, "job-manager.queue-list", NULL);
    json_t *list = json_object_get(msg_json(response), "queues"), *name;
    size_t index;

    json_array_foreach (list, index, name)
        strv_add(names, json_string_value(name));
    if (json_array_size(list) == 0)
        strv_add(names, "");
}

json_t *site_queue_status(struct cli *cli, const char *name)
{
    AUTO(msg) struct msg *response =
        cli_call(cli, 0, "job-manager.queue-status",
                 xpack("{s:o*}", "name", *name ? json_text(name) : NULL));
    return json_incref(msg_json(response));
}
