#include "cmd/support/each_job.h"

json_t *read_job_ids(const struct cli *cli)
{
    json_t *ids = json_array();

    for (int i = 0; i < cli->argc; i++)
        json_array_append_new(ids, json_integer(cli_jobid(cli->argv[i])));
    return ids;
}

static void on_answer(void *exit_code, struct msg *response)
{
    struct error err;

    if (msg_check(response, &err) < 0) {
        complain("%s", err.text);
        *(int *)exit_code = EXIT_FAILURE;
    }
}

int call_for_each_job(struct cli *cli, const char *topic, json_t *json)
{
    AUTO(json) json_t *ids = read_job_ids(cli);
    int exit_code = 0;
    size_t index;
    json_t *id;

    json_array_foreach (ids, index, id) {
        json_t *request = json_copy(json);
        json_object_set(request, "id", id);
        client_send(cli_client(cli), msg_request(RANK_ANY, topic, request),
                    on_answer, &exit_code);
    }
    cli_run(cli);
    return exit_code;
}
