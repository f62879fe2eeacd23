#include <math.h>

#include "cmd/job/job.h"
#include "cmd/support/one_job.h"
#include "common/base/clock.h"
#include "common/format/duration.h"
#include "common/format/jobid.h"
#include "common/format/jobstate.h"

static double time_left(struct client *client, json_int_t id)
{
    AUTO(json) json_t *job =
        job_require(client, id, xpack("[ss]", "state", "expiration"));
    json_int_t state = json_integer_at(job, "state");
    double expiration = json_number_at(job, "expiration");

    if (state & JOB_PENDING)
        die("job %s has not started", JOBID(id));
    if (state != JOB_RUN)
        return 0;
    return expiration > 0 ? fmax(expiration - clock_wall(), 0) : INFINITY;
}

/* 0 if it has none. */
static double instance_expiration(struct cli *cli)
{
    const char *value = "0";
    AUTO(msg) struct msg *response = client_call(
        cli_client(cli),
        msg_request(0, "attr.get", xpack("{s:s}", "name", "expiration")), NULL);

    if (response)
        msg_unpack(response, NULL, "{s:s}", "value", &value);
    return strtod(value, NULL);
}

/* An instance lasts as long as the job that it is, if it is one. */
static double instance_time_left(struct cli *cli)
{
    double expiration = instance_expiration(cli);
    struct error err;

    if (expiration > 0)
        return fmax(expiration - clock_wall(), 0);
    AUTO(msg) struct msg *nested = client_call(
        cli_client(cli),
        msg_request(0, "attr.get", xpack("{s:s}", "name", "jobid")), &err);

    if (!nested && err.code == ENOENT)
        return INFINITY;
    AUTO(free) char *id = cli_attr(cli, "jobid");
    AUTO(free) char *uri = cli_attr(cli, "parent-uri");
    AUTO(client) struct client *parent = client_connect(uri, &err);
    if (!parent)
        die("%s", err.text);
    return time_left(parent, cli_jobid(id));
}

static int run(struct cli *cli)
{
    bool human = false;

    while (cli_next(cli))
        human = true;
    cli_expect(cli, 0, 1);
    const char *id = cli->argc ? cli->argv[0] : getenv("FLUX_JOB_ID");
    double left = id ? time_left(cli_client(cli), cli_jobid(id))
                     : instance_time_left(cli);
    AUTO(free) char *text = duration_encode(left);

    if (human)
        puts(isinf(left) ? "infinity" : text);
    else /* 0 would say that the time is up */
        printf("%.0f\n",
               left > 0 && left < 1 ? 1 : floor(fmin(left, UINT32_MAX)));
    return 0;
}

static const struct flag flags[] = {
    {'H', "human", NULL, "As a duration such as 1.5h, not in seconds"}, {0}};

const struct command job_timeleft_command = {
    "timeleft",
    "[JOBID]",
    "Print the time until a job's limit",
    {flags},
    .run = run};
