/* connection.c - a command's requests to its broker; a failure is fatal. */

#include "cmd/command.h"
#include "common/base/alloc.h"
#include "common/base/env.h"

const char *cli_uri(void)
{
    const char *uri = getenv_or("FLUX_URI", NULL);

    if (!uri)
        die("not inside a Flux instance, so there is nothing to connect to "
            "(FLUX_URI is not set; 'flux start' starts one)");
    return uri;
}

struct client *cli_client(struct cli *cli)
{
    struct error err;

    if (!cli->client && !(cli->client = client_connect(cli_uri(), &err)))
        die("%s", err.text);
    return cli->client;
}

struct msg *cli_call(struct cli *cli, uint32_t rank, const char *topic,
                     json_t *json)
{
    struct error err;
    struct msg *response =
        client_call(cli_client(cli), msg_request(rank, topic, json), &err);

    if (!response)
        die("%s", err.text);
    return response;
}

char *cli_attr(struct cli *cli, const char *name)
{
    AUTO(msg) struct msg *response = cli_call(
        cli, RANK_ANY, "attr.get", xpack("{s:o}", "name", json_text(name)));
    const char *value;
    struct error err;

    check(msg_unpack(response, &err, "{s:s}", "value", &value), &err);
    return xstrdup(value);
}

void cli_run(struct cli *cli)
{
    struct error err;
    check(client_run(cli_client(cli), &err), &err);
}

bool stream_goes_on(struct msg *response)
{
    struct error err;

    if (response->errnum == ENODATA)
        return false;
    check(msg_check(response, &err), &err);
    return true;
}
