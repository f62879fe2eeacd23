#include "cmd/support/one_job.h"

#include "common/base/alloc.h"

json_t *job_fetch(struct client *client, json_int_t id, json_t *attrs,
                  struct error *err)
{
    AUTO(msg) struct msg *response =
        client_call(client,
                    msg_request(RANK_ANY, "job-list.list-id",
                                xpack("{s:I s:o}", "id", id, "attrs", attrs)),
                    err);
    json_t *job;

    if (!response || msg_unpack(response, err, "{s:O}", "job", &job) < 0)
        return NULL;
    return job;
}

json_t *job_require(struct client *client, json_int_t id, json_t *attrs)
{
    struct error err;
    json_t *job = job_fetch(client, id, attrs, &err);

    if (!job)
        die("%s", err.text);
    return job;
}

char *job_look_up(struct cli *cli, json_int_t id, const char *key)
{
    AUTO(msg) struct msg *response = cli_call(
        cli, RANK_ANY, "job-info.lookup",
        xpack("{s:I s:[o] s:i}", "id", id, "keys", json_text(key), "flags", 0));
    struct error err;
    const char *text;

    check(msg_unpack(response, &err, "{s:s}", key, &text), &err);
    return xstrdup(text);
}

struct msg *job_cancellation(json_int_t id, const char *note)
{
    return msg_request(RANK_ANY, "job-manager.raise",
                       xpack("{s:I s:s s:i s:s*}", "id", id, "type", "cancel",
                             "severity", 0, "note", note));
}
